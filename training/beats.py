"""Streams on one subject each, as a specialist desk has, gathered from general ones.

Their events are real look-alikes, such as one company's results quarter after quarter.
"""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from firstwire.evaluation.protocol import event_numbers, positions_by_event
from firstwire.learned.fitting.corpora import Corpus
from firstwire.representations.encoder import opening

_BEATS, _SUBJECTS = 24, 40


def beats(spans: Sequence[Corpus], weight: float) -> list[Corpus]:
    """Whole events are sorted by subject. The beats share `weight`."""
    labelled = [
        (story, (number, event))
        for number, span in enumerate(spans)
        for story, event in zip(span.stories, span.events.tolist(), strict=True)
        if event >= 0
    ]
    stories, labels = zip(*sorted(labelled, key=lambda each: each[0].time), strict=True)
    events = event_numbers(labels)
    subjects = make_pipeline(
        TfidfVectorizer(sublinear_tf=True, stop_words="english", min_df=20),
        TruncatedSVD(_SUBJECTS, random_state=0),
        Normalizer(),
        KMeans(_BEATS, random_state=0),
    ).fit_predict([opening(stories[positions[0]].story) for positions in positions_by_event(events)])[events]
    return [
        Corpus([replace(stories[at], seq=seq) for seq, at in enumerate(kept)], events[kept], weight / _BEATS)
        for kept in (np.flatnonzero(subjects == beat) for beat in range(_BEATS))
    ]
