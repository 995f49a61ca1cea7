"""Labelled corpora: stories with their events, or broadcasts with their story boundaries."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from firstwire.errors import InputError
from firstwire.evaluation.protocol import event_numbers
from firstwire.evaluation.trials import Ints
from firstwire.messages.quality import event_label
from firstwire.messages.stories import Admitted, Story
from firstwire.pipeline import take_in
from firstwire.readers.api import read_labelled, read_rows, story_from
from firstwire.readers.document import FilePath, open_document
from firstwire.readers.values import as_text
from firstwire.settings import Settings

Labelled = tuple[Story, str | None]

_TELLING_FIELD = re.compile(r'[{,]\s*"(sentences|event)"\s*:')

log = logging.getLogger(__name__)


class Broadcast(msgspec.Struct):
    sentences: list[str]
    boundaries: list[int]  # the sentences that start a story

    def __post_init__(self) -> None:
        if len(self.sentences) < 2:
            raise ValueError("a broadcast needs two or more `sentences`")
        if not all(0 <= start < len(self.sentences) for start in self.boundaries):
            raise ValueError(f"`boundaries` count sentences, from 0 to {len(self.sentences) - 1}")


class Stream(NamedTuple):
    """The stories that ingest admits. A story's `seq` is its position."""

    stories: list[Admitted]
    labels: list[str | None]
    events: Ints


Corpus = FilePath | Iterable[Mapping[str, Any] | Labelled]


def stream_of(labelled: Iterable[Labelled], settings: Settings) -> Stream:
    given: list[str | None] = []

    def without_labels() -> Iterator[Story]:
        for story, label in labelled:
            given.append(label)
            yield story

    stories, labels = [], []
    for message in take_in(without_labels(), settings):
        if isinstance(message, Admitted):
            stories.append(message)
            labels.append(given[-1])  # `take_in` never reads ahead
    if left_out := len(given) - len(stories):
        log.warning("Not scored: %d repeated, revised, withdrawn or embargoed stories.", left_out)
    return Stream(stories, labels, event_numbers(labels))


def load(
    corpus: Corpus, settings: Settings, broadcasts: bool
) -> tuple[Sequence[Labelled], Sequence[Broadcast]]:
    """Stories or broadcasts, whichever it holds. Only `broadcasts` can tell that of a pipe."""
    if not isinstance(corpus, str | os.PathLike):
        return _converted(corpus, settings)
    if not broadcasts and os.path.isfile(corpus):  # noqa: PTH113 (never raises)
        with open_document(corpus, settings.read) as document:
            broadcasts = set(_TELLING_FIELD.findall(document.head)) == {"sentences"}
    return (
        ([], read_rows(corpus, Broadcast, settings)) if broadcasts else (read_labelled(corpus, settings), [])
    )


def _converted(
    rows: Iterable[Mapping[str, Any] | Labelled], settings: Settings
) -> tuple[list[Labelled], list[Broadcast]]:
    stories, broadcasts = [], []
    for number, row in enumerate(rows, 1):
        try:
            if isinstance(row, tuple):
                stories.append(row)
            elif not isinstance(row, Mapping):
                raise InputError("expected a mapping with `event`, or a (story, event) pair.")
            elif "boundaries" in row:
                broadcasts.append(msgspec.convert(row, Broadcast))
            else:
                label = event_label(as_text(row.get("event"))) or None
                stories.append((story_from(row, settings), label))
        except (InputError, msgspec.ValidationError) as error:
            raise InputError(f"row {number}: {error}") from error
    return stories, broadcasts
