"""The order in which a model's parts are fitted. Each learns from a replay with the parts before it."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from firstwire.learned import candidates, clusterer, detector, pairs
from firstwire.learned.fitting.corpora import Corpus
from firstwire.learned.fitting.examples import Replay
from firstwire.learned.fitting.networks import FREER, MODEST, Capacity, Examples, blend, fit_network
from firstwire.learned.fitting.term_weights import PLAIN_WEIGHTS, Overlaps, fit_term_weights, overlaps
from firstwire.learned.model import Model, Network


def _ramp(inputs: int, column: int, slope: float, middle: float) -> Network:
    """A network that reads one feature: slope x (feature - middle)."""
    network = np.zeros((inputs + 3, 3), np.float32)
    network[:, 1:] = -100, 100
    network[[column, inputs, inputs + 1, inputs + 2], 0] = 1, 100, slope, -slope * (100 + middle)
    return network


def untrained(neural: bool) -> Model:
    """One cosine and one threshold: good enough to replay a stream with, and so to start learning."""
    by_cosine = _ramp(pairs.FEATURES, pairs.COSINE, 20, 0.45)
    return Model(
        neural=neural,
        term_weights=PLAIN_WEIGHTS,
        near=by_cosine,
        join=_ramp(candidates.JOIN_FEATURES, candidates.BEST, 1, 0.6),
        first=_ramp(detector.FIRST_FEATURES, 0, -1, -2),
        link=by_cosine,
        track=by_cosine,
        merge=_ramp(clusterer.MERGE_FEATURES, clusterer.MEAN_ODDS, 1, -0.5),
    )


def fit_model(
    corpora: Sequence[Corpus], start: Model, trust: float = 1.0, report: Callable[[str], object] = str
) -> Model:
    """`trust`, up to 1, is the new data's share in the result. The rest stays as it is in `start`."""

    def fitted(old: Network, examples: Iterable[Examples], capacity: Capacity = MODEST) -> Network:
        parts = [part.scaled(corpus.weight) for part, corpus in zip(examples, corpora, strict=True)]
        if len({truth for part in parts for truth in np.unique(part.truths[part.weights > 0])}) < 2:
            return old
        new = fit_network(parts, capacity)
        return new if trust == 1 else blend([old, new], [1 - trust, trust])

    model = start
    for _ in range(2):  # echoes and contexts come from the neighbours found, so each improves the other
        report("term weights")
        parts = [_term_examples(corpus, model) for corpus in corpora if corpus.weight == 1]
        model = model._replace(term_weights=fit_term_weights(parts, start.term_weights, trust))
        report("neighbours")
        model = model._replace(near=fitted(start.near, [Replay(each, model).near()[1] for each in corpora]))
    replays = [Replay(corpus, model) for corpus in corpora]
    report("first stories and events")
    model = model._replace(first=fitted(start.first, (replay.first(model)[1] for replay in replays)))
    model = model._replace(join=fitted(start.join, (replay.join(model) for replay in replays)))
    report("links")
    model = model._replace(link=fitted(start.link, (replay.link(model)[1] for replay in replays)))
    report("trackers")
    model = model._replace(track=model.link)
    for _ in range(2):  # the second time, trackers follow their events as they will in use
        model = model._replace(track=fitted(start.track, [replay.track(model) for replay in replays]))
    report("clusters")
    return model._replace(merge=fitted(start.merge, (replay.merge(model) for replay in replays), FREER))


def _term_examples(corpus: Corpus, model: Model) -> Overlaps:
    """Neighbours alone would teach only what the present weights get wrong, so other pairs count too."""
    replay = Replay(corpus, model)
    found = [replay.near(), replay.link(model)]
    weights = np.concatenate([examples.scaled(1).weights for _, examples in found])
    return overlaps(corpus, model, np.concatenate([stories for stories, _ in found]), weights)
