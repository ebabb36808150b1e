"""`tpcli export`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tpcli.cli import options
from tpcli.cli.terminal import complain, progress_bar, say, wrote
from tpcli.core.errors import OutputError, TpcliError
from tpcli.core.files import encoded, prepare_folder
from tpcli.core.output_folder import OutputFolder
from tpcli.core.record import LEVELS, Record
from tpcli.core.settings import ClipSettings, Controls
from tpcli.export import FORMATS, WITH_PICTURES, WRITERS
from tpcli.export.naming import check_reel

if TYPE_CHECKING:
    from tpcli.batch.destination import Destination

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
    video: Path | None,
    merge_gaps: bool,
    threshold: float | None,
    controls: Controls,
    overwrite: bool,
) -> None:
    """Write saved results in other formats. No model is run.

    INPUT is a record, or an edited CSV or EDL.
    """
    from tpcli.results import loading, saving

    destination, clips = _destination(out, formats, proxy, len(inputs)), ClipSettings(name=name)
    check_reel(reel)
    need_video = not WITH_PICTURES.isdisjoint((*destination.formats, destination.text_format))
    failed, sources = False, dict[str, Path]()
    for path in inputs:
        try:
            record = loading.load(path, video, need_video, merge_gaps)
            record, stem = loading.chosen(record, path, level, controls, threshold), loading.stem_of(path, record)
            if destination.folder is None:
                _print(record, destination.text_format, reel)
                continue
            for asked in record.asked_levels:
                if (other := sources.setdefault(f"{stem}.{asked}".casefold(), path)) != path:
                    raise OutputError(f"{path}: its results would replace those of {other}; give it another --out")
            written = [_write_file(record, path, destination, reel, overwrite)] if destination.file else []
            with progress_bar() as progress:
                paths, _ = saving.write_formats(
                    record, destination.folder, destination.formats, stem, clips, controls, overwrite, progress, reel
                )
            say(wrote([*written, *paths]))
        except TpcliError as error:
            complain(str(error))
            failed = True
    if failed:
        sys.exit(1)


def _destination(out: str, formats: tuple[str, ...], proxy: bool, inputs: int) -> "Destination":
    from tpcli.batch.destination import Destination

    if out == "-" and (proxy or inputs * len(set(formats)) != 1 or formats[0] not in WRITERS):
        raise click.UsageError(ONE_TEXT)
    destination = Destination.parse(out, formats)
    if not (formats or proxy or destination.file):
        raise click.UsageError("Missing option '--format', or a file as --out.")
    if destination.file and inputs > 1:
        raise click.UsageError(f"{out} takes the results of one input; give --out a folder")
    in_folder = destination.formats if formats else ()
    return replace(destination, formats=(*in_folder, "proxy") if proxy else in_folder)


def _print(record: Record, text_format: str, reel: str | None) -> None:
    if len(record.asked_levels) > 1:
        raise click.UsageError(ONE_TEXT)
    click.echo(encoded(WRITERS[text_format].text(record, record.asked_levels[0], reel)), nl=False)


def _write_file(record: Record, source: Path, destination: "Destination", reel: str | None, overwrite: bool) -> Path:
    from tpcli.results.corrections import corrected_record
    from tpcli.results.saving import recipe_of

    assert destination.file
    file = destination.file
    destination.check(1, len(record.asked_levels))
    if file.exists() and file.samefile(source):
        raise OutputError(f"{file}: this is the input; give another --out")
    if not overwrite and destination.text_format == "json" and corrected_record(file):
        raise OutputError(f"{file}: it holds a person's corrections; add --overwrite, or give another --out")
    prepare_folder(file.parent)
    recipe = min(recipe_of(record, level) for level in record.asked_levels)
    return OutputFolder(file.parent, record.video.path, overwrite).write(
        file.name, destination.text(record, reel), recipe
    )
