import itertools
import json
import shutil

import lxml.html
import pytest
from pytest import approx

import firstwire
from firstwire.errors import InputError, SettingsError
from firstwire.evaluation import charts, protocol
from firstwire.evaluation.clusters import b_cubed
from firstwire.evaluation.cost import detection_cost
from firstwire.evaluation.trials import Trials
from firstwire.messages.quality import Judgment
from invented import invented_wire, read_jsonl, write_jsonl

HOSTILE = "<script>document.title='taken'</script>"


@pytest.fixture(scope="module")
def wire():
    stories = invented_wire(150, seed=2)
    for story in stories[::8]:  # an event that is large, and hard, and whose name is markup
        story["event"] = HOSTILE
    for story in stories[5::31]:
        story["event"] = None
    return stories


@pytest.fixture(scope="module")
def evaluation(wire):
    return firstwire.evaluate(wire, "classic", against="fast")


def broadcasts():
    shows = []
    for seed in range(3):
        stories = {story["event"]: story["text"].split(". ") for story in invented_wire(30, seed)}
        starts = [sum(map(len, list(stories.values())[:n])) for n in range(len(stories))]
        shows.append(
            {"sentences": [f"{line}." for story in stories.values() for line in story], "boundaries": starts}
        )
    return shows


@pytest.mark.parametrize("profile", ["classic", "fast"])
def test_figures_are_those_of_each_task_run_alone_without_labels(wire, evaluation, profile):
    events = protocol.event_numbers(story["event"] for story in wire)
    stories = [{name: value for name, value in story.items() if name != "event"} for story in wire]
    ids = [story["id"] for story in stories]
    rows = {row["task"]: row for row in evaluation.rows() if row["system"] == profile}

    def agrees(task, trials):
        return (rows[task]["cost"], rows[task]["min_cost"]) == approx(detection_cost(trials)[:2])

    novelty, first, given = zip(
        *((d.novelty, d.first, d.event) for d in firstwire.detect(stories, profile)), strict=True
    )
    assert agrees("detect", protocol.first_story_trials(events, novelty, first))
    assert rows["detect"]["b3_f1"] == approx(b_cubed(events, given).f1)
    clusters = [story.event for story in firstwire.cluster(stories, profile)]
    assert rows["cluster"]["b3_f1"] == approx(b_cubed(events, clusters).f1)

    trackers = protocol.tracked_events(events)
    samples = [{"tracker": str(n), "id": ids[at]} for n, each in enumerate(trackers) for at in each.samples]
    matches = firstwire.track(stories, samples, profile, everything=True)
    answers = zip(*((int(m.tracker), m.seq, m.score, m.match) for m in matches), strict=True)
    assert agrees("track", protocol.tracking_trials(events, trackers, *answers))

    pairs = protocol.link_pairs(events)
    links = firstwire.link(stories, [(ids[a], ids[b]) for a, b in pairs], profile)
    assert agrees(
        "link", protocol.link_trials(events, pairs, *zip(*((x.score, x.linked) for x in links), strict=True))
    )


@pytest.mark.parametrize("profile", ["classic", "fast"])
def test_passes_equal_runs_on_the_shortened_streams(profile):
    stories = invented_wire(40, seed=5)
    for copied in (0, 0, 9):  # when the original is skipped, its copy is the first story
        stories.insert(copied + 1, stories[copied] | {"id": f"copy {len(stories)}", "source": "reprint"})
    events, passes = protocol.event_numbers(story["event"] for story in stories), []
    for kept in protocol.skip_passes(events):
        detections = list(firstwire.detect([stories[at] for at in kept], profile))
        novelty, first = [each.novelty for each in detections], [each.first for each in detections]
        passes.append(protocol.first_story_trials(events[kept], novelty, first))
    figures = firstwire.evaluate(stories, profile, tasks=["detect"])["detect-passes"]
    expected = detection_cost(Trials.joined(passes))
    assert (figures["cost"], figures["min_cost"], figures["passes"]) == approx((*expected[:2], len(passes)))


def test_a_system_differs_from_a_broken_one_and_not_from_itself(wire):
    settings = firstwire.Settings.of("classic")
    same = firstwire.evaluate(wire, settings, settings, tasks=["link"])["link"]
    assert (same["t_test_p"], same["mcnemar_p"]) == (1, 1)
    broken = firstwire.evaluate(wire, settings, settings.changed({"incr.novelty_threshold": 1}), ["detect"])
    assert list(broken.systems) == ["incr.novelty_threshold=0.16", "incr.novelty_threshold=1.0"]
    assert max(broken["detect"]["t_test_p"], broken["detect"]["mcnemar_p"]) < 0.001


