"""Online detection: neighbours vote for their events, and one network judges each event, another novelty."""

import numpy as np

from firstwire.compiled import Floats, Ints, kernel
from firstwire.detection.events import EventBook
from firstwire.learned import model, pairs
from firstwire.learned.memory import Memory
from firstwire.learned.model import Model, Network, chance, log_odds
from firstwire.learned.neighbours import DATED, FLOOD, PACE, SETTING_FEATURES, Neighbours
from firstwire.messages.vectors import Vectorized
from firstwire.protocols import Verdict
from firstwire.settings import Settings
from firstwire.state import State

_EVENTS = 3  # judged for each story
_LOWEST, _HIGHEST = -10.0, 6.0  # log odds beyond these say no more
_JOINING_ODDS = -0.5  # below even, because an event that is opened wrongly draws later stories too
_MERGING_ODDS = 1.0  # a story that fits two events' stories so well, on average, merges them
_EXPECTED_MEMBERS, _UNMET = 8, -5.0  # so many of an event should be neighbours; the odds of any that is not
_BEST, _MEAN, _SHARE, _SUPPORT, _SIZE, _BEHIND, _NEWNESS, _STREAM = range(8)
_OF_STREAM = (PACE, FLOOD, DATED)
JOIN_FEATURES = _STREAM + len(_OF_STREAM)
_RANKS = (0, 1, 4, 8)
_OF_NEAREST = (
    pairs.COSINE,
    pairs.TO_CONTEXT,
    pairs.MEANING,
    pairs.HOURS,
    *range(pairs.COVERS, pairs.CONFLICT),
)
FIRST_FEATURES = len(_RANKS) + len(_OF_NEAREST) + SETTING_FEATURES


@kernel
def event_features(
    seqs: Ints, odds: Floats, setting: Floats, newness: float, rows: Ints, sizes: Ints
) -> tuple[Ints, Floats, Floats]:
    """For the likeliest events: each one's best neighbour, its features, and the sum of its chances."""
    events, leaders = np.empty(_EVENTS, np.int64), np.empty(_EVENTS, np.int64)
    table, supports = np.zeros((_EVENTS, JOIN_FEATURES), np.float32), np.zeros(_EVENTS, np.float32)
    members, count, total = np.zeros(_EVENTS, np.int64), 0, 0.3
    for seq, each in zip(seqs, odds):  # noqa: B905 (Numba's zip takes no options)
        event, place = rows[seq % len(rows)], 0
        bounded, likelihood = min(max(each, -_HIGHEST), _HIGHEST), chance(each)
        while place < count and events[place] != event:
            place += 1
        if place == count < _EVENTS and event >= 0 and each > -4:
            events[place], leaders[place], table[place, _BEST] = event, seq, bounded
            count += 1
        if place < count:
            supports[place] += likelihood
            table[place, _MEAN] += bounded - _UNMET
            members[place] += 1
        total += likelihood
    for place in range(count):
        expected = max(min(sizes[events[place]], _EXPECTED_MEMBERS), members[place])
        table[place, _MEAN] = table[place, _MEAN] / expected + _UNMET
        table[place, _SHARE], table[place, _SUPPORT] = supports[place] / total, np.log1p(supports[place])
        table[place, _SIZE], table[place, _NEWNESS] = np.log(sizes[events[place]]), newness
        table[place, _BEHIND] = table[place, _BEST] - table[0, _BEST]
        for column, feature in enumerate(_OF_STREAM):
            table[place, _STREAM + column] = setting[feature]
    return leaders[:count], table[:count], supports[:count]


@kernel
def first_features(odds: Floats, features: Floats, setting: Floats) -> Floats:
    row = np.empty((1, FIRST_FEATURES), np.float32)
    for column, rank in enumerate(_RANKS):
        row[0, column] = min(max(odds[rank], _LOWEST), _HIGHEST) if rank < len(odds) else _LOWEST
    for column, feature in enumerate(_OF_NEAREST):
        row[0, len(_RANKS) + column] = features[0, feature]
    for column, value in enumerate(setting):
        row[0, len(_RANKS) + len(_OF_NEAREST) + column] = value
    return row


@kernel
def _decide(
    seqs: Ints,
    odds: Floats,
    features: Floats,
    setting: Floats,
    rows: Ints,
    sizes: Ints,
    join: Network,
    first: Network,
    threshold: float,
) -> tuple[float, bool, int, int, int]:
    if not len(seqs):
        return 1.0, True, -1, -1, -1
    newness = log_odds(first, first_features(odds, features, setting))[0]
    leaders, events, supports = event_features(seqs, odds, setting, newness, rows, sizes)
    joins, merges, best = -1, -1, _JOINING_ODDS
    for place, joining in enumerate(log_odds(join, events)):
        if joining > best and newness <= threshold:
            joins, best = leaders[place], joining
    fitting = 0
    for place, leader in enumerate(leaders):
        # Mean support over the whole event, so that one bridging story cannot chain two big ones.
        size = sizes[rows[leader % len(rows)]]
        if supports[place] > chance(_MERGING_ODDS) * size:
            fitting += leader == joins
            merges = leader if leader != joins and merges < 0 else merges
    return chance(newness), newness > threshold, seqs[0], joins, merges if fitting else -1


def decide(fitted: Model, neighbours: Neighbours, events: EventBook, threshold: float = 0.0) -> Verdict:
    novelty, first, *named = _decide(
        *neighbours, events.rows, events.sizes, fitted.join, fitted.first, threshold
    )
    return Verdict(novelty, first, *[None if seq < 0 else seq for seq in named])


class LearnedDetector:
    """`novelty` is 0.5 where a miss and a false alarm are expected to cost the same."""

    needs = staticmethod(model.needs)

    def __init__(self, settings: Settings) -> None:
        self._model, self._threshold = model.load_model(settings), model.threshold(settings)
        self._memory = Memory(self._model, settings.detect.window)

    def judge(self, story: Vectorized, events: EventBook) -> Verdict:
        return decide(self._model, self._memory.read(story), events, self._threshold)

    def state(self) -> State:
        return self._memory.state()

    def restore(self, state: State) -> None:
        self._memory.restore(state)
