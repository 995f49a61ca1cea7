"""Does the job that `training.meanings` left in a file, and puts the result in its place."""

import pickle
import sys
from pathlib import Path

from training.teaching.adapter import fit_adapter
from training.teaching.contrast import Span
from training.teaching.words import fit_words

path = Path(sys.argv[1])
job, spans, arguments = pickle.loads(path.read_bytes())
fit = {"adapter": fit_adapter, "words": fit_words}[job]
path.write_bytes(pickle.dumps(fit([Span(*each) for each in spans], *arguments)))
