"""Replays a labelled stream through a model, and collects examples for each of its networks."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from firstwire.compiled import Floats, Ints, kernel
from firstwire.detection.events import EventBook
from firstwire.evaluation import protocol
from firstwire.evaluation.cost import NIST, shares
from firstwire.evaluation.trials import Trials
from firstwire.learned import detector
from firstwire.learned.candidates import JOIN_FEATURES
from firstwire.learned.cards import Cards
from firstwire.learned.clusterer import MEAN_ODDS, Agglomeration, arrivals
from firstwire.learned.fitting.corpora import Corpus
from firstwire.learned.fitting.networks import Examples, joined
from firstwire.learned.memory import Memory
from firstwire.learned.model import Model, log_odds
from firstwire.learned.pairs import FEATURES, compare
from firstwire.learned.tracker import Profiles
from firstwire.settings.detect import DetectSettings

# One merges too much on purpose. A network that has never seen a cluster overgrow lets it grow without end.
_TRIAL_MERGES = (-0.3, -1.2)
_TRACKED_SIZE, _TRACKERS = 3, 120
_MISS_MARKUP = 1.8  # on an unseen wire, a tracker's true matches score lower than they did in training


def _costs(trials: Trials) -> NDArray[np.float64]:
    """What an error on each trial adds to the detection cost. So weighted, the best threshold is 0."""
    return shares(trials) * np.where(trials.targets, *NIST.weights(0))


def uniting_gain(a: Counter[int], b: Counter[int], sizes: Sequence[int]) -> float:
    """What uniting two groups of labels adds to B-cubed precision and recall, summed over stories."""
    if not (a and b):
        return 0
    shared = [(a[label] * b[label], sizes[label]) for label in a.keys() & b.keys()]
    own_a, own_b = (sum(count * count for count in each.values()) for each in (a, b))
    united = (own_a + own_b + 2 * sum(pairs for pairs, _ in shared)) / (a.total() + b.total())
    recall = sum(2 * pairs / size for pairs, size in shared)
    return recall + united - own_a / a.total() - own_b / b.total()


def _by_gain(rows: Floats, gains: list[float]) -> Examples:
    """So weighted, odds above 0 mean that uniting is expected to raise B-cubed."""
    return Examples(rows, np.array(gains) > 0, np.abs(gains))


@kernel
def _compare_pairs(cards: Cards, pairs: Ints) -> Floats:
    rows = np.empty((len(pairs), FEATURES), np.float32)
    for number, (earlier, later) in enumerate(pairs):
        for column, value in enumerate(compare(cards[later], cards, np.full(1, earlier))[0]):
            rows[number, column] = value
    return rows


def memory_for(corpus: Corpus, model: Model) -> Memory:
    return Memory(model, min(len(corpus.stories), DetectSettings().window), len(corpus.stories))


class Replay:
    """The stream as one model sees it. Later models learn from its mistakes."""

    def __init__(self, corpus: Corpus, model: Model) -> None:
        self.corpus, self.events = corpus, corpus.events
        memory = memory_for(corpus, model)
        self.neighbours = [memory.read(story) for story in corpus.stories]
        self.cards = memory.cards
        self._sizes = np.bincount(self.events + 1)[1:].tolist()  # by event

    def near(self) -> tuple[Ints, Examples]:
        """Pairs of a story and a neighbour. A big event's many pairs weigh less each."""
        earlier, odds, rows = (
            np.concatenate(column) for column in islice(zip(*self.neighbours, strict=True), 3)
        )
        later = np.repeat(np.arange(len(self.events)), [len(each.seqs) for each in self.neighbours])
        truths, sizes = self.events[earlier] == self.events[later], np.array([*self._sizes, 1])[self.events]
        chances = np.where(truths, 4 / sizes[later], 0.05 + 4 * expit(odds)).clip(0, 1)
        chances *= (self.events[earlier] >= 0) & (self.events[later] >= 0)
        kept = np.random.default_rng(0).random(len(chances)) < chances
        weights = 1 / np.sqrt(sizes[earlier[kept]]) / chances[kept]
        return np.column_stack([earlier, later])[kept], Examples(rows[kept], truths[kept], weights)

    def _detected(self, model: Model) -> Iterator[tuple[int, detector.Appraisal, list[Counter[int]]]]:
        """Each story that has a neighbour, with the labels in each event that the model offers it."""
        book, members = EventBook(len(self.events)), defaultdict[int, Counter[int]](Counter)
        for seq, (label, neighbours) in enumerate(zip(self.events.tolist(), self.neighbours, strict=True)):
            joins = merges = -1
            if len(neighbours.seqs):
                found = detector.appraise(self.cards, seq, *neighbours, book.rows, book.sizes, model.first)
                yield seq, found, [members[book.event_of(each) or 0] for each in found.leaders.tolist()]
                joins, merges = detector.choose(found, book.rows, book.sizes, model.join, 0.0)
            event, merged = book.record(seq, joins, merges)
            members[event].update(members.pop(merged or 0, {}))
            members[event].update([label] * (label >= 0))

    def join(self, model: Model) -> Examples:
        tables, gains = [np.zeros((0, JOIN_FEATURES), np.float32)], []
        for seq, found, events in self._detected(model):
            label = self.events.item(seq)
            tables.append(found.join_features)
            gains += [uniting_gain(Counter([label] * (label >= 0)), each, self._sizes) for each in events]
        return _by_gain(np.concatenate(tables), gains)

    def first(self, model: Model) -> tuple[Ints, Examples]:
        """The labelled stories that have a neighbour."""
        rows = {seq: found.first_features for seq, found, _ in self._detected(model) if self.events[seq] >= 0}
        trials, labelled = protocol.first_story_trials(self.events, 0.0), np.flatnonzero(self.events >= 0)
        judged, table = (
            np.isin(labelled, list(rows)),
            np.reshape([*rows.values()], (-1, detector.FIRST_FEATURES)),
        )
        return labelled[judged], Examples(table, trials.targets[judged], _costs(trials)[judged])

    def link(self, model: Model) -> tuple[Ints, Examples]:
        pairs = protocol.link_pairs(self.events)
        trials = protocol.link_trials(self.events, pairs, 0.0)
        # Most pairs of different events are plainly so. A sample of those will do.
        chances = np.where(trials.targets, 1, min(1, 20_000 / len(pairs)))
        pairs, truths, weights = Examples(pairs, trials.targets, _costs(trials)).thinned(chances)
        rows = _compare_pairs(self.cards, pairs)
        chances = np.where(truths, 1, 0.1 + 4 * expit(log_odds(model.link, rows))).clip(0, 1)
        return Examples(pairs, truths, weights).thinned(chances).rows, Examples(
            rows, truths, weights
        ).thinned(chances)

    def track(self, model: Model) -> Examples:
        """Trackers start anywhere in an event, as users' do."""
        draw, starts = np.random.default_rng(0), defaultdict(list)
        events = [each for each in protocol.positions_by_event(self.events) if len(each) >= _TRACKED_SIZE]
        followed: list[int] = []
        targets, others = [], []
        for positions in sorted(events, key=len, reverse=True)[: _TRACKERS // 3]:
            for first, count in (
                (0, 1),
                (0, draw.choice([2, 4, 4, 8])),
                (draw.integers(len(positions) // 2), 1),
            ):
                if first + count < len(positions):
                    samples = positions[first : first + count]
                    starts[samples[-1]].append((str(len(followed)), samples))
                    followed.append(self.events[samples[0]])
                    targets.append(len(positions) - first - count)
                    others.append(np.count_nonzero(self.events[samples[-1] + 1 :] >= 0) - targets[-1])
        profiles, parts = Profiles(model.track), []
        for seq, label in enumerate(self.events):
            rows, features, odds = profiles.read(self.cards, seq)
            trackers = np.array([profiles.names[row] for row in rows], np.int64)
            parts.append((features, trackers, odds, np.full(len(rows), label)))
            for name, samples in starts[seq]:
                for sample in samples:
                    profiles.teach(name, self.cards[sample])
        features, trackers, odds, labels = (np.concatenate(column) for column in zip(*parts, strict=True))
        truths = np.array(followed, np.int64)[trackers] == labels
        trials = np.where(truths, np.array(targets)[trackers], np.maximum(others, 1)[trackers])
        chances = np.where(truths, 1, 0.1 + 4 * expit(odds)).clip(0, 1) * (labels >= 0)
        miss, false_alarm = NIST.weights(0)
        costs = np.where(truths, miss * _MISS_MARKUP, false_alarm) / trials
        return Examples(features, truths, costs).thinned(chances)

    def merge(self, model: Model) -> Examples:
        found = arrivals(model, self.corpus.stories, self.neighbours, self.cards)
        return joined(self._merges(Agglomeration(found), least) for least in _TRIAL_MERGES)

    def _merges(self, agglomeration: Agglomeration, least: float) -> Examples:
        """Among the clusters that form if all merge whose links have a mean odds above `least`."""
        labels, tables, gains = self.events.tolist(), [], list[float]()

        def judge(linked: Ints, rows: Floats) -> Floats:
            members = {
                cluster: Counter(labels[at] for at in agglomeration.trees[cluster].members if labels[at] >= 0)
                for cluster in np.unique(linked).tolist()
            }
            tables.append(rows)
            gains.extend(uniting_gain(members[a], members[b], self._sizes) for a, b in linked.tolist())
            return rows[:, MEAN_ODDS] - least

        agglomeration.run(judge)
        return _by_gain(np.concatenate(tables), gains)
