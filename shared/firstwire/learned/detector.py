"""Online detection: neighbours vote for their events, and one network judges each event, another novelty."""

from typing import NamedTuple

import numpy as np

from firstwire.compiled import Floats, Ints, kernel
from firstwire.detection.events import EventBook
from firstwire.learned import model, pairs
from firstwire.learned.candidates import COHESION, LEAST_ODDS, NEWNESS, SIZE, TO_CENTRE, candidate_events
from firstwire.learned.cards import Cards
from firstwire.learned.lexicon import KEY_NAME, view_of
from firstwire.learned.memory import Memory
from firstwire.learned.model import Model, Network, chance, log_odds
from firstwire.learned.neighbours import SETTING_FEATURES, Neighbours, odds_at
from firstwire.messages.vectors import Vectorized
from firstwire.protocols import Verdict
from firstwire.representations.views import HEADLINE
from firstwire.settings import Settings
from firstwire.state import State

_JOINING_ODDS = -0.4  # below even, because an event that is opened wrongly draws later stories too
_MERGING_ODDS = 1.0  # a story that fits two events' stories so well, on average, merges them
_RANKS = (0, 1, 4, 8)
_OF_NEAREST = (
    pairs.COSINE,
    pairs.TO_CONTEXT,
    pairs.MEANING,
    pairs.HOURS,
    pairs.LEANING,
    *range(pairs.BY_CARD, pairs.BY_CARD + 3),
    *range(pairs.COVERS, pairs.CONFLICT),
)
_OF_ANY = (  # the most that any neighbour has
    pairs.COSINE,
    pairs.TO_CONTEXT,
    pairs.MEANING,
    pairs.MEANING_TO_CONTEXT,
    pairs.HEAVIEST,
    pairs.COVERS + view_of(HEADLINE),
    pairs.COVERS + view_of(KEY_NAME),
    pairs.COVERED + view_of(KEY_NAME),
)
_OF_EVENT = (SIZE, TO_CENTRE, COHESION)  # the nearest's
FIRST_FEATURES = len(_RANKS + _OF_NEAREST + _OF_ANY + _OF_EVENT) + SETTING_FEATURES


class Appraisal(NamedTuple):
    newness: float  # log odds
    first_features: Floats  # one row
    leaders: Ints  # the best neighbour in each event that the story might join
    join_features: Floats
    supports: Floats


@kernel
def first_features(odds: Floats, features: Floats, setting: Floats, events: Floats) -> Floats:
    row, at = np.empty((1, FIRST_FEATURES), np.float32), 0
    for rank in _RANKS:
        row[0, at], at = odds_at(odds, rank), at + 1
    for feature in _OF_NEAREST:
        row[0, at], at = features[0, feature], at + 1
    for feature in _OF_ANY:
        row[0, at], at = features[:, feature].max(), at + 1
    for feature in _OF_EVENT:
        row[0, at], at = events[0, feature] if len(events) else 0, at + 1
    for value in setting:
        row[0, at], at = value, at + 1
    return row


@kernel
def appraise(
    cards: Cards,
    seq: int,
    seqs: Ints,
    odds: Floats,
    features: Floats,
    setting: Floats,
    rows: Ints,
    sizes: Ints,
    first: Network,
) -> Appraisal:
    """The story must have a neighbour."""
    leaders, events, supports = candidate_events(cards, seq, seqs, odds, setting, rows, sizes)
    row = first_features(odds, features, setting, events)
    newness, likely = log_odds(first, row)[0], len(events) * (odds[0] > LEAST_ODDS)
    for place in range(likely):
        events[place, NEWNESS] = newness
    return Appraisal(newness, row, leaders[:likely], events[:likely], supports[:likely])


@kernel
def choose(found: Appraisal, rows: Ints, sizes: Ints, join: Network, threshold: float) -> tuple[int, int]:
    """A story of the event to join, and one of an event to merge with that; -1 for none."""
    joins, merges, best = -1, -1, _JOINING_ODDS
    for place, joining in enumerate(log_odds(join, found.join_features)):
        if joining > best and found.newness <= threshold:
            joins, best = found.leaders[place], joining
    fitting = 0
    for place, leader in enumerate(found.leaders):
        # Mean support over the whole event, so that one bridging story cannot chain two big ones.
        size = sizes[rows[leader % len(rows)]]
        if found.supports[place] > chance(_MERGING_ODDS) * size:
            fitting += leader == joins
            merges = leader if leader != joins and merges < 0 else merges
    return joins, merges if fitting else -1


@kernel
def _decide(
    cards: Cards,
    seq: int,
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
    found = appraise(cards, seq, seqs, odds, features, setting, rows, sizes, first)
    joins, merges = choose(found, rows, sizes, join, threshold)
    return chance(found.newness), found.newness > threshold, seqs[0], joins, merges


def decide(
    fitted: Model, cards: Cards, seq: int, neighbours: Neighbours, events: EventBook, threshold: float = 0.0
) -> Verdict:
    novelty, first, *named = _decide(
        cards, seq, *neighbours, events.rows, events.sizes, fitted.join, fitted.first, threshold
    )
    return Verdict(novelty, first, *[None if each < 0 else each for each in named])


class LearnedDetector:
    """`novelty` is 0.5 where a miss and a false alarm are expected to cost the same."""

    needs = staticmethod(model.needs)

    def __init__(self, settings: Settings) -> None:
        self._model, self._threshold = model.load_model(settings), model.threshold(settings)
        self._memory = Memory(self._model, settings.detect.window)

    def judge(self, story: Vectorized, events: EventBook) -> Verdict:
        neighbours = self._memory.read(story)
        return decide(self._model, self._memory.cards, story.seq, neighbours, events, self._threshold)

    def state(self) -> State:
        return self._memory.state()

    def restore(self, state: State) -> None:
        self._memory.restore(state)
