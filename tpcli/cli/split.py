"""`tpcli split`."""

from pathlib import Path

import click

import tpcli
from tpcli.cli import options
from tpcli.cli.terminal import counted, plain, progress_bar
from tpcli.record import LEVELS


@click.command()
@click.argument("source", metavar="[INPUT]", required=False, type=options.PATH)
@click.option("--out", required=True, type=options.PATH, metavar="DIR", help="The folder for the clips.")
@click.option(
    "--level", type=click.Choice(LEVELS, case_sensitive=False), help="[default: the level last asked for, or shot]"
)
@options.device
@options.encoder
def split(source: Path | None, out: Path, level: str | None, device: str, encoder: Path | None) -> None:
    """Cut a video into one clip for each segment.

    INPUT is a video or a record. Without it, the newest record in the current folder is used.
    """
    with progress_bar() as progress:
        clips = tpcli.split(source, out, level, device=device, encoder=encoder, progress=progress)
    names = clips[0].name if len(clips) == 1 else f"{clips[0].name} to {clips[-1].name}"
    click.echo(plain(f"Wrote {counted(len(clips), 'clip')} in {out}: {names}"))
