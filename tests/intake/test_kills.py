"""What trackers and links do with a story once it has been withdrawn."""

import pytest

from firstwire import Settings, Story
from firstwire.messages.stories import Revision
from firstwire.messages.tracking import SampleStory, TrackerRequest
from firstwire.pipeline import Annotator, take_in, vectorize
from firstwire.readers.api import story_from
from firstwire.state import pack, unpack
from firstwire_services.links import Links
from firstwire_services.runtime import follow, system
from firstwire_services.runtime.service import Shard
from firstwire_services.trackers import Trackers
from invented import invented_wire

CLASSIC = Settings.of("classic")
ROWS = invented_wire(160)
STORIES = list(map(story_from, ROWS))
SAMPLE, KILLED, KEPT, NOW, *_ = (seq for seq, row in enumerate(ROWS) if row["event"] == "event-8")
KILL = Story(id=STORIES[KILLED].id, source=STORIES[KILLED].source, withdrawn=True)
WIRE = [*STORIES[:NOW], KILL, *STORIES[NOW:]]
ADD = TrackerRequest(tracker="t", samples=[SampleStory(seq=SAMPLE)])


def play(kind, messages):
    """The service is restarted after each of the stories about the kill."""
    service, outputs = kind(CLASSIC, Shard()), []
    for message in messages:
        outputs += service.process(message, 0)
        if getattr(message, "seq", None) in (KILLED, NOW - 1, NOW):
            saved, service = pack(service.state()), kind(CLASSIC, Shard())
            service.restore(unpack(saved))
    return outputs


def test_no_later_story_is_linked_to_it():
    usual, found = (play(Links, vectorize(wire, CLASSIC, ["words"])) for wire in (STORIES, WIRE))
    pairs = [(link.a_seq, link.b_seq) for link in found]
    assert pairs == [(link.a_seq, link.b_seq) for link in usual if link.a_seq != KILLED or link.b_seq < NOW]
    assert (KILLED, KEPT) in pairs and len(found) < len(usual)


@pytest.mark.parametrize("told_by", ["revisions", "the next story"])
def test_a_new_tracker_is_not_shown_it(told_by):
    vectors = list(vectorize(WIRE, CLASSIC, ["words"]))
    (kill,) = (each for each in take_in(WIRE, CLASSIC) if isinstance(each, Revision))
    assert kill.after == NOW - 1
    *matches, _ = play(Trackers, [*vectors[:NOW], kill if told_by == "revisions" else vectors[NOW], ADD])
    assert {KILLED, KEPT} & {match.seq for match in matches} == {KEPT}


def test_a_kill_takes_effect_on_a_quiet_desk(tmp_path):
    services = ["ingest", "entities", "vectorizer", "trackers"]
    with system.running(CLASSIC.changed({"data": str(tmp_path)}), port=0, services=services) as running:
        for messages in (WIRE[: NOW + 1], [ADD]):
            running.log.publish(messages)
            assert running.settle(60)
        assert {KILLED, KEPT} & {match.seq for match in follow.messages(running.log, "matches")} == {KEPT}


@pytest.mark.parametrize("lost", [[NOW], [NOW - 1, NOW]], ids=["the next", "the last and the next"])
def test_a_kill_outlives_stories_that_fail_on_the_way(tmp_path, monkeypatch, lost):
    annotate = Annotator.annotate
    monkeypatch.setattr(
        Annotator, "annotate", lambda *both: 1 / 0 if both[1].seq in lost else annotate(*both)
    )
    follow_up = Story(id="follow-up", title=STORIES[KILLED].title, text=STORIES[KEPT].text)
    services = ["ingest", "entities", "vectorizer", "trackers", "links"]
    with system.running(CLASSIC.changed({"data": str(tmp_path)}), port=0, services=services) as running:
        for messages in (WIRE[: NOW + 2], [ADD], [follow_up]):
            running.log.publish(messages)
            assert running.settle(60)
        letters, matches, links = (
            list(follow.messages(running.log, topic)) for topic in ("dead-letters", "matches", "links")
        )
    assert len(letters) == len(lost)
    assert {KILLED, KEPT} & {match.seq for match in matches} == {KEPT}
    assert {KILLED, KEPT} & {link.a_seq for link in links if link.b == follow_up.id} == {KEPT}
    assert (KILLED, KEPT) in {(link.a_seq, link.b_seq) for link in links}
