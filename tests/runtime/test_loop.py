"""The loop's guarantees, with the real services in this process."""

import random
import time
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from firstwire.detection.api import detect
from firstwire.detection.online import DetectionStream
from firstwire.errors import SettingsError, UnavailableError
from firstwire.intake.admission import Intake
from firstwire.messages.linking import LinkRequest
from firstwire.messages.stories import Story
from firstwire.messages.tracking import SampleStory, TrackerRequest
from firstwire.messages.transcripts import TranscriptPiece
from firstwire.pipeline import Annotator
from firstwire_services.runtime import checkpoint, dead_letters, inbox, loop, worker
from firstwire_services.runtime.catalogue import PIPELINE
from firstwire_services.runtime.follow import messages
from firstwire_services.runtime.log import Interrupted, Record, open_log
from firstwire_services.runtime.progress import report, unread
from firstwire_services.runtime.system import running
from invented import invented_wire

STORIES = msgspec.convert(invented_wire(120), list[Story])


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setattr(worker, "LOOK_SECONDS", 0.02)
    monkeypatch.setattr(worker, "RETRY_SECONDS", 0.02)
    monkeypatch.setattr(loop, "IDLE_SECONDS", 0.1)
    monkeypatch.setattr(inbox, "GRACE_SECONDS", 0.2)


def run(settings, published=(), services=PIPELINE):
    with running(settings, services=services) as system:
        system.log.publish(published)
        assert system.settle(120)


def read(settings, topic):
    with open_log(settings) as log:
        return list(messages(log, topic))


def rows(detections):
    return [each.row(explain=True) for each in detections]


def expected(stories):
    return rows(detect(stories, "classic", explain=True))


def break_on(monkeypatch, owner, method, ids, after=False):
    real = getattr(owner, method)

    def broken(self, story):
        result = real(self, story) if after or story.story.id not in ids else None
        if story.story.id in ids:
            raise ZeroDivisionError("a bug")
        return result

    monkeypatch.setattr(owner, method, broken)


@pytest.mark.parametrize(("partitions", "batch_seconds"), [(1, 0), (3, 0.002), (4, 10)])
def test_partitions_batches_and_restarts_change_nothing(embedded, monkeypatch, partitions, batch_seconds):
    monkeypatch.setattr(loop, "BATCH_SECONDS", batch_seconds)
    settings = embedded.changed({"log.partitions": partitions})
    run(settings, STORIES[:50])
    run(settings, STORIES)
    assert rows(read(settings, "detections")) == expected(STORIES)


@pytest.mark.parametrize("seed", range(3))
def test_failures_before_and_after_any_commit_change_nothing(embedded, monkeypatch, seed):
    rng, real = random.Random(seed), checkpoint.Checkpoint.commit

    def unreliable(self, *arguments):
        if rng.random() < 0.05:
            raise Interrupted("before")
        real(self, *arguments)
        if rng.random() < 0.05:
            raise Interrupted("after")

    monkeypatch.setattr(checkpoint.Checkpoint, "commit", unreliable)
    monkeypatch.setattr(checkpoint, "COMMITS_BETWEEN_TRIMS", 7)
    monkeypatch.setattr(loop, "BATCH_SECONDS", 0)
    run(embedded, STORIES)
    assert rows(read(embedded, "detections")) == expected(STORIES)


def test_bad_messages_become_dead_letters_and_the_stream_goes_on(settings):
    junk = [b"{", b"\xff\xfe", b"[]", b'{"v": 2, "title": "x"}', b"[" * 100_000, b'"' + b"x" * (5 << 20), b""]
    with open_log(settings) as log:
        log.publish(STORIES[:10])
        log.append([Record("wire", 0, None, value) for value in junk * 2])
        log.append([Record("vectors", 1, None, b"{}"), Record("stories", 2, "x", b"{}")])
        log.append([Record("event-requests", 0, None, b'{"action": "merge"}')])
    run(settings, STORIES[10:30])
    assert rows(read(settings, "detections")) == expected(STORIES[:30])
    letters = read(settings, "dead-letters")
    assert sorted(each.service for each in letters) == ["entities", *["ingest"] * 14, "novelty", "novelty"]
    assert all(each.error for each in letters)
    assert ["over the limit" in each.error for each in letters if each.truncated] == [True, True]


def test_a_story_that_fails_upstream_stalls_nothing_and_is_judged_on_replay(settings, monkeypatch):
    with monkeypatch.context() as patch:
        break_on(patch, Annotator, "annotate", {STORIES[5].id})
        run(settings, STORIES[:20])
    assert [each.id for each in read(settings, "detections")] == [s.id for s in STORIES[:5] + STORIES[6:20]]
    with open_log(settings) as log:
        [letter] = dead_letters.waiting(log)
        assert "ZeroDivisionError: a bug (test_loop.py" in letter.error
        dead_letters.replay(log, [letter])
        assert dead_letters.waiting(log) == []
    run(settings)
    assert [each.id for each in read(settings, "detections")][18:] == [STORIES[19].id, STORIES[5].id]


