"""Rebuilds everything that ships trained, in the order in which each part needs the others.

python -m training --data DIR --torch PYTHON [--teacher PIPELINE] [--folds DIR]
"""

import argparse
from pathlib import Path

from training import background, meanings, models, ner, segmenter

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument(
    "--data", type=Path, required=True, help="a folder with events/, streams/ and broadcasts/"
)
parser.add_argument(
    "--teacher", default="en_core_web_md", help="the installed spaCy pipeline to learn names from"
)
parser.add_argument("--torch", type=Path, required=True, help="a Python with teaching/requirements.txt")
parser.add_argument("--folds", type=Path, help="also fit, and keep here, a model without each corpus")
arguments = parser.parse_args()

ner.main(arguments.data, arguments.teacher)
background.main(arguments.data, arguments.torch)
meanings.main(arguments.data, arguments.torch)
segmenter.main(arguments.data)
models.main(arguments.data, arguments.folds)
