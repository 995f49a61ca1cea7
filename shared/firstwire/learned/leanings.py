"""What kind of news a story is, as far as that bears on its event.

Two reports of one trial may share few words and lie weeks apart. Two speeches by central bankers share most
of theirs, and are two events. Each background term leans a story a little one way or the other.
"""

import numpy as np

from firstwire.compiled import Floats, Ints, kernel

# How readily a story shares an event with a like one, how long its event lasts, and how often it is first.
JOINING, LASTING, OPENING, LEANINGS = range(4)

_PRIOR, _LIFE = 20, 3000  # in stories
_USUAL_HOURS = 3  # as a logarithm


@kernel
def leanings_of(by_term: Floats, rows: Ints, weights: Floats, usual: Floats, seq: int) -> Floats:
    """Less what is `usual` in the stream, which this moves on. `rows` are the terms' in `by_term`."""
    leanings, squares = np.zeros(LEANINGS, np.float32), 1e-12
    for i, row in enumerate(rows):
        squares += weights[i] * weights[i]
        for kind in range(LEANINGS if row >= 0 else 0):
            leanings[kind] += weights[i] * by_term[row, kind]
    for kind in range(LEANINGS if leanings[JOINING] else 0):
        leanings[kind] = leanings[kind] / np.sqrt(squares) - usual[kind]
        usual[kind] += leanings[kind] / min(seq + _PRIOR, _LIFE)
    return leanings


@kernel
def apartness(log_hours: float, dated: float) -> float:
    """What a pair's LASTING is multiplied by, before it adds to the log odds of one event."""
    return dated * (log_hours - _USUAL_HOURS) / 2
