"""`firstwire demo`: one invented day of news, through the whole system."""

import shutil
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from click.core import ParameterSource

from firstwire.errors import SettingsError, UnavailableError
from firstwire.messages import Message
from firstwire.messages.events import Detection
from firstwire.messages.linking import LinkRequest
from firstwire.messages.quality import Judgment
from firstwire.messages.stories import Admitted, Story
from firstwire.messages.tracking import Match, SampleStory, TrackerRequest
from firstwire.readers.api import read_labelled
from firstwire.settings import Settings
from firstwire_services.cli.output import printable
from firstwire_services.cli.serving import serving_options
from firstwire_services.runtime.follow import Follower, messages
from firstwire_services.runtime.log import open_log
from firstwire_services.runtime.system import System, running

WIRE = Path(__file__).with_name("demo_wire.jsonl")
TRACKERS = {"fiction-001": "Skarvay ferry", "fiction-011": "Sarn valley earthquake"}
JUDGED = 70  # the rest are left for the console's review queue
PATIENCE_SECONDS = 300


def _script() -> Iterator[list[Message]]:
    """Each story, dated within the past day, with the judgments and requests that go with it."""
    wire = read_labelled(WIRE)
    times = [story.published for story, _ in wire if story.published]
    shift = datetime.now(UTC).replace(second=0, microsecond=0) - times[-1]
    for number, ((story, event), published) in enumerate(zip(wire, times, strict=True)):
        story.published = published + shift
        batch: list[Message] = [story]
        if story.id in TRACKERS:
            batch.append(TrackerRequest(tracker=TRACKERS[story.id], samples=[SampleStory(id=story.id)]))
        if number < JUDGED:
            batch.append(Judgment(id=story.id, event=event))
        if 0 < number < JUDGED:
            batch.append(LinkRequest(a=wire[0][0].id, b=story.id))
        yield batch


class Ticker:
    """Prints each decision as it is made."""

    def __init__(self, follower: Follower) -> None:
        self.follower = follower
        self.sizes: Counter[int] = Counter()
        self.matches: Counter[str] = Counter()

    def watch(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (arrived := self.follower.poll(max(0, until - time.monotonic()))) or time.monotonic() < until:
            for _, message in arrived:
                if isinstance(message, Detection):
                    self._show(message)
                elif isinstance(message, Match):
                    self.matches[message.tracker] += message.match

    def _show(self, story: Detection) -> None:
        self.sizes[story.event] += 1 + (0 if story.merged is None else self.sizes.pop(story.merged, 0))
        verdict = "NEW" if story.first else "copy" if story.copy_of else f"story {self.sizes[story.event]}"
        line = f"{story.published:%H:%M}  event {story.event:<3} {verdict:<9} {printable(story.title)}"
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
        click.secho(
            line[:width], fg="green" if story.first else None, bold=story.first, dim=bool(story.copy_of)
        )


def _replay(system: System, pace: float) -> None:
    offsets = dict.fromkeys(system.log.partitions("detections", "matches"), 0)
    with closing(Follower(system.log, offsets)) as follower:
        ticker = Ticker(follower)
        for number, batch in enumerate(_script()):
            system.log.publish(batch)
            if number == 0:  # so that the replay does not run ahead while the models load
                system.settle(PATIENCE_SECONDS)
            ticker.watch(pace)
            if system.stop.is_set():
                return
        if not system.settle(PATIENCE_SECONDS) and not system.stop.is_set():
            raise UnavailableError(f"the services did not finish the wire in {PATIENCE_SECONDS} s.")
        ticker.watch(0.2)
    click.echo(f"\n{ticker.sizes.total()} stories made {len(ticker.sizes)} events.")
    for name in TRACKERS.values():
        click.echo(f'The tracker "{name}" matched {ticker.matches[name]} stories.')


def _isolated(settings: Settings, scratch: str) -> Settings:
    """Fiction must not reach a newsroom's own log or webhooks through its settings file or environment."""
    source = click.get_current_context().get_parameter_source
    changes = {"data": scratch, "broker": None}
    changes = {name: value for name, value in changes.items() if source(name) != ParameterSource.COMMANDLINE}
    settings = settings.changed({**changes, "console.webhooks": [], "feeds.drop_folder": None})
    with open_log(settings) as log:
        for message in (next(messages(log, topic), None) for topic in ("stories", "wire")):
            story = message.story if isinstance(message, Admitted) else message
            if isinstance(story, Story) and not story.id.startswith("fiction-"):
                raise SettingsError(f"the desk {settings.desk!r} holds real stories. Try --desk demo.")
    return settings


@click.command()
@click.option(
    "--pace", type=click.FloatRange(0, 10), metavar="SECONDS", help="Between stories. [default: 0.5]"
)
@click.option(
    "--stay/--no-stay", default=None, help="Serve the console until Ctrl-C. [default: on a terminal]"
)
@serving_options
def demo(pace: float | None, stay: bool | None, port: int | None, settings: Settings) -> None:
    """Replay an invented wire and watch events form, here and in the console.

    Away from a terminal, it runs faster and ends with the wire.
    """
    watched = sys.stdout.isatty()
    click.echo("Every story, person, place and company here is fiction. Starting the services...")
    with (
        TemporaryDirectory(prefix="firstwire-demo-") as scratch,
        running(_isolated(settings, scratch), port) as system,
    ):
        click.echo(f"The console is at {system.url}")
        click.echo("A first run compiles for half a minute before its first story.\n")
        _replay(system, pace if pace is not None else 0.5 if watched else 0.08)
        if (watched if stay is None else stay) and not system.stop.is_set():
            click.echo(f"The console stays at {system.url} until Ctrl-C.")
            system.wait()


for option in demo.params:
    if isinstance(option, click.Option) and option.name == "profile":
        option.default, option.help = "fast", "[default: fast, which needs no download]"
    elif isinstance(option, click.Option) and option.name == "data":
        option.help = "Keep the embedded log here. [default: a temporary folder]"
