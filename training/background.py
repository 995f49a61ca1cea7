"""Builds the background word statistics from the unlabelled streams."""

from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

import firstwire
from firstwire.learned import lexicon
from firstwire.learned.leanings import LEANINGS
from firstwire.learned.lexicon import BACKGROUND, Background
from firstwire.pipeline import vectorize
from firstwire.representations import views
from firstwire.state import pack
from training.leanings import term_leanings
from training.meanings import word_meanings

# Stories to sample from each stream. Short items get more, since they hold fewer words.
SAMPLES = {"wire-2006-2009": 14_000, "wire-1987": 5_000, "rss-2020": 19_000}
LEAST_STORIES, LEAST_STORIES_FOR_PAIR, LEAST_STORIES_FOR_MEANING = 3, 12, 5
WIDTH = 128


def _meanings(weighted: csr_array) -> np.ndarray:
    """Latent semantic analysis of stories by words. The first two directions only tell the streams apart."""
    directions = randomized_svd(normalize(weighted), WIDTH + 2, random_state=0)[2][2:]
    return np.rint(normalize(directions.T) * 127).astype(np.int8)


def _install(background: Background) -> None:
    """Each part is taught with the parts before it in place."""
    BACKGROUND.write_bytes(pack(background._asdict()))
    lexicon.background.cache_clear()


def main(data: Path, torch: Path) -> None:
    settings = firstwire.Settings.of("fast")
    # The streams overlap the labelled corpora, whose words must be as new here as they were on the day.
    labelled = {story.id for path in (data / "events").iterdir() for story in firstwire.read(path)}
    vectors = []
    for name, size in SAMPLES.items():
        stories = [s for s in firstwire.read(data / "streams" / f"{name}.jsonl.gz") if s.id not in labelled]
        sample = [stories[int(place)] for place in np.linspace(0, len(stories) - 1, min(size, len(stories)))]
        vectors += [story.vectors["views"] for story in vectorize(sample, settings, ["views"])]

    terms, places = np.unique(np.concatenate([v.term_array() for v in vectors]), return_inverse=True)
    marks = np.concatenate([np.frombuffer(vector.marks, np.uint16) for vector in vectors])
    repeats = np.concatenate([vector.value_array() for vector in vectors])
    stories, repeated, names, lower, pairs = (
        np.bincount(places, flags != 0)
        for flags in (repeats, repeats > 1, *(marks & m for m in (views.NAME, views.LOWER_CASE, views.PAIR)))
    )
    common = (stories >= LEAST_STORIES_FOR_MEANING) & (pairs == 0)
    known = stories >= np.where(pairs, LEAST_STORIES_FOR_PAIR, LEAST_STORIES)
    kept = np.concatenate([np.flatnonzero(common), np.flatnonzero(known & ~common)])
    statistics = [
        stories / len(vectors),
        (repeated + 1.5) / (stories + 5),
        (names + 0.7) / (names + lower + 1),
    ]
    weights = np.log(len(vectors) / stories)[places] * np.exp((marks >> views.POSITION_SHIFT) / -8)
    weighted = csr_array((weights, places, np.cumsum([0, *(len(v.term_array()) for v in vectors)])))

    background = Background(
        terms[kept],
        np.column_stack(statistics)[kept].astype(np.float32),
        _meanings(weighted[:, common]),
        np.zeros((len(kept), LEANINGS), np.float32),
    )
    _install(background)
    _install(background := background._replace(meanings=word_meanings(data, torch)))
    _install(background._replace(leanings=term_leanings(data)))
    print(f"background: {len(kept):,} terms, {common.sum():,} with a meaning, from {len(vectors):,} stories")
