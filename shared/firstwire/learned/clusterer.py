"""Clustering with hindsight: neighbouring clusters merge in rounds, the surest first."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike, NDArray

from firstwire.compiled import Floats, Ints, kernel
from firstwire.detection.events import EventBook
from firstwire.learned import model
from firstwire.learned.cards import Cards, Meaning, meaning_of, stored_length
from firstwire.learned.detector import decide
from firstwire.learned.memory import Memory
from firstwire.learned.model import Model, log_odds
from firstwire.learned.neighbours import FLOOD, PACE, Neighbours
from firstwire.learned.pairs import LONGEST_HOURS
from firstwire.messages.vectors import Vectorized
from firstwire.protocols import Tree
from firstwire.settings import Settings

Flags = NDArray[np.bool_]

MERGE_FEATURES, MEAN_ODDS = 21, 1  # how many there are, and the column of one
_LEAST_ODDS = -4.5  # of neighbours whose clusters are worth comparing
_MARGINS = (3.2, 2.2, 1.4, 0.8, 0.4, 0.0)  # above the threshold, in log odds


class Arrival(NamedTuple):
    """All that clustering needs of a story: its links, its setting, and what detection made of it."""

    seqs: Ints
    odds: Floats
    pace: float
    flood: float
    time: float
    novelty: float
    event: int
    meaning: Meaning


def arrivals(
    fitted: Model, stories: Sequence[Vectorized], met: Iterable[Neighbours], cards: Cards
) -> list[Arrival]:
    """`cards` must hold each story's, and its neighbours', by the time that `met` gives it."""
    book, found = EventBook(len(stories)), []
    for seq, (story, neighbours) in enumerate(zip(stories, met, strict=True)):
        verdict, (seqs, odds, _, setting) = decide(fitted, cards, seq, neighbours, book), neighbours
        event, kept = book.record(seq, verdict.joins, verdict.merges)[0], odds > _LEAST_ODDS
        links, stream = (seqs[kept], odds[kept].clip(max=8)), (setting[PACE], setting[FLOOD], story.time)
        found.append(Arrival(*links, *stream, verdict.novelty, event, _meaning(cards, seq)))
    return found


@kernel
def _meaning(cards: Cards, seq: int) -> Meaning:
    return meaning_of(cards[seq % (len(cards) - 1)]).copy()


@kernel
def _products(vectors: Floats, pairs: Ints) -> Floats:
    products = np.zeros(len(pairs), np.float32)
    for number, (a, b) in enumerate(pairs):
        for i in range(vectors.shape[1]):
            products[number] += vectors[a, i] * vectors[b, i]
    return products


class Agglomeration:
    """A cluster goes by the position of its first story."""

    def __init__(self, stories: Sequence[Arrival]) -> None:
        earlier, odds, paces, floods, times, novelties, events, meanings = zip(*stories, strict=True)
        self.clusters = np.arange(len(stories))  # by story
        self.trees = {position: Tree([position]) for position in range(len(stories))}
        later = np.repeat(self.clusters, [len(each) for each in earlier])
        self._links = np.column_stack([np.concatenate(earlier), later])
        self._odds, self._paces = np.concatenate(odds), np.array(paces)[later]
        self._floods, self._novelties = np.array(floods)[later], np.array(novelties)
        self._together = np.equal(*np.array(events)[self._links].T)  # the link's ends, on arrival
        self._hours = np.array(times) / 3600
        self._meanings = np.array(meanings, np.float32) / stored_length(len(meanings[0]))  # summed by cluster
        self._lengths = np.linalg.norm(self._meanings, axis=1)

    def run(self, judge: Callable[[Ints, Floats], Floats], threshold: float = 0.0) -> None:
        """`judge` gives log odds for pairs of clusters from their features."""
        changed, joined, odds = np.ones(len(self.clusters), bool), self._links[:0], self._odds[:0]
        for margin in _MARGINS:
            while True:
                if changed.any():
                    current = ~changed[joined].any(axis=1)
                    renewed, rows = self._candidates(changed)
                    joined = np.concatenate([joined[current], renewed])
                    odds = np.concatenate([odds[current], judge(renewed, rows)])
                changed = self._merge_best(joined, odds, threshold + margin)
                if not changed.any():
                    break

    def _candidates(self, changed: Flags) -> tuple[Ints, Floats]:
        """The pairs of linked clusters of which one has changed, and their features."""
        count, (a, b) = len(changed), self.clusters[self._links].T
        a, b, chances = np.minimum(a, b), np.maximum(a, b), 1 / (1 + np.exp(-self._odds))
        sizes, inside = np.bincount(self.clusters, minlength=count), a == b
        inner_links, inner_odds = np.bincount(a, inside, count), np.bincount(a, self._odds * inside, count)
        outward = np.bincount(a, chances * ~inside, count) + np.bincount(b, chances * ~inside, count)

        wanted = np.flatnonzero(~inside & (changed[a] | changed[b]))
        keys, pair = np.unique(a[wanted] * count + b[wanted], return_inverse=True)
        joined = np.column_stack(np.divmod(keys, count))
        joined = np.where((sizes[joined[:, 0]] > sizes[joined[:, 1]])[:, None], joined[:, ::-1], joined)
        links, best = np.bincount(pair), np.full(len(keys), _LEAST_ODDS, np.float32)
        np.maximum.at(best, pair, self._odds[wanted])
        support = np.bincount(pair, chances[wanted])
        mean, pace, flood, together = (
            np.bincount(pair, each[wanted]) / links
            for each in (self._odds, self._paces, self._floods, self._together)
        )
        possible = sizes[joined[:, 0]] * np.minimum(sizes[joined[:, 1]], 20)  # a story has few neighbours
        dated = np.bincount(self.clusters, self._hours != 0, count)[joined]
        middles = np.bincount(self.clusters, self._hours, count)[joined] / dated.clip(1)
        alike = _products(self._meanings, joined) / (self._lengths[joined].prod(axis=1) + 1e-6)
        columns: list[ArrayLike] = [
            best,
            mean,
            np.log1p(support),
            (support / possible).clip(max=1),
            (links / possible).clip(max=1),
            pace,
            flood,
            together,
            *self._novelties[np.sort(joined, axis=1)].T,
            alike,
            dated.all(axis=1),
            np.log1p(np.ptp(middles, axis=1).clip(max=LONGEST_HOURS)) * dated.all(axis=1),
        ]
        for end in joined.T:  # the smaller cluster, then the larger
            looser = (inner_odds[end] + mean) / (inner_links[end] + 1) - mean
            cohesion = self._lengths[end] / sizes[end]
            columns += [np.log(sizes[end]), support / (outward[end] + 0.3), looser, cohesion]
        return np.sort(joined, axis=1), np.column_stack(columns).astype(np.float32)

    def _merge_best(self, joined: Ints, odds: Floats, least: float) -> Flags:
        """Each cluster merges at most once, so that every merge was judged on the clusters as they are."""
        changed, sure = np.zeros(len(self.clusters), bool), np.flatnonzero(odds > least)
        sure = sure[np.argsort(-odds[sure], kind="stable")]
        for (a, b), score in zip(joined[sure].tolist(), model.scores(odds[sure], least), strict=True):
            if not (changed[a] or changed[b]):
                changed[a] = changed[b] = True
                left, right = self.trees[a], self.trees.pop(b)
                self.trees[a] = Tree(sorted(left.members + right.members), (left, right), score.value)
                self.clusters[right.members] = a
                self._meanings[a] += self._meanings[b]
                self._lengths[a] = np.linalg.norm(self._meanings[a])
        return changed


class LearnedClusterer:
    needs = staticmethod(model.needs)

    def __init__(self, settings: Settings) -> None:
        self._settings, self._model = settings, model.load_model(settings)

    def cluster(self, stories: Sequence[Vectorized]) -> list[Tree]:
        if not stories:
            return []
        memory = Memory(self._model, self._settings.detect.window)
        renumbered = (replace(story, seq=position) for position, story in enumerate(stories))
        met = map(memory.read, renumbered)
        agglomeration = Agglomeration(arrivals(self._model, stories, met, memory.cards))
        agglomeration.run(lambda _, rows: log_odds(self._model.merge, rows), model.threshold(self._settings))
        return list(agglomeration.trees.values())
