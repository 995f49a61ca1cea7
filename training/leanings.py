"""Fits each background term's leanings to the mistakes that a model without them makes on labelled spans."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array, vstack
from scipy.special import expit

from firstwire.compiled import Floats
from firstwire.learned import pairs
from firstwire.learned.fitting.corpora import Corpus, corpora_from
from firstwire.learned.fitting.examples import Replay
from firstwire.learned.fitting.fit import fit_model, untrained
from firstwire.learned.fitting.networks import Examples
from firstwire.learned.leanings import JOINING, LASTING, LEANINGS, OPENING, apartness
from firstwire.learned.lexicon import background
from firstwire.learned.model import Model, log_odds
from firstwire.settings import Settings
from training.labelled import for_meanings, for_networks

Doubles = NDArray[np.float64]

_PULL, _STEPS = 2.5, 40  # towards no leaning, in stories' worth of loss
_TRUSTED = 0.9  # of the model's log odds


class _Lessons:
    """One span's trials. Each has the model's log odds, and a design: how it reads the stories' leanings."""

    def __init__(self, corpus: Corpus, model: Model) -> None:
        replay, count = Replay(corpus, model), len(corpus.stories)
        cards, known = replay.cards[:count], background().terms
        stories, places = np.nonzero(np.arange(cards["terms"].shape[1]) < cards["size"][:, None])
        terms, weights, order = (
            cards["terms"][stories, places],
            cards["weights"][stories, places],
            known.argsort(),
        )
        kept = np.isin(terms, known)
        rows = order[np.searchsorted(known, terms[kept], sorter=order)]
        self.terms = csr_array((weights[kept], (stories[kept], rows)), (count, len(known)))

        def reading(stories: NDArray[np.int64], kind: int, share: Doubles | float) -> csr_array:
            trials = np.arange(len(stories))
            cells = trials, stories * LEANINGS + kind
            return csr_array((np.broadcast_to(share, trials.shape), cells), (len(trials), count * LEANINGS))

        ends, near = replay.near()
        apart = apartness.py_func(near.rows[:, pairs.HOURS], near.rows[:, pairs.DATED])  # type: ignore[attr-defined]
        earlier, later = (reading(end, JOINING, 1.0) + reading(end, LASTING, apart) for end in ends.T)
        judged, first = replay.first(model)
        nearest = np.array([replay.neighbours[seq].seqs[0] for seq in judged])
        opening = (
            reading(judged, OPENING, 1.0) - reading(judged, JOINING, 0.5) - reading(nearest, JOINING, 0.5)
        )
        self.design = vstack([earlier + later, opening]).tocsr()
        self.trials = Examples(
            _TRUSTED * np.concatenate([log_odds(model.near, near.rows), log_odds(model.first, first.rows)]),
            np.concatenate([near.truths, first.truths]),
            np.concatenate([each.scaled(count).weights for each in (near, first)]),
        )

    def loss(self, by_term: Doubles) -> tuple[float, Doubles]:
        """With its gradient. As in use, a story's leanings count from the stream's usual ones."""
        before, truths, weights = self.trials
        leanings = self.terms @ by_term
        odds = before + self.design @ (leanings - leanings.mean(axis=0)).ravel()
        slopes = (self.design.T @ (weights * (expit(odds) - truths))).reshape(leanings.shape)
        return weights @ (np.logaddexp(0, odds) - truths * odds), self.terms.T @ (
            slopes - slopes.mean(axis=0)
        )


def term_leanings(data: Path) -> Floats:
    """The background's own must be zero. No scored corpus has a part in this, even through the model."""
    settings = Settings.of("fast")
    model = fit_model(
        [copy for span in for_networks(data) for copy in corpora_from(span, settings)], untrained(False)
    )
    lessons = [_Lessons(corpora_from(span, settings)[0], model) for span in for_meanings(data)]

    def loss(values: Doubles) -> tuple[float, Doubles]:
        losses, gradients = zip(*(each.loss(values.reshape(-1, LEANINGS)) for each in lessons), strict=True)
        return sum(losses) + _PULL * values @ values / 2, np.sum(gradients, axis=0).ravel() + _PULL * values

    start = np.zeros(background().leanings.size)
    found: Doubles = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}).x
    return found.reshape(-1, LEANINGS).astype(np.float32)
