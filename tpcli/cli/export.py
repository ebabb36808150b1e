"""`tpcli export`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tpcli.cli import options
from tpcli.cli.terminal import complain, progress_bar, say, wrote
from tpcli.core.errors import OutputError, TpcliError
from tpcli.core.files import encoded
from tpcli.core.record import LEVELS, Record
from tpcli.core.settings import ClipSettings, Controls
from tpcli.export.formats import FORMATS, WITH_PICTURES, WRITERS

if TYPE_CHECKING:
    from tpcli.results.destination import Destination

EXPORTS = [name for name in FORMATS if name != "clips"]  # which are split's
ONE_TEXT = "standard output takes one text format of one level of one input"


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=options.PATH)
@click.option(
    "--format",
    "formats",
    type=click.Choice(EXPORTS, case_sensitive=False),
    multiple=True,
    metavar="NAME",
    help=f"What to write; may be repeated. One of {', '.join(EXPORTS)}.",
)
@click.option(
    "--level", type=click.Choice([*LEVELS, "all"], case_sensitive=False), help="[default: the level last asked for]"
)
@click.option(
    "--out",
    default=".",
    metavar="DIR|FILE|-",
    help="A folder, a file whose suffix names a format, or - for standard output.  [default: the current folder]",
)
@click.option("--proxy", is_flag=True, help="Also write a small copy that the review page can play.")
@click.option("--reel", metavar="NAME", help="The video's reel in EDL, XML and OTIO.  [default: AX in an EDL]")
@options.name
@options.keep_location
@options.video
@options.merge_gaps
@options.new_threshold
@options.controls
@options.overwrite
def export(
    inputs: tuple[Path, ...],
    formats: tuple[str, ...],
    level: str | None,
    out: str,
    proxy: bool,
    reel: str | None,
    name: str,
    keep_location: bool,
    video: Path | None,
    merge_gaps: bool,
    threshold: float | None,
    controls: Controls,
    overwrite: bool,
) -> None:
    """Write saved results in other formats. No model is run.

    INPUT is a record, or an edited CSV or EDL.
    """
    from tpcli.editing.shaping import at_level, select
    from tpcli.results import loading, saving

    destination = _destination(out, formats, proxy, len(inputs))
    destination = replace(
        destination, clips=ClipSettings(name=name, keep_location=keep_location), reel=reel, overwrite=overwrite
    )
    need_video = not WITH_PICTURES.isdisjoint((*destination.formats, destination.text_format))
    failed, sources = False, dict[str, Path]()
    for path in inputs:
        try:
            record = at_level(loading.load(path, video, need_video, merge_gaps), level, path)
            record, stem = select(record, threshold=threshold, controls=controls), loading.stem_of(path, record)
            if destination.folder is None:
                _print(record, destination.text_format, reel)
                continue
            for asked in record.asked_levels:
                if (other := sources.setdefault(f"{stem}.{asked}".casefold(), path)) != path:
                    raise OutputError(f"{path}: its results would replace those of {other}; give it another --out")
            destination.check(1, len(record.asked_levels))
            if destination.file and destination.file.exists() and destination.file.samefile(path):
                raise OutputError(f"{destination.file}: this is the input; give another --out")
            with progress_bar() as progress:
                saved = saving.write_formats(record, destination, stem, controls, progress)
            say(wrote(saved.paths))
        except TpcliError as error:
            complain(str(error))
            failed = True
    if failed:
        sys.exit(1)


def _destination(out: str, formats: tuple[str, ...], proxy: bool, inputs: int) -> "Destination":
    from tpcli.results.destination import Destination

    if out == "-" and (proxy or inputs * len(set(formats)) != 1 or formats[0] not in WRITERS):
        raise click.UsageError(ONE_TEXT)
    destination = Destination.parse(out, formats)
    if not (formats or proxy or destination.file):
        raise click.UsageError("Missing option '--format', or a file as --out.")
    if destination.file and inputs > 1:
        raise click.UsageError(f"{out} takes the results of one input; give --out a folder")
    in_folder = destination.formats if formats else ()
    return replace(destination, formats=tuple(dict.fromkeys([*in_folder, *["proxy"] * proxy])))


def _print(record: Record, text_format: str, reel: str | None) -> None:
    if len(record.asked_levels) > 1:
        raise click.UsageError(ONE_TEXT)
    click.echo(encoded(WRITERS[text_format].text(record, record.asked_levels[0], reel)), nl=False)
