"""Built-in and outside plugins, and the conformance checks."""

import subprocess
import sys

import pytest

from firstwire import Story, conformance, plugins
from firstwire.detection.incr import Incr
from invented import invented_wire, read_jsonl, write_jsonl

PYPROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "initials"
version = "1"

[project.entry-points."firstwire.representations"]
initials = "initials:Initials"
"""
MODULE = """
from firstwire.messages.vectors import Vector


class Initials:
    uses_entities = False

    def __init__(self, settings):
        self.letters = int(settings.plugins.get("letters", 9))

    def extract(self, story):
        return Vector.of_counts({story.story.title[: self.letters]: 1})

    def words(self, story):
        return {}
"""


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (each.kind, name)
        for each in plugins.REGISTRIES
        if each is not plugins.readers
        for name in each.installed()
    ],
)
def test_built_in_plugins_conform(kind, name):
    conformance.check(kind, name)


def test_the_check_catches_forgotten_state(monkeypatch):
    monkeypatch.setattr(Incr, "restore", lambda self, state: None)
    with pytest.raises(conformance.ConformanceError, match="restore"):
        conformance.check("detector", "incr")


class Pipes:
    def __init__(self, settings):
        pass

    def recognises(self, document):
        return document.suffix == ".pipes"

    def read(self, document):
        rows = [line.partition("|") for _, line in document.lines()]
        return [Story(id=id, title=title) for id, _, title in rows]


@pytest.mark.parametrize(
    ("method", "faulty", "rule"),
    [
        ("recognises", lambda self, document: True, "claims stories.jsonl"),
        ("recognises", lambda self, document: "|" in document.text(), "used up input"),
        ("read", lambda self, document: [{"title": document.text()}], "must give stories"),
        ("read", lambda self, document: [Story(title=document.text().split("|")[1])], "IndexError"),
    ],
)
def test_the_check_catches_a_faulty_reader(monkeypatch, tmp_path, method, faulty, rule):
    (path := tmp_path / "a.pipes").write_text("1|Ferry sinks\n2|Mill burns\n")
    monkeypatch.setattr(type(plugins.readers), "load", lambda self, name: Pipes)
    conformance.check("reader", "pipes", files=[path])
    monkeypatch.setattr(Pipes, method, faulty)
    with pytest.raises(conformance.ConformanceError, match=rule):
        conformance.check("reader", "pipes", files=[path])


def test_an_outside_package_is_used_by_name(cli, tmp_path):
    (tmp_path / "pyproject.toml").write_text(PYPROJECT)
    (tmp_path / "initials.py").write_text(MODULE)
    site = tmp_path / "site"
    subprocess.run(
        [
            sys.executable,
            "-m",
            "uv",
            "pip",
            "install",
            "-q",
            "--python",
            sys.executable,
            "--target",
            site,
            tmp_path,
        ],
        check=True,
    )
    installed, wire = {"PYTHONPATH": str(site)}, invented_wire(25)
    assert "initials" in [row["package"] for row in read_jsonl(cli("plugins", env=installed).stdout)]

    options = "--profile", "classic", "--set", "incr.representation=initials", "--set", "plugins.letters=1"
    rows = read_jsonl(
        cli("detect", write_jsonl(tmp_path / "wire.jsonl", wire), *options, env=installed).stdout
    )
    letters = [story["title"][0] for story in wire]
    assert [row["first"] for row in rows] == [letter not in letters[:at] for at, letter in enumerate(letters)]
