"""Decides what each arriving story is: new, a repeat, a revision, a kill, or not yet to be shown."""

from typing import Literal

import msgspec
from xxhash import xxh3_64_hexdigest

from firstwire.errors import InputError
from firstwire.intake.boilerplate import Boilerplate
from firstwire.intake.cleaning import clean
from firstwire.intake.clock import StreamClock, unix_seconds
from firstwire.intake.copies import Copies
from firstwire.intake.identity import Identities, Keys, Known, are_related, keys_of
from firstwire.intake.words import Words, words_of
from firstwire.messages.stories import Admitted, Revision, Story
from firstwire.settings import Settings
from firstwire.state import State

MAX_FIELD = 10_000  # characters in an id, source, link or headline


class Intake:
    """Numbers each story once. `now` is the wall clock, which matters only to embargoes."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._longest = settings.ingest, settings.read.max_story_characters
        self._admitted = self._early_kills = 0
        self._clock = StreamClock()
        self._identities = Identities(settings.ingest.window)
        self._copies = Copies(settings.ingest.copy_window)
        self._boilerplate = Boilerplate()
        self._embargoed: dict[int, tuple[float, Story]] = {}
        self._withdrawals: list[int] = []  # the next story carries them, so every reader meets them there

    @property
    def held(self) -> int:
        """How many stories wait for their embargo to end."""
        return len(self._embargoed)

    def take(self, story: Story, now: float) -> list[Admitted | Revision]:
        """What to publish for this story, if anything. An InputError leaves the state as it was."""
        try:
            story = clean(self._checked(story))
            keys = keys_of(story)
        except UnicodeEncodeError as error:
            raise InputError(f"story {story.id[:80]!r} is not valid Unicode: {error.reason}") from error
        if not story.withdrawn and (known := self._identities.repeated(keys)):
            self._identities.record(known, keys, None)
            return []
        waiting_as = self._embargo_key(story, keys)
        if story.embargo and not story.withdrawn and (end := unix_seconds(story.embargo)) > now:
            self._hold(waiting_as, end, story)
            return []
        self._embargoed.pop(waiting_as, None)
        return self._pass_on(story, keys, now)

    def release(self, now: float) -> list[Admitted | Revision]:
        """The stories whose embargo has ended, earliest first."""
        due = sorted(
            (end, order, key) for order, (key, (end, _)) in enumerate(self._embargoed.items()) if end <= now
        )
        stories = [self._embargoed.pop(key)[1] for _, _, key in due]
        return [message for story in stories for message in self._pass_on(story, keys_of(story), now)]

    def readmit(self, admitted: Admitted, now: float) -> Admitted:
        """Give a new place in the stream to a story that failed further on. Its revisions follow it there."""
        seq = self._admitted
        self._admitted += 1
        self._identities.renumber(admitted.seq, seq)
        withdrawals = admitted.withdrawals + self._withdrawals  # not cleared: some readers pass it over
        return msgspec.structs.replace(
            admitted, seq=seq, time=self._clock.time, arrived=now, withdrawals=withdrawals
        )

    def _checked(self, story: Story) -> Story:
        if len(story.text) > self._longest:
            raise InputError(
                f"story {story.id[:80]!r} has {len(story.text):,} characters; the limit is "
                f"{self._longest:,}. Split it, or raise read.max_story_characters."
            )
        for name in ("id", "title", "source", "url"):
            if len(getattr(story, name) or "") > MAX_FIELD:
                raise InputError(f"story {story.id[:80]!r}: its {name} is over {MAX_FIELD:,} characters.")
        if story.id:
            return story
        if not (story.url or story.title.strip() or story.text.strip()):
            raise InputError("a story needs an id, a link, a title or a text, and this one has none.")
        return msgspec.structs.replace(
            story, id=story.url or xxh3_64_hexdigest(f"{story.title}\n{story.text}".encode())
        )

    def _embargo_key(self, story: Story, keys: Keys) -> int:
        """A later version takes a waiting story's place, but another story with its id does not."""
        waiting = self._embargoed.get(keys.name)
        replaces = not waiting or keys.is_firm or story.withdrawn or are_related(waiting[1], story)
        return keys.name if replaces else keys.name ^ keys.digest

    def _hold(self, key: int, end: float, story: Story) -> None:
        if key not in self._embargoed and self.held >= self._settings.max_embargoed:
            raise InputError(
                f"story {story.id[:80]!r} is embargoed, and {self.held:,} others are waiting already. "
                "Send it again later, or raise ingest.max_embargoed."
            )
        self._embargoed[key] = end, story

    def _pass_on(self, story: Story, keys: Keys, now: float) -> list[Admitted | Revision]:
        words = words_of(story.title, story.text)
        known = self._identities.earlier_version(story, keys, words)
        if story.withdrawn:
            return self._withdraw(story, keys, known)
        if known is None:
            return [self._admit(story, keys, words, now)]
        if known.withdrawn or known.digest == keys.digest:
            self._identities.record(known, keys, None)
            return []
        self._identities.record(known, keys, words)
        if self._settings.boilerplate:
            story, _ = self._boilerplate.strip(story, words, learn=False)
        return [self._revision("revised", story, known)]

    def _admit(self, story: Story, keys: Keys, words: Words, now: float) -> Admitted:
        seq, digest = self._admitted, keys.digest
        self._admitted += 1
        self._identities.record(Known(seq, story.id, story.source, digest), keys, words)
        if self._settings.boilerplate:
            stripped, words = self._boilerplate.strip(story, words, learn=True)
            if stripped is not story:
                story, digest = stripped, keys_of(stripped).digest
        self._clock.read(story)
        copy_of, exact = self._copies.add(seq, words, digest)
        withdrawals, self._withdrawals = self._withdrawals, []
        return Admitted(
            seq=seq,
            story=story,
            time=self._clock.time,
            arrived=now,
            copy_of=copy_of,
            exact_copy=exact,
            withdrawals=withdrawals,
        )

    def _withdraw(self, story: Story, keys: Keys, known: Known | None) -> list[Admitted | Revision]:
        if known is None and story.withheld:
            return []
        if known is None:  # remembered, since the story itself may be held, or may come later
            self._early_kills += 1
            known = Known(-self._early_kills, story.id, story.source, keys.digest, withdrawn=True)
        was_shown, known.withdrawn = not known.withdrawn, True
        known.withheld = story.withheld and was_shown
        self._identities.record(known, keys, None)
        if not was_shown:
            return []
        self._withdrawals.append(known.seq)
        return [self._revision("withdrawn", story, known)]

    def _revision(self, kind: Literal["revised", "withdrawn"], story: Story, known: Known) -> Revision:
        """Users know a story by the id and source that it was admitted with."""
        story = msgspec.structs.replace(story, id=known.id, source=known.source)
        return Revision(seq=known.seq, kind=kind, story=story, after=self._admitted - 1)

    def state(self) -> State:
        return {
            "counts": (self._admitted, self._early_kills),
            "clock": self._clock,
            "identities": self._identities.state(),
            "copies": self._copies.state(),
            "boilerplate": self._boilerplate.state(),
            "embargoed": msgspec.json.encode(self._embargoed),
            "withdrawals": list(self._withdrawals),
        }

    def restore(self, state: State) -> None:
        self._admitted, self._early_kills = state["counts"]
        self._clock = msgspec.convert(msgspec.to_builtins(state["clock"]), StreamClock)
        self._identities.restore(state["identities"])
        self._copies.restore(state["copies"])
        self._boilerplate.restore(state["boilerplate"])
        self._embargoed = msgspec.json.decode(state["embargoed"], type=dict[int, tuple[float, Story]])
        self._withdrawals = list(state["withdrawals"])
