"""What a story is about, as a dense vector, and how like the recent stories' that is."""

import numpy as np

from firstwire.compiled import Floats, Ints, kernel
from firstwire.learned.cards import Card, Meaning, heaviest, meaning_of, similarity

_CENTRE_PRIOR, _CENTRE_LIFE = 30, 3000  # in stories


@kernel
def sum_of_words(meanings: Meaning, rows: Ints, weights: Floats) -> Floats:
    """What stands in for a sentence encoder. `rows` are the terms' in the background's `meanings`."""
    meaning = np.zeros(meanings.shape[1], np.float32)
    for i, row in enumerate(rows):
        if 0 <= row < len(meanings):
            word, share = meanings[row], weights[i]
            for column in range(len(meaning)):
                meaning[column] += share * np.float32(word[column])
    return meaning


@kernel
def centred(meaning: Floats, centre: Floats, seq: int) -> Floats:
    """Takes away what the whole stream is about, and moves that `centre` on. No meaning stays none."""
    length, result = np.sqrt(np.square(meaning).sum()), np.zeros(len(centre), np.float32)
    step = np.float32(1 / min(seq + _CENTRE_PRIOR, _CENTRE_LIFE))
    for i in range(len(meaning) if length else 0):
        result[i] = meaning[i] / length - centre[i]
        centre[i] += result[i] * step
    return result


@kernel
def narrowness(centre: Floats, seq: int) -> float:
    """The length of the stream's mean meaning, undoing most of the pull of a young `centre` towards none."""
    return float(np.sqrt(np.square(centre).sum()) * (seq + _CENTRE_PRIOR) / (seq + _CENTRE_PRIOR / 3))


@kernel
def most_alike(card: Card, recent: Meaning, reach: int, count: int) -> Ints:
    """Up to `count` of the last `reach` stories. Notes on the card how like them it is on the whole."""
    likeness, total, squares, compared = np.empty(reach, np.float32), 0.0, 0.08, 5  # five imagined stories
    meaning = meaning_of(card)
    for age in range(reach):
        each = similarity(recent[(card["seq"] - 1 - age) & (len(recent) - 1)], meaning)
        likeness[age], total, squares = max(each, 0), total + each, squares + each * each
        compared += each != 0
    card["usual"] = total / compared
    card["spread"] = np.sqrt(max(squares / compared - card["usual"] ** 2, 0.003))
    ages = heaviest(likeness if count else likeness[:0], count)
    seqs: Ints = card["seq"] - 1 - ages[likeness[ages] > 0]
    return seqs