def test_a_failure_halfway_leaves_no_trace_and_only_its_service_gets_the_replay(embedded, monkeypatch):
    services, bad = (*PIPELINE, "trackers"), STORIES[7]
    tracker = TrackerRequest(tracker="t", samples=[SampleStory(title=bad.title, text=bad.text)])
    with monkeypatch.context() as patch:
        break_on(patch, DetectionStream, "detect", {bad.id}, after=True)
        run(embedded, [tracker, *STORIES[:40]], services)
    without = expected(STORIES[:7] + STORIES[8:40])
    assert [(d.id, d.event, d.nearest) for d in read(embedded, "detections")] == [
        (row["id"], row["event"], row["nearest"]) for row in without
    ]
    with open_log(embedded) as log:
        dead_letters.replay(log, dead_letters.waiting(log))
    run(embedded, services=services)
    assert read(embedded, "detections")[-1].id == bad.id
    assert [each.id for each in read(embedded, "matches")].count(bad.id) == 1


def test_the_sender_of_a_malformed_request_gets_an_answer(embedded):
    with open_log(embedded) as log:
        log.append([Record("tracker-requests", 0, None, b'{"tracker": "t", "action": "follow"}')])
    run(embedded, services=["trackers"])
    assert ["follow" in each.error for each in read(embedded, "tracker-status")] == [True]


def test_a_corrected_letter_can_be_replayed(embedded):
    with open_log(embedded) as log:
        log.append([Record("wire", 0, None, b'{"id": "a", "title": "Ferry sinks"')])
        run(embedded)
        [letter] = dead_letters.waiting(log)
        dead_letters.replay(log, [msgspec.structs.replace(letter, value=letter.value + "}")])
    run(embedded)
    assert [each.id for each in read(embedded, "detections")] == ["a"]


def test_a_bad_release_cannot_divert_the_stream_even_by_restarting(embedded, monkeypatch):
    with monkeypatch.context() as patch:
        break_on(patch, DetectionStream, "detect", {story.id for story in STORIES})
        for _ in range(2):
            with pytest.raises(UnavailableError, match="10 messages in a row"):
                run(embedded, STORIES[:40])
    assert len(read(embedded, "dead-letters")) == 10
    run(embedded)
    assert len(read(embedded, "detections")) == 30


def test_another_profile_is_refused_but_a_threshold_may_change_after_a_kill(embedded, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint.Checkpoint, "journal_bytes", property(lambda _: 0, lambda *_: None), False)
        run(embedded, STORIES[:60])  # leaves a journal, as a kill does
    for services in (["novelty"], ["links"]):
        with pytest.raises(SettingsError, match=r"learned\.neural = False.*--desk"):
            run(embedded.changed({"learned.neural": True}), services=services)
    run(embedded.changed({"incr.clustering_threshold": 2.0}), STORIES[60:])
    events = [each.event for each in read(embedded, "detections")]
    # Had the journal been repeated under the new threshold, each early story would have used up an id.
    assert events[60:] == list(range(max(events[:60]) + 1, max(events[:60]) + 61))


def test_a_request_waits_for_its_stories_but_not_for_ever(settings):
    a, b = STORIES[3].id, STORIES[110].id
    with open_log(settings) as log:
        log.publish([*STORIES, LinkRequest(a=a, b=b), *[LinkRequest(a=a, b="nowhere")] * 50])
    with running(settings, services=["links"]) as system:
        time.sleep(1)  # well past the grace, with the pipeline stopped
        run(settings)
        assert system.settle(60)
    answers = [each for each in read(settings, "links") if each.requested]
    assert [bool(each.error) for each in answers] == [False] + [True] * 50


def test_an_embargo_ends_and_a_transcript_is_cut_with_no_further_input(embedded):
    held = msgspec.structs.replace(STORIES[0], embargo=datetime.now(UTC) + timedelta(seconds=2))
    with running(embedded.changed({"segment.idle_seconds": 0.5}), services=PIPELINE) as system:
        system.log.publish([held, STORIES[1], TranscriptPiece(transcript="radio", text=STORIES[2].text)])
        deadline = time.monotonic() + 60
        while len(admitted := list(messages(system.log, "stories"))) < 3 and time.monotonic() < deadline:
            time.sleep(0.1)
    assert admitted[0].story.id == STORIES[1].id
    assert [each.arrived >= held.embargo.timestamp() for each in admitted if each.story.id == held.id] == [
        True
    ]
    assert [each.story.transcript for each in admitted].count("radio") == 1


def test_settling_waits_for_a_transcripts_stories(embedded, monkeypatch):
    take = Intake.take
    monkeypatch.setattr(Intake, "take", lambda *given: time.sleep(0.3) or take(*given))
    text = " ".join(f">>> {story.text}" for story in STORIES[:5])
    with running(embedded, services=PIPELINE) as system:
        system.log.publish([TranscriptPiece(transcript="radio", text=text, last=True)])
        assert system.settle(60)
        assert len(list(messages(system.log, "detections"))) == len(list(messages(system.log, "wire"))) >= 5


def test_retention_spares_what_is_unread_and_recovery_needs_no_history(embedded):
    run(embedded, STORIES[:40])
    run(embedded, STORIES[40:80], PIPELINE[:-1])
    with open_log(embedded.changed({"log.retention": 1e-6})) as log:
        log.expire(unread(log))
        assert {each.service: each.lag for each in report(log)}["novelty"] == 40
    assert [len(read(embedded, topic)) for topic in ("wire", "stories", "vectors")] == [0, 0, 40]
    run(embedded, STORIES[80:])
    assert rows(read(embedded, "detections")) == expected(STORIES)[40:]
    run(embedded, [LinkRequest(a=STORIES[41].id, b=STORIES[119].id)], ["links"])  # it starts mid-stream
    assert [each.error for each in read(embedded, "links") if each.requested] == [None]
