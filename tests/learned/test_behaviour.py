"""What users rely on from the learned methods."""

# ruff: noqa: E501

import random
from collections import Counter

import numpy as np
import pytest

import firstwire
from firstwire.evaluation.clusters import b_cubed
from firstwire.evaluation.protocol import event_numbers
from firstwire.learned.fitting.api import labelled_by
from firstwire.learned.fitting.examples import uniting_gain
from firstwire.learned.neighbours import meet
from firstwire.learned.tracker import LearnedTracker
from firstwire.messages.quality import Judgment
from firstwire.pipeline import vectorize
from firstwire.protocols import Sample
from firstwire.tracking.stream import TrackingStream
from invented import invented_wire, read_jsonl, write_jsonl

OTHER_LANGUAGES = {
    "de": [
        ("Fähre vor Averlund gesunken", "Die Fähre ist in der Nacht im Sturm vor der Insel Averlund gesunken, und die Retter suchen nach den Passagieren."),
        ("Zentralbank senkt den Leitzins", "Die Zentralbank hat in der Sitzung den Leitzins gesenkt, weil die Teuerung nach dem Winter nachlässt."),
        ("Streik bei Dunmarow Stahl", "Die Arbeiter bei Dunmarow Stahl sind in den Streik getreten und fordern von der Leitung höhere Löhne."),
        ("Retter bergen Passagiere der Fähre", "Vor der Insel Averlund haben die Retter nach dem Sturm zwölf Passagiere der gesunkenen Fähre geborgen."),
    ],
    "zh": [
        ("渡轮在青屿港外沉没", "一艘渡轮昨夜在青屿港外遇到风暴沉没，救援人员正在搜寻失踪乘客。"),
        ("中央银行下调利率", "中央银行今天宣布下调基准利率，原因是通货膨胀明显放缓。"),
        ("钢铁厂工人开始罢工", "北山钢铁厂的工人今天开始罢工，要求管理层提高工资。"),
        ("青屿港沉没渡轮十二名乘客获救", "救援人员在青屿港外救起沉没渡轮上的十二名乘客，风暴仍在持续。"),
    ],
}  # fmt: skip


@pytest.mark.parametrize("profile", ["accurate", "fast"])
@pytest.mark.parametrize("language", OTHER_LANGUAGES)
def test_other_languages_group_by_their_own_words(profile, language):
    stories = [{"title": title, "text": text} for title, text in OTHER_LANGUAGES[language]]
    assert [detection.event for detection in firstwire.detect(stories, profile)] == [1, 2, 3, 1]


def test_a_story_that_shows_two_events_to_be_one_merges_them():
    fire = (
        "Flames gutted the Halvorsen timber warehouse on Quay Road, and forty firefighters fought the blaze."
    )
    arrest = "Detectives charged Milo Tarrasque, a former watchman, with arson after tracing petrol cans to his van."
    texts = [fire, arrest, f"{arrest} {fire} Prosecutors spoke at noon."]
    stories = [story for story in invented_wire(40) if " fire: " not in story["title"]] + [
        {"id": f"x{n}", "text": text, "published": "2031-03-01T12:00Z"} for n, text in enumerate(texts)
    ]
    *_, first, second, both = firstwire.detect(stories, "fast")
    assert first.event != second.event
    assert (both.event, both.merged) == (first.event, second.event)


@pytest.mark.parametrize("profile", ["accurate", "fast"])
def test_events_of_one_kind_stay_apart_when_only_their_names_differ(profile):
    wire = invented_wire(300, seed=3)
    found = [detection.event for detection in firstwire.detect(wire, profile)]
    assert b_cubed(event_numbers(story["event"] for story in wire), found).precision > 0.9


@pytest.mark.parametrize("profile", ["accurate", "fast"])
def test_stories_with_no_words_are_not_linked(profile):
    empty = [
        {"id": id, "text": text, "published": "2031-03-02T12:00Z"}
        for id, text in (("a", ""), ("b", "..."), ("c", ""))
    ]
    links = firstwire.link(invented_wire(20) + empty, [{"a": "a", "b": "b"}, {"a": "a", "b": "c"}], profile)
    assert [(link.linked, round(link.score, 6)) for link in links] == [(False, 0)] * 2


def test_a_tracker_lets_go_of_a_chain_of_stories_that_wanders_off():
    draw = random.Random(0)
    names = ["".join(draw.choices("bdgklmnprstv", k=7)).title() for _ in range(160)]
    chain = [
        {"id": str(n), "text": "Officials met with " + " and ".join(names[n : n + 12])}
        for n in range(0, 148, 2)
    ]
    matched = [int(match.id) for match in firstwire.track(chain, [{"tracker": "t", "id": "0"}], "fast")]
    assert 2 in matched and max(matched) < 74


