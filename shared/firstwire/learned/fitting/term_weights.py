"""Learns how much each term should weigh, so that the cosine alone tells events apart as well as it can."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from firstwire.compiled import Floats, Ints, Terms, kernel
from firstwire.learned.fitting.corpora import Corpus
from firstwire.learned.fitting.examples import memory_for
from firstwire.learned.lexicon import KINDS, TRAITS, weigh
from firstwire.learned.model import Model
from firstwire.representations.probing import find, table_of

Doubles = NDArray[np.float64]

# About TF-IDF, with pairs of words weighing less.
PLAIN_WEIGHTS = np.zeros((KINDS, TRAITS), np.float32)
PLAIN_WEIGHTS[:, 1], PLAIN_WEIGHTS[:, 3], PLAIN_WEIGHTS[:, 4], PLAIN_WEIGHTS[3:, 0] = 1.2, 0.6, 0.2, -0.7
_PULL = 3e-3  # towards the starting weights; with less, they fit their own corpora and fail on others
_FLOOR = 0.02  # added to the cosine, whose logarithm is the score


class Overlaps(NamedTuple):
    """A corpus's terms, laid end to end, and where its labelled pairs of stories share them."""

    kinds: Ints
    traits: Floats
    starts: Ints
    shared: NDArray[np.int32]  # rows of pair, term of one story, term of the other
    truths: NDArray[np.bool_]
    weights: Doubles


@kernel
def _shared(terms: Terms, starts: Ints, pairs: Ints) -> NDArray[np.int32]:
    rows = []
    for pair, (a, b) in enumerate(pairs):
        own = terms[starts[b] : starts[b + 1]]
        table = table_of(own)
        for i in range(starts[a], starts[a + 1]):
            j = table[find(table, own, terms[i])]
            if j >= 0:
                rows.append((pair, i, starts[b] + j))
    return np.array(rows, np.int32).reshape(-1, 3)


def overlaps(corpus: Corpus, model: Model, pairs: Ints, weights: Doubles) -> Overlaps:
    memory, described = memory_for(corpus, model), []
    for story in corpus.stories:
        described.append(memory.lexicon.describe(story.vectors["views"], learn=False))
        memory.read(story)
    starts = np.cumsum([0, *(len(each.terms) for each in described)])
    terms, _, kinds, traits = (np.concatenate([each[column] for each in described]) for column in range(4))
    truths = corpus.events[pairs[:, 0]] == corpus.events[pairs[:, 1]]
    return Overlaps(kinds, traits, starts, _shared(terms, starts, pairs), truths, weights)


@kernel
def _unit_weights(theta: Floats, kinds: Ints, traits: Floats, starts: Ints) -> Floats:
    weights = weigh(theta, kinds, traits)
    for story in range(len(starts) - 1):
        own = weights[starts[story] : starts[story + 1]]
        own /= np.sqrt(np.square(own).sum())
    return weights


@kernel
def _gradient(units: Floats, pulls: Doubles, kinds: Ints, traits: Floats, starts: Ints) -> Doubles:
    """`pulls` is the loss's slope in each term's log weight, before stories are scaled to unit length."""
    gradient = np.zeros((KINDS, TRAITS))
    for story in range(len(starts) - 1):
        total = pulls[starts[story] : starts[story + 1]].sum()
        for i in range(starts[story], starts[story + 1]):
            pull = pulls[i] - total * units[i] ** 2
            for trait in range(TRAITS):
                gradient[kinds[i], trait] += pull * traits[i, trait]
    return gradient


def fit_term_weights(parts: Sequence[Overlaps], start: Floats, trust: float) -> Floats:
    """Logistic loss on the log cosine. Each corpus has its own intercept, which is thrown away."""
    size, total = PLAIN_WEIGHTS.size, sum(part.weights.sum() for part in parts)

    def loss(values: Doubles) -> tuple[float, Doubles]:
        theta, slope = values[:size].reshape(KINDS, TRAITS).astype(np.float32), values[size]
        offset = (theta - start).ravel()
        value, gradient = _PULL / trust * float(offset @ offset), np.zeros_like(values)
        gradient[:size] = 2 * _PULL / trust * offset
        for at, part in enumerate(parts, size + 1):
            units, (pair, i, j) = _unit_weights(theta, *part[:3]), part.shared.T
            products = units[i] * units[j]
            cosines = np.bincount(pair, products, len(part.truths)) + _FLOOR
            odds = slope * (np.log(cosines) + 1.5) + values[at]
            value += part.weights @ (np.logaddexp(0, odds) - part.truths * odds) / total
            errors = part.weights * (expit(odds) - part.truths) / total
            gradient[size] += errors @ (np.log(cosines) + 1.5)
            gradient[at] = errors.sum()
            shares = (slope * errors / cosines)[pair] * products
            pulls = np.bincount(i, shares, len(units)) + np.bincount(j, shares, len(units))
            gradient[:size] += _gradient(units, pulls.astype(float), *part[:3]).ravel()
        return value, gradient

    values = np.concatenate([start.ravel(), [3.0], np.zeros(len(parts))])
    found = minimize(loss, values, jac=True, method="L-BFGS-B", options={"maxiter": 15}).x
    theta: Floats = found[:size].reshape(KINDS, TRAITS).astype(np.float32)
    return theta
