"""What holds for detection in every profile, through the Python call and the command."""

from itertools import islice

import pytest

import firstwire
from firstwire.detection.online import DetectionStream
from firstwire.errors import InputError
from firstwire.evaluation.clusters import b_cubed
from firstwire.evaluation.protocol import event_numbers
from firstwire.messages.events import EventRequest
from firstwire.pipeline import vectorize
from invented import invented_wire, read_jsonl, write_jsonl

WIRE = invented_wire(120)
PROFILES = ["accurate", "fast", "classic"]


def rows(stories, profile, **options):
    return [detection.row() for detection in firstwire.detect(stories, profile, **options)]


@pytest.mark.parametrize("profile", PROFILES)
def test_events_are_found_without_looking_ahead(profile):
    whole = rows(WIRE, profile)
    assert b_cubed(event_numbers(story["event"] for story in WIRE), [row["event"] for row in whole]).f1 > 0.8
    assert rows(iter(WIRE[:50]), profile) == whole[:50]  # an iterator also takes the path without threads


def test_a_live_stream_is_answered_story_by_story():
    def live():
        yield WIRE[0]
        pytest.fail("asked for a second story before answering the first")

    assert next(firstwire.detect(live())).first


def test_the_command_agrees_with_the_call_and_explains(cli, tmp_path):
    done = cli("detect", write_jsonl(tmp_path / "wire.jsonl", WIRE), "--profile", "fast", "--explain")
    printed, called = read_jsonl(done.stdout), rows(WIRE, "fast")
    fields = ("id", "event", "novelty", "first", "nearest")
    assert [[row[name] for name in fields] for row in printed] == [
        [row[name] for name in fields] for row in called
    ]
    follow_up = min(printed, key=lambda row: row["novelty"])
    assert follow_up["title"].split()[0] in follow_up["shared_entities"]
    assert printed[0]["nearest"] is None and printed[0]["new_terms"] and not printed[0]["shared_terms"]


@pytest.mark.parametrize(
    ("arguments", "content", "named"),
    [
        (["absent.jsonl"], None, "absent.jsonl"),
        ([], '{"title": "a"}\n{"title": \n{"title": "b"}\n', "line 2"),
        (["--detector", "nope"], '{"title": "a"}', "incr, learned"),
        (["--tagger", "nope"], '{"title": "a"}', "capitals, spacy"),
        (["--set", "detect.windo=3"], '{"title": "a"}', "detect.window"),
        (["--set", "learned.model=absent.model"], '{"title": "a"}', "absent.model"),
        (
            ["--profile", "accurate", "--set", "learned.encoder_folder=absent"],
            '{"title": "a"}',
            "--profile fast",
        ),
    ],
)
def test_mistakes_get_a_short_message(cli, arguments, content, named):
    done = cli("detect", "--profile", "fast", *arguments, *["-"] * bool(content), stdin=content)
    assert done.returncode == 1 and not done.stdout
    assert named in done.stderr and "Traceback" not in done.stderr


def test_a_reprint_joins_the_original():
    reprint = WIRE[5] | {"id": "reprint", "source": "elsewhere", "published": WIRE[-1]["published"]}
    *earlier, last = rows([*WIRE, reprint], "fast")
    assert (last["copy_of"], last["event"], last["first"]) == (WIRE[5]["id"], earlier[5]["event"], False)


def test_sensitivity_moves_the_trade_off():
    def firsts(sensitivity):
        return sum(
            row["first"] for row in rows(WIRE, firstwire.Settings.of("fast", {"sensitivity": sensitivity}))
        )

    assert firsts(0.05) < firsts(0.5) < firsts(0.999)


def test_an_editors_merge_and_move_last():
    settings = firstwire.Settings.of("fast")
    stream = DetectionStream(settings)
    stories = vectorize(WIRE, settings, stream.needs)
    seen = [stream.detect(next(stories)) for _ in range(60)]
    old, new = seen[-1].event, seen[0].event
    stream.change(EventRequest(action="merge", event=old, into=new))
    assert stream.change(EventRequest(action="move", seq=3, into=old)).into == new
    assert stream.change(EventRequest(action="move", seq=3)).into > max(each.event for each in seen)
    with pytest.raises(InputError, match="already one"):
        stream.change(EventRequest(action="merge", event=old, into=new))
    later = {stream.detect(story).event for story in stories}
    assert new in later and old not in later


def test_commands_load_only_what_they_need(cli):
    done = cli(
        "detect", "--profile", "fast", "-", stdin='{"title": "a"}', env={"PYTHONPROFILEIMPORTTIME": "1"}
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numba" in loaded and not loaded & {"spacy", "onnxruntime", "sklearn", "kafka", "fastapi", "lxml"}


def test_a_story_with_no_words_is_no_news():
    assert [
        row["first"]
        for row in rows([{"id": "a", "title": "!!!"}, {"id": "b", "title": "Ferry sinks"}], "fast")
    ] == [False, True]


def test_a_file_name_is_not_taken_for_stories():
    with pytest.raises(InputError, match=r"firstwire\.read"):
        rows("stories.jsonl", "fast")


def test_a_list_is_answered_up_to_its_first_bad_story_and_a_live_stream_is_not_read_ahead():
    stories, answered = invented_wire(200, 3), []
    with pytest.raises(InputError, match="story 151"):
        answered.extend(firstwire.detect([*stories[:150], {"body count": 1}, *stories[150:]], "fast"))
    live = iter(stories)
    assert [each.row() for each in answered] == [
        each.row() for each in islice(firstwire.detect(live, "fast"), 150)
    ]
    assert next(live) is stories[150]
