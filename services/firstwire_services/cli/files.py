"""The FILE... argument of the commands that read stories, and their progress bar."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import click

from firstwire.messages.stories import Story
from firstwire.readers.api import read
from firstwire.settings import Settings
from firstwire_services.cli.options import Command, setting_option

Item = TypeVar("Item")


class FieldOption(click.Option):
    """Gathers each FIELD=NAME into one table."""

    def type_cast_value(self, ctx: click.Context, value: Sequence[str] | None) -> dict[str, str] | None:
        pairs = [assignment.partition("=") for assignment in super().type_cast_value(ctx, value) or ()]
        if not all(equals for _, equals, _ in pairs):
            raise click.BadParameter("write FIELD=NAME, as in text=body", ctx, self)
        return {field: name for field, _, name in pairs} or None


def reading_options(command: Command) -> Command:
    for option in (
        setting_option("--encoding", "read.encoding", metavar="NAME", help="[default: detected]"),
        setting_option(
            "--timezone", "read.timezone", metavar="ZONE", help="Of times that name none. [default: UTC]"
        ),
        setting_option(
            "--date-order",
            "read.date_order",
            type=click.Choice(["dmy", "mdy"]),
            help="How to read dates such as 01/02/2024.",
        ),
        setting_option(
            "--field",
            "read.fields",
            cls=FieldOption,
            multiple=True,
            metavar="FIELD=NAME",
            help="The column that holds id, title, text, published, source or url.",
        ),
        setting_option("--format", "read.format", metavar="READER", help="[default: by the content]"),
    ):
        command = option(command)
    return command


def file_arguments(command: Command) -> Command:
    """Add FILE... and the reading options, and pass the paths as `files`."""
    argument = click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path())
    return argument(reading_options(command))


def with_progress(items: Iterable[Item], total: int | None = None, unit: str = "stories") -> Iterator[Item]:
    """A bar on standard error. In a log it appears only for a long run, and seldom moves."""
    interval = 0.2 if sys.stderr.isatty() else 5
    due, rest = time.monotonic() + interval, iter(items)
    for done, item in enumerate(rest, 1):
        yield item
        if time.monotonic() > due and done != total:
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # its thread would not survive the fork of a worker
            yield from tqdm(
                rest,
                total=total,
                initial=done,
                unit=f" {unit}",
                mininterval=interval,
                miniters=1,
                leave=False,
            )


class _Shown(list[Story]):
    """Still a list, which tells the pipeline that the stories are all at hand and may be read ahead."""

    def __iter__(self) -> Iterator[Story]:
        # Freeing each story once it is taken would riddle the heap, and slow every later allocation.
        return with_progress(super().__iter__(), len(self))


def stories_with_progress(files: Sequence[str], settings: Settings) -> Iterable[Story]:
    """Reads every file at once, so that a fault in one is reported before any work starts."""
    return _Shown(read(*files, settings=settings))
