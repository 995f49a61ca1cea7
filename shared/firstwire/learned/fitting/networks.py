"""Fits one network to weighted examples."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.neural_network import MLPClassifier

from firstwire.learned.model import Network

_BATCH, _ROUNDS = 256, 6


class Capacity(NamedTuple):
    units: int  # in each member
    members: int
    steps: int  # in each round
    decay: float


# A freer network fits its own kinds of news better, and an unseen kind worse. Only merging gains by it.
MODEST, FREER = Capacity(8, 8, 200, 8e-4), Capacity(16, 4, 400, 2e-4)


class Examples(NamedTuple):
    rows: NDArray[Any]
    truths: NDArray[np.bool_]
    weights: NDArray[np.float64]

    def scaled(self, total: float) -> "Examples":
        return self._replace(weights=self.weights * total / (self.weights.sum() or 1))

    def thinned(self, chances: NDArray[np.float64]) -> "Examples":
        """Each example is kept by its chance, and then stands for those that were not."""
        kept = np.random.default_rng(len(chances)).random(len(chances)) < chances
        return Examples(self.rows[kept], self.truths[kept], self.weights[kept] / chances[kept])


def joined(parts: Iterable[Examples]) -> Examples:
    return Examples(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def blend(networks: Sequence[Network], shares: Sequence[float]) -> Network:
    """A weighted mean of networks, laid side by side as one, with the widest of their bounds."""
    bounds = np.array([network[:, -2:] for network in networks])
    wide = np.hstack([network[:, :-2] for network in networks])
    wide[-2] *= np.repeat(shares, [network.shape[1] - 2 for network in networks])
    wide[-1] = np.dot(shares, [network[-1, 0] for network in networks])
    return np.column_stack([wide, bounds[..., 0].min(axis=0), bounds[..., 1].max(axis=0)]).astype(np.float32)


def fit_network(parts: Sequence[Examples], capacity: Capacity = MODEST) -> Network:
    (rows, truths, weights), (units, count, steps, decay) = joined(parts), capacity
    chances = weights / weights.sum()
    mean = chances @ rows
    spread = np.sqrt(chances @ np.square(rows - mean)) + 0.02
    bounds = np.quantile(
        rows[np.random.default_rng(0).choice(len(rows), 20_000, p=chances)], [0.002, 0.998], axis=0
    )
    standard, members = ((rows.clip(*bounds) - mean) / spread).astype(np.float32), []
    bounds = np.pad(bounds.T, ((0, 3), (0, 0)))
    for seed in range(count):
        fitter = MLPClassifier(
            units, alpha=decay * _BATCH, batch_size=_BATCH, learning_rate_init=0.01, random_state=seed
        )
        # Drawing by weight makes every step count alike, and the time the same for any number of examples.
        rounds = []
        for drawn in np.random.default_rng(seed).choice(len(rows), (_ROUNDS, steps * _BATCH), p=chances):
            fitter.partial_fit(standard[drawn], truths[drawn], classes=[False, True])
            (inner, outer), (biases, bias) = fitter.coefs_, fitter.intercepts_
            inner = inner / spread[:, None]
            rounds.append(np.vstack([inner, biases - mean @ inner, outer.T, np.full(units, bias[0])]))
        # Averaging evens out the noise of the last steps.
        members.append(np.hstack([np.mean(rounds[_ROUNDS // 2 :], axis=0), bounds]))
    return blend(members, [1 / count] * count)
