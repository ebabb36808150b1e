"""`tpcli split`."""

from pathlib import Path
from typing import Any

import click

import tpcli
from tpcli.cli import options
from tpcli.cli.terminal import progress_bar, say, wrote
from tpcli.core.record import LEVELS


@click.command()
@click.argument("source", metavar="[INPUT]", required=False, type=options.PATH)
@click.option("--out", required=True, type=options.PATH, metavar="DIR", help="The folder for the clips.")
@click.option(
    "--level", type=click.Choice(LEVELS, case_sensitive=False), help="[default: the level last asked for, or shot]"
)
@options.video
@options.merge_gaps
@options.clips
@options.new_threshold
@options.controls
@options.overwrite
@options.device
@options.encoder
@options.audio_track
def split(source: Path | None, out: Path, level: str | None, **settings: Any) -> None:
    """Cut a video into one clip for each segment.

    INPUT is a video, a record, or an edited CSV or EDL. Without it, the newest record in the current folder is used.
    """
    with progress_bar() as progress:
        paths = tpcli.split(source, out, level, decode_process=True, progress=progress, **settings)
    say(wrote(paths))