def test_the_command_prints_every_task_and_writes_the_report(cli, wire, evaluation, tmp_path):
    corpus, report = write_jsonl(tmp_path / "wire.jsonl", wire), tmp_path / "report.html"
    done = cli("evaluate", corpus, "--profile", "classic", "--against", "fast", "--report", report)
    assert read_jsonl(done.stdout) == json.loads(json.dumps(evaluation.rows()))
    curve = [f"track-{count}" for count in (1, 2, 4, 8, 16)]
    assert list(evaluation) == ["detect", "detect-passes", "cluster", "track", *curve, "link"]
    assert f"{evaluation['link']['cost']:.4f}" in report.read_text("utf-8")


def test_broadcasts_are_known_by_their_fields(cli, tmp_path):
    corpus, report = write_jsonl(tmp_path / "shows.jsonl", broadcasts()), tmp_path / "report.html"
    rows = read_jsonl(cli("evaluate", corpus, "--against", "classic", "--report", report).stdout)
    assert [(row["task"], row["system"]) for row in rows] == [("segment", "accurate"), ("segment", "classic")]
    assert all(0 <= row["pk"] <= row["window_diff"] < 1 and row["t_test_p"] for row in rows)
    assert "WindowDiff" in report.read_text("utf-8")


def test_labels_that_look_alike_are_one_event(tmp_path):
    labels = ["Café fire", " Café\xa0fire ", "Cafe\u0301  fire"]
    rows = [story | {"event": label} for story, label in zip(invented_wire(3), labels, strict=True)]
    for corpus in (rows, write_jsonl(tmp_path / "corpus.jsonl", rows)):
        assert firstwire.evaluate(corpus, "classic", tasks=["detect"]).stream.labels == ["Café fire"] * 3
    assert {Judgment(id="a", event=label).event for label in labels} == {"Café fire"}


@pytest.mark.parametrize("debris", ["", "\0", "\r\n" * 3])
def test_a_transcript_that_marks_its_stories_is_cut_without_error(debris):
    lines = [f"{story['text'].upper()}" for story in invented_wire(1) + invented_wire(1, 1)]
    show = {"sentences": [f">>> {lines[0]}{debris}", f">>> {lines[1]}"], "boundaries": [0, 1]}
    assert firstwire.evaluate([show])["segment"]["pk"] == 0


@pytest.mark.parametrize(
    ("rows", "tasks", "error", "cause"),
    [
        ([{"title": "Ferry sinks"}], [], InputError, "nothing is labelled"),
        ([], [], InputError, "nothing is labelled"),
        ([{"title": "Ferry sinks", "event": 1}], ["segment"], InputError, "and not segment"),
        ([{"title": "Ferry sinks", "event": 1}], ["sort"], SettingsError, "no task named 'sort'"),
        ([{"sentences": ["One.", "Two."], "boundaries": [0, 2]}], [], InputError, "row 1: .*from 0 to 1"),
    ],
)
def test_an_unusable_corpus_is_refused_with_the_cause(rows, tasks, error, cause):
    with pytest.raises(error, match=cause):
        firstwire.evaluate(rows, "classic", tasks=tasks)


@pytest.mark.parametrize("labels", ["a", "ab", "aa", "aaaaaa"])
def test_a_corpus_with_trials_of_one_kind_has_no_cost(labels):
    rows = [story | {"event": label} for story, label in zip(invented_wire(6), labels, strict=False)]
    evaluation = firstwire.evaluate(rows, "classic", "classic")
    assert all(evaluation[task]["cost"] is None for task in {"track", "link"} & set(evaluation))
    assert (evaluation["detect"]["cost"] is None) == (len(set(labels)) == len(labels))
    assert ">nan<" not in evaluation.html()


def test_a_failed_run_keeps_the_earlier_report(cli, tmp_path):
    report = tmp_path / "report.html"
    report.write_text("earlier")
    done = cli("evaluate", tmp_path / "missing.jsonl", "--report", report)
    assert (done.returncode, report.read_text()) == (1, "earlier")
    assert "no such file" in done.stderr


def test_det_axes_are_normal_deviates():
    # Scores from two normal distributions give a straight line.
    line = [(0.0013499, 0.8413447), (0.0227501, 0.5), (0.1586553, 0.1586553), (0.5, 0.0227501)]
    [drawn] = lxml.html.fromstring(charts.det_chart({"system": line})).xpath("//polyline/@points")
    for coordinates in zip(*(map(float, point.split(",")) for point in drawn.split()), strict=True):
        first, *others = (b - a for a, b in itertools.pairwise(coordinates))
        assert first > 10
        assert others == approx([first, first], abs=0.2)


def test_the_report_shows_its_plots_in_a_browser_and_fetches_nothing(evaluation, tmp_path):
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or pytest.skip("chromium is not installed")
    report, fetched = tmp_path / "report.html", []
    report.write_text(evaluation.html(), "utf-8")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": 400, "height": 800})
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(report.as_uri())
        captions = page.locator("figure:has(svg:visible) figcaption").all_inner_texts()
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert page.locator("script").count() == 0
    assert fetched == [report.as_uri()]
    for words, count in (("DET curve", 4), ("Recall and precision", 4), ("of samples", 4), (HOSTILE, 2)):
        assert sum(words in caption for caption in captions) == count
