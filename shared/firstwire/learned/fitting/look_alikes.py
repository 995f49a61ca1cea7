"""Streams of events that differ in little but their names and figures, made from real ones."""

import numpy as np
from msgspec.structs import replace

from firstwire.compiled import Ints
from firstwire.evaluation.protocol import event_numbers, positions_by_event
from firstwire.messages.vectors import Vector, Vectorized
from firstwire.representations.views import HEADLINE, LEAD, NAME, NUMBER, PAIR, WHEN

Stream = tuple[list[Vectorized], Ints]  # the stories, and their events
Placed = tuple[float, float, int, Vectorized]  # time, order among equal times, event, story

_SLOWING = 24
_LATE_SHARE, _LATE_LOG_HOURS = 0.15, (4.5, 8.5)  # follow-ups that come days to months later, as arrests do


def split(stories: list[Vectorized], events: Ints, draw: np.random.Generator) -> Stream:
    """Each event splits into small ones of the same kind, with other names and dates, on a slow wire."""
    times = np.array([story.time for story in stories])
    placed: list[Placed] = []
    for positions in positions_by_event(events):
        cuts = np.flatnonzero(draw.random(len(positions) - 1) < 0.45) + 1
        for part in np.split(positions, cuts):
            event, key, place = len(placed), np.uint32(draw.integers(1 << 32)), draw.random()
            for position in part:
                late = position > part[0] and draw.random() < _LATE_SHARE
                delay = (
                    times[position] - times[part[0]] + late * 3600 * np.exp(draw.uniform(*_LATE_LOG_HOURS))
                )
                time = times[position] and 1 + place * _SLOWING * np.ptp(times) + delay
                story = _renamed(stories[position], key, NAME | NUMBER | WHEN, shares=(0.85, 0.7, 0.2))
                placed.append((time, place, event, story))
    return _in_order(placed)


def templated(
    whole: list[Vectorized], brief: list[Vectorized], events: Ints, draw: np.random.Generator
) -> Stream:
    """Events happen three times within hours, told in the same words, as dividends and road closures are."""
    placed: list[Placed] = []
    for positions in positions_by_event(events):
        if draw.random() > (0.6 if len(positions) >= 3 else 0.05):
            continue
        named = [position for position in positions[:6] if _opening_names(brief[position]) >= 4]
        for _ in range(3):
            event, key, delay = len(placed), np.uint32(draw.integers(1 << 32)), draw.exponential(12 * 3600)
            for position in named:
                if draw.random() < 0.7:
                    story = (brief if draw.random() < 0.4 else whole)[position]
                    story = _renamed(story, key, NAME | NUMBER, shares=(1, 0.7, 0.1))
                    placed.append((story.time and story.time + delay, position + draw.random(), event, story))
    return _in_order(placed)


def _opening_names(story: Vectorized) -> int:
    marks = np.frombuffer(story.vectors["views"].marks, np.uint16)
    return int(np.count_nonzero((marks & (HEADLINE | LEAD) > 0) & (marks & (NAME | PAIR) == NAME)))


def _in_order(placed: list[Placed]) -> Stream:
    placed.sort(key=lambda each: each[:2])
    stories = [replace(story, seq=seq, time=time) for seq, (time, _, _, story) in enumerate(placed)]
    return stories, event_numbers(event for _, _, event, _ in placed)


def _renamed(
    story: Vectorized, key: np.uint32, particular: int, shares: tuple[float, float, float]
) -> Vectorized:
    """`shares` of the terms change: of those with a `particular` mark, of pairs, and of the rest."""
    views = story.vectors["views"]
    terms, marks = views.term_array(), np.frombuffer(views.marks, np.uint16)
    share = np.select([marks & particular > 0, marks & PAIR > 0], shares[:2], shares[2])
    chosen = (terms ^ key) * np.uint32(0x9E3779B1) < share * 2**32
    vectors = {"views": replace(views, terms=np.where(chosen, terms ^ key, terms).tobytes())}
    if encoded := story.vectors.get("encoder"):
        values = encoded.value_array()
        nudge = np.random.default_rng(key).normal(size=len(values)) * 0.35 / np.sqrt(len(values))
        vectors["encoder"] = Vector.of_dense(values + nudge)
    return replace(story, vectors=vectors)
