"""The stages before any decision, joined in memory. The services run these same objects on topics."""

import logging
import os
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any, TypeVar

from msgspec.structs import asdict

from firstwire import plugins
from firstwire.entities.names import find_entities
from firstwire.errors import InputError
from firstwire.intake.admission import Intake
from firstwire.intake.cleaning import clean
from firstwire.messages.stories import Admitted, Revision, Story
from firstwire.messages.vectors import Annotated, Vector, Vectorized
from firstwire.readers.api import story_from
from firstwire.settings import Settings

Stories = Iterable[Story | Mapping[str, Any]]
Item = TypeVar("Item")

_BLOCK = 128  # stories

log = logging.getLogger(__name__)


def needs_of(settings: Settings) -> tuple[str, ...]:
    """The representations that the chosen detector, tracker and linker read."""
    methods = (
        plugins.detectors.load(settings.detect.method),
        plugins.trackers.load(settings.track.method),
        plugins.linkers.load(settings.link.method),
    )
    return tuple(sorted({name for method in methods for name in method.needs(settings)}))


class Annotator:
    def __init__(self, settings: Settings) -> None:
        self._tagger = plugins.taggers.load(settings.entities.tagger)(settings)

    def annotate(self, story: Admitted) -> Annotated:
        return Annotated(**asdict(story), entities=find_entities(self._tagger, story.story))


class Vectorizer:
    def __init__(self, settings: Settings, needs: Iterable[str]) -> None:
        self.representations = {name: plugins.representations.load(name)(settings) for name in needs}

    def vectorize(self, story: Annotated, ready: Mapping[str, Vector] = {}) -> Vectorized:
        vectors = {
            name: ready.get(name) or each.extract(story) for name, each in self.representations.items()
        }
        return Vectorized(**asdict(story), vectors=vectors)


class Analyser:
    """Both stateless stages. Entities are found only if something reads them."""

    def __init__(self, settings: Settings, needs: Iterable[str], entities: bool = False) -> None:
        plugins.taggers.load(settings.entities.tagger)  # a wrong name is an error, used or not
        self._vectorizer = Vectorizer(settings, needs)
        entities = entities or any(each.uses_entities for each in self._vectorizer.representations.values())
        self._annotator = Annotator(settings) if entities else None

    def analyse(self, story: Admitted) -> Vectorized:
        return self._vectorizer.vectorize(self._annotate(story))

    def analyse_ahead(self, stories: Iterable[Admitted], workers: int) -> Iterator[Vectorized]:
        """As `analyse` for each, but representations that release the GIL run some stories ahead."""
        chosen = self._vectorizer.representations
        threaded = {name for name, plugin in chosen.items() if getattr(plugin, "threaded", False)}
        if workers == 1 or not threaded:
            yield from map(self.analyse, stories)
            return
        waiting: deque[tuple[Annotated, dict[str, Future[Vector]]]] = deque()

        def finish() -> Vectorized:
            story, futures = waiting.popleft()
            return self._vectorizer.vectorize(story, {name: each.result() for name, each in futures.items()})

        with ThreadPoolExecutor(workers) as pool:
            for story in map(self._annotate, stories):
                waiting.append((story, {name: pool.submit(chosen[name].extract, story) for name in threaded}))
                if len(waiting) > 8 * workers:
                    yield finish()
            while waiting:
                yield finish()

    def _annotate(self, story: Admitted) -> Annotated:
        return self._annotator.annotate(story) if self._annotator else Annotated(**asdict(story))

    def analyse_text(self, story: Story) -> Vectorized:
        """A story from outside the stream, such as a tracker's sample."""
        return self.analyse(Admitted(seq=-1, story=clean(story)))


def take_in(stories: Stories, settings: Settings) -> Iterator[Admitted | Revision]:
    if isinstance(stories, str | os.PathLike):
        raise InputError(f"expected stories, not a file's name. Pass firstwire.read({os.fspath(stories)!r}).")
    intake = Intake(settings)
    for number, story in enumerate(stories, 1):
        try:
            taken = intake.take(story if isinstance(story, Story) else story_from(story), time.time())
        except InputError as error:
            raise InputError(f"story {number}: {error}") from error
        yield from taken
    if intake.held:
        log.warning("Stories left out because their embargo has not ended: %d.", intake.held)


def workers_of(settings: Settings) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return settings.workers or cores or 1


def in_blocks(stage: Iterator[Item], stories: Stories) -> Iterator[Item]:
    """Run a stage over a block at a time, which keeps its code and tables in the processor's caches.

    Stories with no length may be live, and then reading ahead would hold back each answer.
    """
    if not isinstance(stories, Sized):
        yield from stage
    for first in stage:
        block = [first]
        try:
            block.extend(islice(stage, _BLOCK - 1))
        finally:  # what came before an error is still given
            yield from block


def vectorize(
    stories: Stories, settings: Settings, needs: Iterable[str], entities: bool = False
) -> Iterator[Vectorized]:
    """Admit and analyse stories, in the order given. `entities` finds them even if no vector needs them."""
    workers = workers_of(settings) if isinstance(stories, Sized) else 1
    admitted = in_blocks((each for each in take_in(stories, settings) if isinstance(each, Admitted)), stories)
    return in_blocks(Analyser(settings, needs, entities).analyse_ahead(admitted, workers), stories)
