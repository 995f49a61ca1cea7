"""Spans of the unlabelled streams, model-labelled by event. They train, and are never scored.

A file in labels/ is one span. Each line holds the ids of one event's stories.
"""

from pathlib import Path

import firstwire
from firstwire.learned.fitting.corpora import Labelled

LABELS = Path(__file__).with_name("labels")
# The vectors never see these, or the networks would learn to trust them too much.
FOR_NETWORKS = (
    *("rss-2020-04-24", "rss-2020-05-12", "wire-1987-10", "wire-2007-04"),
    *("wire-2008-05", "wire-2008-09", "wire-2009-02", "wire-2009-10"),
)


def spans(data: Path) -> dict[str, Labelled]:
    """A story in a span's time that no line names, such as a market round-up, has no label."""
    streams = [firstwire.read(path) for path in sorted((data / "streams").iterdir())]
    found = {}
    for path in sorted(LABELS.iterdir()):
        lines = path.read_text("utf-8").splitlines()
        events = {id: str(number) for number, line in enumerate(lines) for id in line.split()}
        for stream in streams:
            if places := [place for place, story in enumerate(stream) if story.id in events]:
                found[path.stem] = [
                    (each, events.get(each.id)) for each in stream[places[0] : places[-1] + 1]
                ]
    return found


def for_networks(data: Path) -> list[Labelled]:
    return [span for name, span in spans(data).items() if name in FOR_NETWORKS]


def for_meanings(data: Path) -> list[Labelled]:
    """With only their labelled stories."""
    return [
        [each for each in span if each[1]] for name, span in spans(data).items() if name not in FOR_NETWORKS
    ]
