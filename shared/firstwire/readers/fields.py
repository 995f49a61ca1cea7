"""Stories from records whose fields go by any of the usual names."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any

import msgspec

from firstwire.errors import InputError
from firstwire.messages.quality import event_label
from firstwire.messages.stories import Story
from firstwire.readers.agencies import with_status
from firstwire.readers.dates import Dates
from firstwire.readers.markup import plain_text
from firstwire.readers.ninjs_fields import is_ninjs, ninjs_story
from firstwire.readers.values import as_text, listed, plain_name
from firstwire.settings.read import ReadSettings

Record = Mapping[str, Any]
# Plain names, best first. A blank field gives way to the next.
USUAL_NAMES = {
    "id": "id storyid articleid docid documentid itemid newsid guid uuid uid docno identifier uri",
    "title": "title headline headlines headlinetext heading storytitle articletitle newstitle webtitle",
    "text": "text body bodytext fulltext articlebody articletext storytext content contenttext maintext "
    "articlecontent article story bodyhtml contenthtml html description summary shortdescription abstract "
    "snippet lead teaser excerpt",
    "published": "published publishedat datepublished publisheddate publishedon publishedtime publishdate "
    "publishtime publicationdate publicationtime webpublicationdate datepublish pubdate pubtime datetime "
    "timestamp date time created createdat datecreated posted postedat seendate updated updatedat",
    "source": "source sourcename publisher outlet publication provider agency newspaper site sitename domain "
    "sourcedomain feed",
    "url": "url link weburl articleurl storyurl permalink canonicalurl href",
    "embargo": "embargo embargoed embargountil embargoeduntil",
    "withdrawn": "withdrawn killed pubstatus",
    "event": "event eventid",
}
_OWN_FIELDS = [field for field in Story.__struct_fields__ if field not in USUAL_NAMES]
_CLOCK = re.compile(r"\d\d?:\d\d")


def story_columns(settings: ReadSettings) -> set[str]:
    """The plain names by which a record or a table's header can be known."""
    return {*" ".join(USUAL_NAMES.values()).split(), *map(plain_name, settings.fields.values())} - {""}


class Layout:
    """Where each field is in records that have these keys."""

    def __init__(self, keys: Sequence[str], chosen: Collection[tuple[str, str]]) -> None:
        by_name = {plain_name(key): key for key in reversed(keys)}
        self.ninjs = not chosen and is_ninjs(by_name)
        self.keys = {
            field: [by_name[name] for name in names.split() if name in by_name]
            for field, names in USUAL_NAMES.items()
        }
        for field, name in chosen:
            self.keys[field] = [name if name in keys else by_name.get(plain_name(name), name)] if name else []
        self.paths = [key for field, _ in chosen for key in self.keys[field] if key not in keys]
        self.html = [key for key in self.keys["text"] if plain_name(key).endswith("html")]
        self.day, self.clock = by_name.get("date"), by_name.get("time")
        # Firstwire's own messages, and the rows of `segment`, come back whole.
        is_own = "v" in keys or ("transcript" in keys and "start" in keys)
        self.own = [key for key in _OWN_FIELDS if is_own and key in keys]
        self.keys["source"] = [key for key in self.keys["source"] if key not in self.own]

    def flattened(self, record: Record) -> Record:
        """The record with the values that dotted names, such as `fields.body`, lead to."""
        values = dict(record)
        for path in self.paths:
            value: Any = record
            for step in path.split("."):
                value = value.get(step) if isinstance(value, Mapping) else None
            values[path] = value
        return values

    def get(self, record: Record, field: str) -> Any:
        for key in self.keys[field]:
            value = record[key]
            if value or value == 0:
                return value
        return None

    def published(self, record: Record) -> Any:
        value = self.get(record, "published")
        if self.day and self.clock and value and value is record[self.day] and ":" not in str(value):
            clock = as_text(record[self.clock])
            return f"{value} {clock}" if _CLOCK.match(clock) else value
        return as_text(value) if type(value) in (dict, list) else value


_layout_of = lru_cache(maxsize=64)(Layout)  # most files and producers have one


class StoryMaker:
    """Makes the stories of one document."""

    def __init__(self, settings: ReadSettings) -> None:
        self.chosen = settings.fields
        self.dates = Dates(settings)
        self.unseen = {field for field, name in settings.fields.items() if name}
        self._choices = tuple(settings.fields.items())

    def story(self, record: Record) -> Story:
        if type(record) is not dict and not isinstance(record, Mapping):
            raise InputError('this is not a story. Give an object such as {"title": "...", "text": "..."}.')
        layout = _layout_of(tuple(record), self._choices)
        if layout.ninjs:
            return ninjs_story(record, self.dates)
        if self.chosen:
            record = layout.flattened(record)
            self.unseen = {field for field in self.unseen if record[layout.keys[field][0]] is None}
        get, keys = layout.get, layout.keys
        story = Story(
            id=as_text(get(record, "id")),
            title=as_text(get(record, "title")),
            text=as_text(text := get(record, "text")),
            published=self.dates.parse(layout.published(record)),
            source=as_text(get(record, "source")).strip() or None,
            url=as_text(get(record, "url")).strip() or None,
        )
        if layout.html and any(record[key] is text for key in layout.html):
            story.text = plain_text(story.text)
        if keys["embargo"]:
            story.embargo = self.dates.parse(get(record, "embargo") or None)
        if keys["withdrawn"]:
            status = as_text(get(record, "withdrawn")).strip().lower()
            story.withdrawn = status in ("true", "yes", "y", "1")
            with_status(story, "withheld" if record.get("withheld") in (True, "true") else status)
        if not (keys["title"] or keys["text"] or story.withdrawn):
            if "sentences" in record:
                raise InputError("this is a transcript. Cut it into stories with `firstwire segment`.")
            raise InputError(
                f"there is no headline or text among the fields ({listed(record)}). "
                "Call them `title` and `text`, or name them with --field title=NAME --field text=NAME."
            )
        return _with_own_fields(story, record, layout.own) if layout.own else story

    def label(self, record: Record) -> str | None:
        layout = _layout_of(tuple(record), self._choices)
        return event_label(as_text(layout.get(layout.flattened(record), "event"))) or None


def _with_own_fields(story: Story, record: Record, keys: list[str]) -> Story:
    given = {key: record[key] for key in keys if record[key] not in (None, "")}
    if given.get("v", 1) not in (1, "1"):
        raise InputError(f"the story has version {given['v']!r}, and this release reads version 1. Upgrade.")
    try:
        return msgspec.convert({**msgspec.structs.asdict(story), **given}, Story, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{str(error).replace('`$.', '`')}.") from error