def test_a_rejected_story_keeps_its_like_away():
    wire, settings = invented_wire(60, seed=2), firstwire.Settings.of("fast")
    wanted, unwanted = (label for label, _ in Counter(story["event"] for story in wire).most_common(2))
    for story in wire:
        story["text"] += " Inspector Odalys Brennick of the Corvane Bureau spoke at Tessick Hall." * (
            story["event"] in (wanted, unwanted)
        )
        del story["source"]
    stories = list(vectorize(wire, settings.changed({"ingest.boilerplate": False}), ["views"]))
    yes, no = (
        [story for story in stories if wire[story.seq]["event"] == label] for label in (wanted, unwanted)
    )

    def matches(samples):
        stream = TrackingStream(settings)
        stream.teach("t", samples)
        return {story.seq for story in stories if (score := stream.read(story).get("t")) and score.accepted}

    before, after = matches([Sample(yes[0])]), matches([Sample(yes[0]), Sample(no[0], "no")])
    assert before & {story.seq for story in no}
    assert after & {story.seq for story in yes + no} == {story.seq for story in yes}


def test_training_learns_a_newsrooms_own_idea_of_an_event(cli, tmp_path):
    def by_kind(seed):  # to this newsroom all ferry stories are one event
        return [story | {"event": story["title"].split()[1]} for story in invented_wire(300, seed)]

    done = cli(
        "train",
        write_jsonl(tmp_path / "own.jsonl", by_kind(1)),
        "--profile",
        "fast",
        "-o",
        tmp_path / "own.model",
    )
    assert done.returncode == 0, done.stderr
    unseen = write_jsonl(tmp_path / "unseen.jsonl", by_kind(2))

    def events(*options):
        return len(
            {row["event"] for row in read_jsonl(cli("detect", unseen, "--profile", "fast", *options).stdout)}
        )

    assert events("--set", f"learned.model={tmp_path / 'own.model'}") < 0.8 * events()
    assert (
        "--profile fast" in cli("detect", unseen, "--set", f"learned.model={tmp_path / 'own.model'}").stderr
    )


def test_training_refuses_too_few_labels(cli, tmp_path):
    few = write_jsonl(tmp_path / "few.jsonl", invented_wire(12))
    done = cli("train", few, "--profile", "fast", "-o", tmp_path / "own.model")
    assert done.returncode == 1 and "needs 20" in done.stderr and not (tmp_path / "own.model").exists()


def test_judgments_become_labels():
    judgments = [
        Judgment(id="a", task="track", tracker="t", truth=True),
        Judgment(id="b", task="track", tracker="t", truth=True),
        Judgment(id="c", task="link", other="b", truth=True),
        Judgment(id="d", task="track", tracker="t", truth=True),
        Judgment(id="d", task="track", tracker="t", truth=False),
        Judgment(id="e", truth=False),
    ]
    a, b, c, d, e, f = (
        label for _, label in labelled_by([firstwire.Story(id=id) for id in "abcdef"], judgments)
    )
    assert a == b == c != d and None not in (a, d) and e is f is None


def test_both_profiles_run_the_same_compiled_kernels():
    """Numba can confuse two cached versions of a kernel that differ only in a record's layout."""
    for profile in ("fast", "accurate"):
        assert len(list(firstwire.detect(invented_wire(3), profile))) == 3
    assert len(meet.signatures) == 1


def test_uniting_groups_is_judged_by_its_effect_on_b_cubed():
    draw = np.random.default_rng(0)
    for _ in range(20):
        events, clusters = draw.integers(0, 4, 30), draw.integers(0, 3, 30)
        before, after = (b_cubed(events, each) for each in (clusters, clusters.clip(1)))
        a, b = (Counter(events[clusters == each].tolist()) for each in (0, 1))
        change = after.precision + after.recall - before.precision - before.recall
        assert uniting_gain(a, b, np.bincount(events)) == pytest.approx(30 * change)


def test_a_tracker_that_looks_back_passes_over_a_story_with_no_words():
    settings, wire = firstwire.Settings.of("fast"), invented_wire(20)
    stories = list(vectorize([*wire, {"id": "empty", "text": "..."}], settings, ["views"]))
    tracker = LearnedTracker(settings)
    for story in stories:
        tracker.read(story)
    tracker.teach("desk", [Sample(stories[0], "yes")])
    sample, empty = tracker.look_back("desk", [stories[0], stories[-1]])
    assert sample.value > 0.9 and empty.value < 1e-6
