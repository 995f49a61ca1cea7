"""Teaches the encoder and the word vectors to tell events apart, on the model-labelled spans.

python -m training.meanings --data DIR --torch PYTHON
"""

import argparse
import pickle
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from firstwire.learned.fitting.corpora import Labelled, shortened
from firstwire.learned.fitting.term_weights import PLAIN_WEIGHTS
from firstwire.learned.lexicon import Lexicon, background, weigh
from firstwire.pipeline import vectorize
from firstwire.representations import encoder
from firstwire.settings import Settings
from firstwire.state import pack
from training.labelled import for_meanings

FLOAT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def _taught(torch: Path, job: str, spans: list[Labelled], *arguments: object) -> Any:
    lessons = [
        [*zip(*((encoder.opening(s), s.published.timestamp(), int(e)) for s, e in span), strict=True)]
        for span in spans
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job")
        path.write_bytes(pickle.dumps((job, lessons, arguments)))
        subprocess.run([torch, "-m", "training.teaching", path], check=True)
        return pickle.loads(path.read_bytes())


def _word_weights(span: Labelled) -> csr_array:
    """A row for each story, and then one for each cut short."""
    lexicon, known, parts = Lexicon(), len(background().meanings), []
    for stories in [story for story, _ in span], [shortened(story) for story, _ in span]:
        for _, each in zip(span, vectorize(stories, Settings.of("fast"), ["views"]), strict=True):
            found = lexicon.describe(each.vectors["views"], learn=False)
            kept = (found.rows >= 0) & (found.rows < known)
            parts.append((weigh(PLAIN_WEIGHTS, found.kinds, found.traits)[kept], found.rows[kept]))
    weights, rows = map(np.concatenate, zip(*parts, strict=True))
    return csr_array((weights, rows, np.cumsum([0, *(len(each) for each, _ in parts)])))


def word_meanings(data: Path, torch: Path) -> np.ndarray:
    """The background's, after teaching."""
    spans = for_meanings(data)
    vectors = _taught(torch, "words", spans, list(map(_word_weights, spans)), background().meanings / 127)
    return np.rint(vectors * 127 / abs(vectors).max()).astype(np.int8)


def main(data: Path, torch: Path) -> None:
    adapter = _taught(torch, "adapter", for_meanings(data), FLOAT_ENCODER, encoder.TOKENS)
    encoder.ADAPTER.write_bytes(pack(adapter))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="a folder with streams/")
    parser.add_argument("--torch", type=Path, required=True, help="a Python with teaching/requirements.txt")
    main(**vars(parser.parse_args()))
