"""`tpcli export`."""

import sys
from pathlib import Path

import click

from tpcli.cli import options
from tpcli.cli.terminal import complain, progress_bar, say, wrote
from tpcli.core.errors import OutputError, TpcliError
from tpcli.core.files import encoded
from tpcli.core.record import LEVELS
from tpcli.core.settings import Controls
from tpcli.export import FOLDER_WRITERS, WITH_PICTURES, WRITERS


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=options.PATH)
@click.option(
    "--format",
    "formats",
    type=click.Choice([*WRITERS, *FOLDER_WRITERS], case_sensitive=False),
    multiple=True,
    required=True,
    help="What to write; may be repeated.",
)
@click.option(
    "--level", type=click.Choice([*LEVELS, "all"], case_sensitive=False), help="[default: the level last asked for]"
)
@click.option("--out", default=".", metavar="DIR|-", help="A folder, or - for standard output.")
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

    failed, sources = False, dict[str, Path]()
    for path in inputs:
        try:
            record = loading.load(path, video, not WITH_PICTURES.isdisjoint(formats), merge_gaps)
            record, stem = loading.chosen(record, path, level, controls, threshold), loading.stem_of(path, record)
            if out == "-":
                if len(inputs) * len(record.asked_levels) * len(set(formats)) > 1 or formats[0] not in WRITERS:
                    raise click.UsageError("standard output takes one text format of one level of one input")
                click.echo(encoded(WRITERS[formats[0]].write(record, record.asked_levels[0])), nl=False)
                continue
            for name in record.asked_levels:
                if (other := sources.setdefault(f"{stem}.{name}".casefold(), path)) != path:
                    raise OutputError(f"{path}: its results would replace those of {other}; give it another --out")
            with progress_bar() as progress:
                paths = saving.export(record, out, formats, stem=stem, overwrite=overwrite, progress=progress)
            say(wrote(paths))
        except TpcliError as error:
            complain(str(error))
            failed = True
    if failed:
        sys.exit(1)
