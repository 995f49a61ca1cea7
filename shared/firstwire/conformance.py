"""Checks that plugin authors run on their own plugins. The built-in plugins pass the same ones.

def test_conformance():
    firstwire.conformance.check("detector", "my-detector")
"""

import io
import os
import random
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from firstwire import plugins
from firstwire.detection.online import DetectionStream
from firstwire.entities.names import find_entities
from firstwire.errors import FirstwireError, InputError, SettingsError
from firstwire.messages.stories import Story
from firstwire.messages.vectors import Vectorized
from firstwire.pipeline import vectorize
from firstwire.protocols import Linker, Sample, Tracker
from firstwire.readers.choice import BUILT_IN
from firstwire.readers.document import Document, FilePath
from firstwire.settings import Settings
from firstwire.state import Stateful, pack, unpack

Subject = TypeVar("Subject", bound=Stateful)
Item = TypeVar("Item")

_SUBJECTS = (
    ("Port Averly", "ferry capsized harbour rescue passengers storm lifeboat"),
    ("Dunmarrow Steel", "strike workers wages union picket furnace talks"),
    ("Mayor Quillon", "election recount ballots council turnout rival court"),
    ("Lake Tessick", "wildfire evacuation forest smoke crews cabins wind"),
)
_COMMON_FILES = {
    "stories.jsonl": b'{"id": "1", "title": "Ferry sinks"}\n{"id": "2", "title": "Mill burns"}\n',
    "stories.csv": b"id,title\n1,Ferry sinks\n",
    "feed.xml": b'<rss version="2.0"><channel><item><title>Ferry sinks</title></item></channel></rss>',
    "story.txt": b"Ferry sinks\n\nA ferry sank off Port Averly.\n",
}


class ConformanceError(FirstwireError):
    """A plugin broke one of the rules that the pipeline relies on."""


def check(kind: str, name: str, settings: Settings | None = None, files: Sequence[FilePath] = ()) -> None:
    """Raise ConformanceError unless the installed plugin keeps its kind's rules.

    A reader is checked on `files`: small, sound examples of its format.
    """
    checks = _CHECKS | {"reader": partial(_check_reader, files)}
    if kind not in checks:
        raise SettingsError(f"there is no check for a {kind!r}. Choose from {', '.join(checks)}.")
    checks[kind](name, settings or Settings.of("fast"))


def _require(held: bool, rule: str) -> None:
    if not held:
        raise ConformanceError(rule)


def _stories() -> list[Story]:
    """Four invented events, then an empty story and one in another script."""
    draw, start, stories = random.Random(0), datetime(2031, 1, 1, tzinfo=UTC), []
    for number in range(40):
        name, words = _SUBJECTS[number % len(_SUBJECTS)]
        title, *lines = (f"{name} {' '.join(draw.sample(words.split(), 4))}" for _ in range(4))
        text = " ".join(f"News came from {line} at {draw.randrange(100)}." for line in lines)
        stories.append(
            Story(id=str(number), title=title, text=text, published=start + timedelta(hours=number))
        )
    return [
        *stories,
        Story(id="empty"),
        Story(id="other", title="港口的渡轮在风暴中沉没", text="救援仍在继续。"),
    ]


def _vectorized(settings: Settings, needs: Sequence[str]) -> list[Vectorized]:
    return list(vectorize(_stories(), settings, needs, entities=True))


def _check_stateless(make: Callable[[], Callable[[Item], object]], items: Sequence[Item]) -> None:
    forwards, backwards = list(map(make(), items)), list(map(make(), items[::-1]))
    _require(forwards == backwards[::-1], "an answer depends on which stories the plugin saw before.")


def _check_restarts(
    make: Callable[[], Subject], step: Callable[[Subject, Vectorized], object], stories: Sequence[Vectorized]
) -> None:
    steady, twin, restarted = make(), make(), make()
    for story in stories:
        answer = step(steady, story)
        _require(step(twin, story) == answer, "two objects gave different answers on the same stories.")
        if story.seq % 9 == 0:
            saved, restarted = pack(restarted.state()), make()
            restarted.restore(unpack(saved))
        _require(step(restarted, story) == answer, "answers changed after `state` and `restore`.")


