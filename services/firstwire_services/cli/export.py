"""`firstwire export`: a topic's messages as rows."""

from pathlib import Path
from typing import Any

import click
import msgspec

from firstwire.messages import Message
from firstwire.messages.events import Detection
from firstwire.messages.stories import Admitted, Revision
from firstwire.settings import Settings
from firstwire_services.cli.options import system_options, with_settings
from firstwire_services.cli.output import output_option, write_rows
from firstwire_services.runtime.follow import current_stories, messages
from firstwire_services.runtime.log import open_log
from firstwire_services.runtime.topics import TOPICS

COLUMNS = {
    "detections": ("id", "event", "novelty", "first", "title"),
    "matches": ("tracker", "id", "score", "title"),
    "links": ("a", "b", "score", "linked"),
    "dead-letters": ("id", "error", "value"),
    "revisions": ("seq", "kind", "id", "title"),
    "wire": ("id", "published", "source", "title"),
} | {name: ("seq", "id", "published", "source", "title") for name, topic in TOPICS.items() if topic.ordered}


def row_of(message: Message, explain: bool) -> dict[str, Any]:
    if isinstance(message, Detection):
        return message.row(explain)
    row: dict[str, Any] = msgspec.to_builtins(message)
    if isinstance(message, Admitted):
        row["clock"] = row.pop("time")  # read back, `time` would be taken for an undated story's date
        row.pop("withdrawals", None)
    if isinstance(message, Admitted | Revision):
        row = row.pop("story") | row
    del row["v"]
    return row


@click.command()
@click.argument("topic", type=click.Choice(list(TOPICS)), metavar="TOPIC")
@click.option("--explain", is_flag=True, help="Add the reasons to detections.")
@system_options
@output_option
@with_settings
def export(topic: str, explain: bool, output: Path | None, settings: Settings) -> None:
    """Print a topic's messages, as far as it goes now, and exit.

    TOPIC is detections, matches, links, stories, dead-letters or any other. Stories come as they stand now:
    corrected, and without the withdrawn.
    """
    with open_log(settings, create=False) as log:
        found = current_stories(log) if topic == "stories" else messages(log, topic)
        write_rows((row_of(each, explain) for each in found), output, COLUMNS.get(topic, ()))
