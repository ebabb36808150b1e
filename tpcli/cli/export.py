"""`tpcli export`."""

import sys
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tpcli.cli import options
from tpcli.cli.help import Command
from tpcli.cli.terminal import complain, progress_bar, say, wrote
from tpcli.core.errors import OutputError, RecordError, TpcliError
from tpcli.core.files import encoded
from tpcli.core.record import LEVELS, Record
from tpcli.core.settings import ClipSettings, Controls, Titling
from tpcli.export.formats import FORMATS, WITH_PICTURES, WRITERS

if TYPE_CHECKING:
    from tpcli.results.destination import Destination

EXPORTS = [name for name in FORMATS if name != "clips"]  # which are split's
ONE_TEXT = "standard output takes one text format of one level of one input"
GROUPS = {
    "Input": ["level", "video", "merge_gaps", "chapters"],
    "Output": ["formats", "out", "proxy", "reel", "name", "keep_location", "overwrite"],
    "Titles": [field.name for field in fields(Titling)],
    "Segments": ["threshold", *(field.name for field in fields(Controls))],
}
EXAMPLES = [
    ("Write an EDL of the video that was segmented last", "tpcli export --format edl"),
    ("Write six chapters for a web player", "tpcli export movie.mp4 --count 6 --format vtt"),
    ("Turn a table that you have edited into a timeline", "tpcli export movie.shot.csv --out cuts.otio"),
]


@click.command(cls=Command, groups=GROUPS, examples=EXAMPLES)
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, type=options.PATH)
@click.option(
    "--format",
    "formats",
    type=click.Choice(EXPORTS, case_sensitive=False),
    multiple=True,
    metavar="NAME",
    help="What to write, such as edl, otio or vtt; may be repeated. tpcli formats lists them all.",
)
@click.option(
    "--level",
    type=click.Choice([*LEVELS, "all"], case_sensitive=False),
    help="Which segments to write.  [default: the level last asked for]",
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
@options.chapters
@options.titling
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
    chapters: bool,
    titling: Titling,
    threshold: float | None,
    controls: Controls,
    overwrite: bool,
) -> None:
    """Write saved results in other formats. No model is run.

    INPUT is a record, a video that has one, an edited CSV or EDL, or a text with lines such as "0:00 Title".
    Without it, the newest record in the current folder is used.
    """
    from tpcli.editing.shaping import at_level, select
    from tpcli.results import loading, saving

    destination = _destination(out, formats, proxy, len(inputs) or 1)
    destination = replace(
        destination, clips=ClipSettings(name=name, keep_location=keep_location), reel=reel, overwrite=overwrite
    )
    need_video = not WITH_PICTURES.isdisjoint((*destination.formats, destination.text_format))
    failed, sources = False, dict[str, Path]()
    for given in inputs or [None]:
        try:
            path, record = loading.find_saved(given, level, controls, video, merge_gaps, chapters, need_video)
            if record is None:
                raise RecordError(f"{path}: it has no record of all that is asked for; run tpcli segment on it first")
            record = at_level(record, level, path)
            record = select(record, threshold=threshold, controls=controls, **asdict(titling))
            stem = loading.stem_of(path, record)
            destination.check_picture(record.video.path, not record.video.audio_only)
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
            say(wrote(saved.paths, saved.kept))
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
