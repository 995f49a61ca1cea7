"""Labelled streams, and the altered copies of them that teach a model to cope with other kinds of news."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from firstwire.compiled import Ints
from firstwire.evaluation.corpus import stream_of
from firstwire.evaluation.protocol import ranks_in_event
from firstwire.learned.fitting import look_alikes
from firstwire.learned.model import needs
from firstwire.messages.stories import Story
from firstwire.messages.vectors import Vectorized
from firstwire.pipeline import Analyser, workers_of
from firstwire.settings import Settings

Labelled = Sequence[tuple[Story, str | None]]

_BRIEF_WORDS = 30


class Corpus(NamedTuple):
    stories: list[Vectorized]  # `seq` is the position
    events: Ints  # -1 where unlabelled
    weight: float = 1.0


def corpora_from(labelled: Labelled, settings: Settings) -> list[Corpus]:
    """The stream as it is, then its altered copies."""
    admitted, _, events = stream_of(labelled, settings)
    analyser, workers = Analyser(settings, needs(settings)), workers_of(settings)
    whole = list(analyser.analyse_ahead(admitted, workers))
    openings = [replace(each, story=shortened(each.story)) for each in admitted]
    brief = list(analyser.analyse_ahead(openings, workers))
    if follow_ups(Corpus(whole, events)) < 10:
        return [Corpus(whole, events)]
    return [
        Corpus(whole, events),
        *(each for each in _altered(whole, brief, events) if follow_ups(each) >= 10),
    ]


def follow_ups(corpus: Corpus) -> int:
    """How many labelled stories are not the first of their event."""
    return int(np.count_nonzero(ranks_in_event(corpus.events)[corpus.events >= 0]))


def shortened(story: Story) -> Story:
    return replace(story, text=" ".join(story.text.split()[:_BRIEF_WORDS]))


def _altered(whole: list[Vectorized], brief: list[Vectorized], events: Ints) -> Iterator[Corpus]:
    draw = np.random.default_rng(0)

    def thinned(share: ArrayLike, short: float, weight: float, shuffled: bool = False) -> Corpus:
        kept = np.flatnonzero(draw.random(len(whole)) < np.asarray(share))
        kept = draw.permutation(kept) if shuffled else kept
        stories = [(brief if draw.random() < short else whole)[position] for position in kept]
        return Corpus([replace(story, seq=seq) for seq, story in enumerate(stories)], events[kept], weight)

    yield Corpus(brief, events, 0.4)
    # Thinning leaves small events of big ones, and turns later stories into first ones.
    yield thinned(0.5, short=0.0, weight=0.6)
    sizes = np.bincount(events + 1)[events + 1]
    yield thinned(1.5 / sizes, short=0.2, weight=0.3)  # a quiet wire
    yield thinned(np.where(sizes >= 5, 1, 0.02), short=0.2, weight=0.3)  # a flood
    yield _undated(thinned(0.6, short=0.3, weight=0.2))
    yield _undated(thinned(np.where(sizes >= 5, 1, 0.02), short=0.4, weight=0.2, shuffled=True))
    bigger = thinned(np.where(sizes >= 3, 1, 0.1), short=0.2, weight=0.5)
    yield Corpus(*look_alikes.split(bigger.stories, bigger.events, draw), bigger.weight)
    foreign = thinned(0.3, short=0.5, weight=0.1)
    yield foreign._replace(stories=[_in_unknown_words(story) for story in foreign.stories])
    yield Corpus(*look_alikes.templated(whole, brief, events, draw), 0.2)


def _undated(corpus: Corpus) -> Corpus:
    return corpus._replace(stories=[replace(story, time=0.0) for story in corpus.stories])


def _in_unknown_words(story: Vectorized) -> Vectorized:
    """As if in a language that neither the background statistics nor the encoder know."""
    views = story.vectors["views"]
    disguised = replace(views, terms=(views.term_array() ^ np.uint32(0x5BD1E995)).tobytes())
    return replace(story, vectors={**story.vectors, "views": disguised})
