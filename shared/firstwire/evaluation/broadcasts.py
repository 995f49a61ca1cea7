"""Runs a segmenter on broadcasts whose story boundaries are known."""

from collections.abc import Iterable

import numpy as np

from firstwire.evaluation.corpus import Broadcast
from firstwire.evaluation.results import Result
from firstwire.evaluation.segments import frame_trials, segmentation_cost, window_errors
from firstwire.messages.transcripts import TranscriptPiece
from firstwire.segmentation.api import cut
from firstwire.settings import Settings


def segmentation_result(broadcasts: Iterable[Broadcast], settings: Settings) -> Result:
    """The segmenter gets a sentence to a line. A cut inside a sentence counts as one at its start."""
    errors, frames, true_stories, stories = [], [], 0, 0
    for broadcast in broadcasts:
        sentences = broadcast.sentences
        whole = TranscriptPiece(transcript="broadcast", text="".join(f"{each}\n" for each in sentences))
        offsets = [story.start or 0 for story in cut([whole], settings)]
        starts = np.searchsorted(np.cumsum([len(sentence) + 1 for sentence in sentences]), offsets, "right")
        words_before = np.cumsum([0, *(len(sentence.split()) for sentence in sentences)])
        errors.append(window_errors(broadcast.boundaries, starts, len(sentences)))
        frames.append(
            frame_trials(words_before[broadcast.boundaries], words_before[starts], words_before[-1])
        )
        true_stories += len({0, *broadcast.boundaries})
        stories += len(offsets)
    (pk, window_diff), cost = np.transpose(errors), segmentation_cost(frames)
    figures = {
        "pk": float(pk.mean()),
        "window_diff": float(window_diff.mean()),
        "cost": cost.cost,
        "miss_rate": cost.miss_rate,
        "false_alarm_rate": cost.false_alarm_rate,
        "stories": stories,
        "true_stories": true_stories,
    }
    return Result(figures, pk)
