"""`tpcli export`."""

import sys
from pathlib import Path

import click

from tpcli.cli import options
from tpcli.cli.terminal import complain, counted, progress_bar, say
from tpcli.errors import OutputError, TpcliError
from tpcli.formats import FOLDER_WRITERS, WRITERS
from tpcli.record import LEVELS


@click.command()
@click.argument("inputs", metavar="RECORD|CUTLIST...", nargs=-1, required=True, type=options.PATH)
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
@click.option(
    "--video", type=options.PATH, metavar="FILE", help="The video, if it has moved or a list does not name it."
)
@click.option("--overwrite", is_flag=True, help="Replace files that differ from what would be written.")
def export(
    inputs: tuple[Path, ...], formats: tuple[str, ...], level: str | None, out: str, video: Path | None, overwrite: bool
) -> None:
    """Write a saved record, or an edited CSV or EDL, in other formats. No model is run."""
    from tpcli.formats import exporting

    failed, sources = False, dict[str, Path]()
    for path in inputs:
        try:
            record = exporting.load(path, video, pictures=bool(exporting.WITH_PICTURES & set(formats)))
            levels, stem = exporting.choose_levels(path, record, level), exporting.stem_of(path, record)
            if out == "-":
                if len(inputs) * len(levels) * len(set(formats)) > 1 or formats[0] not in WRITERS:
                    raise click.UsageError("standard output takes one text format of one level of one input")
                click.echo(WRITERS[formats[0]].write(record, levels[0]).encode(errors="replace"), nl=False)
                continue
            for name in levels:
                if (other := sources.setdefault(f"{stem}.{name}".casefold(), path)) != path:
                    raise OutputError(f"{path}: its results would replace those of {other}; give it another --out")
            with progress_bar() as progress:
                _show(exporting.export(record, levels, formats, Path(out), stem, overwrite, progress))
        except TpcliError as error:
            complain(str(error))
            failed = True
    if failed:
        sys.exit(1)


def _show(paths: list[Path]) -> None:
    stills = [path for path in paths if path.suffix == ".jpg"]
    names = [str(path) for path in paths if path.suffix != ".jpg"]
    for folder in dict.fromkeys(path.parent for path in stills):
        names.append(f"{counted(sum(path.parent == folder for path in stills), 'still')} in {folder}")
    say("Wrote " + (", ".join(names) or "nothing"))
