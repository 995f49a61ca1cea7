import json
import math
import socket
import subprocess
import time
from pathlib import Path

import httpx
import pytest

import firstwire
from firstwire_services.runtime.catalogue import SERVICES
from invented import invented_wire, write_jsonl

DASHBOARDS = Path(__file__).parents[2] / "deploy/grafana/dashboards"
TASKS = ("detect", "track", "link")


@pytest.fixture(scope="module")
def before_judgments(stack):
    stack.eventually(lambda: stack.query("firstwire_judgments_waiting"))
    stack.eventually(lambda: len(stack.query("firstwire_active_slots > 0")) >= len(SERVICES) - 1)
    return stack.query('{__name__=~"firstwire_(.*cost|miss_rate|false_alarm_rate|trials)"}')


@pytest.fixture(scope="module")
def replayed(stack, before_judgments, cli):
    """Replays a labelled wire through the port that compose publishes, and gives `evaluate`'s figures."""
    wire = invented_wire(120, seed=4)
    for story in wire[::7]:  # so that there are errors of both kinds to count
        story["event"] = wire[3]["event"]
    corpus, broker = write_jsonl(stack.folder / "wire.jsonl", wire), f"127.0.0.1:{stack.port('kafka', 9092)}"
    evaluation = firstwire.evaluate(corpus, "fast", tasks=TASKS)  # first, so that kernels compile only once
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))  # never listens, so this feed fails
        feed = f"http://127.0.0.1:{silent.getsockname()[1]}/rss"
        for command in (["feed", "add", feed], ["publish", corpus, "--trials", "--wait", 150]):
            done = cli(*command, "--broker", broker)
            assert done.returncode == 0, done.stderr
    return evaluation


def test_cost_is_absent_until_something_is_judged(before_judgments):
    assert before_judgments == []


def test_prometheus_shows_the_figures_that_evaluate_gives(stack, replayed):
    def shown(metric):
        return {labels["task"]: value for labels, value in stack.query(f"firstwire_{metric}")}

    def given(figure):
        return pytest.approx({task: replayed[task][figure] for task in TASKS}, abs=1e-9)

    assert all(0 < replayed[task]["miss_rate"] < 1 for task in TASKS)
    stack.eventually(lambda: shown('trials{kind="non_target"}') == given("non_targets"), 30)
    stack.eventually(lambda: shown("detection_cost") == given("cost"), 30)
    assert shown('trials{kind="target"}') == given("targets")
    assert shown("miss_rate") == given("miss_rate")
    assert shown("false_alarm_rate") == given("false_alarm_rate")
    for task in ("detect", "link"):  # trackers publish no score with a no
        assert shown("min_detection_cost")[task] == pytest.approx(replayed[task]["min_cost"], abs=1e-9)


def test_every_dashboard_query_returns_data(stack, replayed):
    replay_ended = time.time()
    stack.eventually(lambda: len(stack.query("firstwire_detection_cost")) == len(TASKS), 30)
    # Each service is scraped at its own moment, and a short replay fits between two scrapes.
    stack.eventually(lambda: not stack.query(f"timestamp(up) < {replay_ended}"), 30)
    boards = [json.loads(file.read_text()) for file in DASHBOARDS.iterdir()]
    queries = [target["expr"] for board in boards for panel in board["panels"] for target in panel["targets"]]
    assert len(queries) > 25
    for query in queries:
        query = query.replace("$desk", "main").replace("$__rate_interval", "10m").replace("$__range", "1h")
        values = [value for _, value in stack.query(query)]
        assert values, query
        assert all(map(math.isfinite, values)), query


def test_prometheus_sees_every_service_working_and_raises_no_alarm(stack, replayed):
    assert [value for _, value in stack.query("up")] == [1] * len(SERVICES)
    assert {labels["service"] for labels, _ in stack.query("firstwire_active_slots")} == set(SERVICES)
    stack.eventually(lambda: not stack.query('ALERTS{severity="critical"}'), 20)  # pending ones too
    groups = httpx.get(stack.url("prometheus", 9090) + "/api/v1/rules").json()["data"]["groups"]
    assert {rule["health"] for group in groups for rule in group["rules"]} == {"ok"}


def test_the_console_makes_a_token_and_asks_for_it(stack):
    token = stack.folder / "console/token"
    assert token.stat().st_mode & 0o777 == 0o600
    url = stack.url("console", 8700) + "/api/events"
    assert httpx.get(url).status_code == 401
    assert httpx.get(url, headers={"Authorization": f"Bearer {token.read_text().strip()}"}).status_code == 200


def test_the_metrics_pass_promtool(stack, replayed, promtool):
    for name in ("novelty", "evaluator", "feeds"):
        page = httpx.get(stack.url(name, 9400) + "/metrics").content
        subprocess.run([promtool, "check", "metrics"], input=page, check=True)


def test_services_stop_within_their_grace_and_then_fail_their_health_checks(stack, replayed):
    ours = {name: stack.processes[name] for name in SERVICES}
    for process in ours.values():
        process.terminate()
    assert {name: process.wait(30) for name, process in ours.items()} == dict.fromkeys(SERVICES, 0)
    assert not any(map(stack.is_healthy, ("novelty", "console")))
