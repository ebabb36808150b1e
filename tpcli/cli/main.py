"""The `tpcli` program: its commands, and how it ends."""

import atexit
import os
import signal
import sys
from typing import Any

import click

from tpcli.cli import options
from tpcli.cli.evaluate import evaluate
from tpcli.cli.export import export
from tpcli.cli.help import write_examples
from tpcli.cli.inspect import inspect
from tpcli.cli.listings import formats, models
from tpcli.cli.segment import segment
from tpcli.cli.split import split
from tpcli.cli.terminal import complain, name_standard_output, show_log
from tpcli.cli.train import train
from tpcli.core.errors import TpcliError

EXAMPLES = [
    ("Find the scenes of a film", "tpcli segment movie.mp4 --level scene"),
    ("Cut it into one clip for each of them", "tpcli split --out clips/"),
    ("Read more about one command", "tpcli segment --help"),
]


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of use, and not of the alphabet."""
        return list(self.commands)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_examples(EXAMPLES, formatter)

    def invoke(self, ctx: click.Context) -> Any:
        """Turn what a user can mend into one line and exit status 1."""
        name_standard_output()
        try:
            with show_log():
                return super().invoke(ctx)
        except TpcliError as error:
            complain(str(error))
        except BrokenPipeError:  # click ends quietly when the reader of a pipe leaves
            raise
        except OSError as error:
            complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(1)


@click.group(
    cls=Commands,
    commands=[*map(options.quiet, (segment, split, export, inspect, train, evaluate)), formats, models],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="tpcli")
def main() -> None:
    """Cut video into shots, events, story scenes and titled chapters with the Temporal Perceiver."""


def run() -> None:
    """The program. After a success it ends without unloading torch, which takes up to a second."""
    atexit.register(_end_at_once)  # first, so that it runs last
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up as Ctrl-C does
    try:
        main(prog_name="tpcli")
    except BaseException as end:
        if not (isinstance(end, SystemExit) and end.code == 0):
            atexit.unregister(_end_at_once)
        raise


def _end_at_once() -> None:
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    os._exit(0)
