"""What the shipped models are rebuilt from."""

import msgspec
import numpy as np
import pytest

import firstwire
from firstwire.learned.fitting.corpora import corpora_from
from firstwire.learned.lexicon import background
from firstwire.learned.model import load_model
from invented import invented_wire
from training.beats import beats
from training.leanings import _Lessons

SETTINGS = firstwire.Settings.of("fast")


def corpus(count, seed):
    rows = invented_wire(count, seed)
    return corpora_from([(msgspec.convert(row, firstwire.Story), row["event"]) for row in rows], SETTINGS)[0]


def test_a_beat_holds_whole_events_of_one_kind_in_order():
    found = beats([corpus(300, seed) for seed in (1, 2)], weight=2)
    assert sum(len(beat.stories) for beat in found) == 600
    assert sum(beat.weight for beat in found) == pytest.approx(2)
    assert sum(len(set(beat.events)) for beat in found) == len(
        {event for beat in found for event in beat.events}
    )
    for beat in found:
        assert len({story.story.title.split()[1] for story in beat.stories}) == 1
        assert [story.seq for story in sorted(beat.stories, key=lambda story: story.time)] == list(
            range(len(beat.events))
        )


def test_the_leanings_gradient_is_the_slope_of_their_loss():
    lessons, draw = _Lessons(corpus(150, 0), load_model(SETTINGS)), np.random.default_rng(0)
    at, towards = draw.normal(size=(2, *background().leanings.shape))
    slope = (lessons.loss(at + 1e-5 * towards)[0] - lessons.loss(at - 1e-5 * towards)[0]) / 2e-5
    assert abs(slope) > 0.01 and slope == pytest.approx(np.sum(lessons.loss(at)[1] * towards), rel=1e-3)