def _check_reader(files: Sequence[FilePath], name: str, settings: Settings) -> None:
    if not files:
        raise SettingsError("a reader is checked on examples of its format. Pass one or more as `files`.")
    plugin = plugins.readers.load(name)

    def document(data: bytes, file: FilePath) -> Document:
        return Document(io.BytesIO(data), os.fspath(file), settings.read)

    for file, data in _COMMON_FILES.items() if name not in BUILT_IN else ():
        taken = plugin(settings).recognises(document(data, file))
        _require(not taken, f"it claims {file}, which would never reach the built-in reader.")
    for path in files:
        data, reader = Path(path).read_bytes(), plugin(settings)
        _require(reader.recognises(asked := document(data, path)), f"it does not recognise {path}.")
        stories = list(plugin(settings).read(document(data, path)))
        _require({type(story) for story in stories} == {Story}, f"{path} must give stories, and only those.")
        _require(list(reader.read(asked)) == stories, "`recognises` used up input, or two readings differ.")
        for end in range(0, len(data), len(data) // 20 + 1):
            for damaged in (data[:end], data[:end] + b"\xff\0<" + data[end + 3 :]):
                try:
                    reader.recognises(asked := document(damaged, path))
                    list(reader.read(asked))
                except InputError:
                    continue
                except Exception as error:
                    raise ConformanceError(f"a damaged {path} raised {error!r}, not InputError.") from error


def _check_tagger(name: str, settings: Settings) -> None:
    def make() -> Callable[[Story], object]:
        tagger = plugins.taggers.load(name)(settings)
        return lambda story: find_entities(tagger, story)

    _check_stateless(make, _stories())


def _check_representation(name: str, settings: Settings) -> None:
    plugin, stories = plugins.representations.load(name), _vectorized(settings, [name])
    _check_stateless(lambda: plugin(settings).extract, stories)
    for story in stories:
        vector = story.vectors[name]
        _require(bool(np.isfinite(vector.value_array()).all()), "a vector has a value that is not finite.")
        _require(len(set(vector.term_array())) == len(vector.term_array()), "a vector repeats a term.")
    widths = {len(vector.values) for story in stories if not (vector := story.vectors[name]).terms}
    _require(len(widths - {0}) <= 1, "dense vectors differ in length.")


def _check_segmenter(name: str, settings: Settings) -> None:
    segmenter = plugins.segmenters.load(name)(settings)
    sentences = [f"{story.title}. " for story in sorted(_stories(), key=lambda story: story.title)] * 8
    whole = list(segmenter.opens_story(sentences))
    _require(len(whole) == len(sentences), "there must be one answer for each sentence.")
    for at in range(0, len(sentences), 17):
        start = max(at - segmenter.reach, 0)
        near = segmenter.opens_story(sentences[start : at + segmenter.reach + 1])
        _require(near[at - start] == whole[at], "an answer depends on sentences beyond `reach`.")


def _check_detector(name: str, settings: Settings) -> None:
    settings = settings.changed({"detect.method": name})

    def step(stream: DetectionStream, story: Vectorized) -> object:
        detection = stream.detect(story)
        _require(bool(np.isfinite(detection.novelty)), "a novelty score is not finite.")
        return detection

    stories = _vectorized(settings, plugins.detectors.load(name).needs(settings))
    _check_restarts(lambda: DetectionStream(settings), step, stories)


def _check_clusterer(name: str, settings: Settings) -> None:
    plugin = plugins.clusterers.load(name)
    stories = _vectorized(settings, plugin.needs(settings))
    forest = plugin(settings).cluster(stories)
    members = sorted(member for tree in forest for member in tree.members)
    _require(members == list(range(len(stories))), "each story must be in exactly one root.")
    _require(forest == plugin(settings).cluster(stories), "two runs gave different clusters.")
    _require(plugin(settings).cluster([]) == [], "no stories must give no clusters.")


def _check_tracker(name: str, settings: Settings) -> None:
    plugin = plugins.trackers.load(name)
    stories = _vectorized(settings, plugin.needs(settings))

    def step(tracker: Tracker, story: Vectorized) -> object:
        score = tracker.read(story).get("followed")
        if story.seq == 4:
            tracker.teach("followed", [Sample(stories[0]), Sample(stories[1], "no"), Sample(story)])
        return score

    _check_restarts(lambda: plugin(settings), step, stories)
    alone, busy = plugin(settings), plugin(settings)
    for story in stories:
        _require(step(alone, story) == step(busy, story), "other trackers, or a look back, changed a score.")
        if story.seq in (2, 7):
            busy.teach(f"other {story.seq}", [Sample(story)])
        elif story.seq == 12:
            busy.look_back("followed", stories[:12])
            busy.forget("other 2")


def _check_linker(name: str, settings: Settings) -> None:
    plugin = plugins.linkers.load(name)
    stories = _vectorized(settings, plugin.needs(settings))

    def step(linker: Linker, story: Vectorized) -> object:
        linker.read(story)
        return linker.strongest(3), story.seq and linker.compare(0, story.seq)

    _check_restarts(lambda: plugin(settings), step, stories)
    linker, scores = plugin(settings), set()
    for story in stories:
        linker.read(story)
        if story.seq >= 8:
            scores |= {linker.compare(4, 8), linker.compare(8, 4)}
    _require(len(scores) == 1, "a pair's score depends on its order, or on later stories.")


_CHECKS: dict[str, Callable[[str, Settings], None]] = {
    "segmenter": _check_segmenter,
    "tagger": _check_tagger,
    "representation": _check_representation,
    "detector": _check_detector,
    "clusterer": _check_clusterer,
    "tracker": _check_tracker,
    "linker": _check_linker,
}
