"""`tpcli segment`."""

import sys
from pathlib import Path
from typing import Any

import click

import tpcli
from tpcli.cli import options
from tpcli.cli.terminal import complain, counted, print_table, progress_bar, say
from tpcli.errors import OutputError, VideoError
from tpcli.files import prepare_folder, write_text
from tpcli.formats import FORMATS, WRITERS
from tpcli.record import LEVELS, Record


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=options.PATH)
@click.option("--level", type=click.Choice([*LEVELS, "all"], case_sensitive=False), default="shot", show_default=True)
@click.option(
    "--format",
    "formats",
    type=click.Choice(FORMATS, case_sensitive=False),
    multiple=True,
    help="What to write; may be repeated.  [default: csv]",
)
@click.option(
    "--out", default=".", metavar="DIR|FILE|-", help="A folder, a .csv, .edl or .json file, or - for standard output."
)
@click.option("--model", multiple=True, metavar="NAME|PATH", help="Use this model for its level; may be repeated.")
@options.threshold
@options.device
@options.encoder
def segment(inputs: tuple[Path, ...], level: str, formats: tuple[str, ...], out: str, **settings: Any) -> None:
    """Find the shots, events or scenes of videos, or of every video in folders."""
    from tpcli.batch import list_jobs, refuse_clashes
    from tpcli.video.clips import require_ffmpeg

    jobs, file = list_jobs(inputs), _named_file(out)
    formats = formats or (file.suffix[1:].lower() if file else "csv",)
    folder = file.parent if file else Path(out)
    if out == "-" or file:
        _check_single_output(formats, file, several=len(jobs) > 1, level=level)
    if "clips" in formats:
        require_ffmpeg()
    if out != "-":
        refuse_clashes(jobs)
        prepare_folder(folder)

    # The decoder's thread needs the interpreter for a moment each frame, also while torch is being imported.
    sys.setswitchinterval(0.0002)
    done = 0
    for job in jobs:
        try:
            with progress_bar() as progress:
                record = tpcli.segment(job.video, level, progress=progress, **settings)
                if out != "-":
                    place, wanted = (folder, ()) if file else (folder / job.folder, formats)
                    paths = tpcli.save(record, place, wanted, stem=job.stem, progress=progress)
            if file:
                write_text(file, _single_text(record, formats[0], header=True))
                paths.append(file)
        except (VideoError, OutputError) as error:
            complain(str(error))
            continue
        if out == "-":
            click.echo(_single_text(record, formats[0], header=not done).encode(errors="replace"), nl=False)
        else:
            _show(record, job.video, paths)
        done += 1
    if done < len(jobs):
        if len(jobs) > 1:
            say(f"{len(jobs) - done} of {len(jobs)} videos failed")
        sys.exit(1)


def _named_file(out: str) -> Path | None:
    path = Path(out)
    return path if path.suffix[1:].lower() in WRITERS and not path.is_dir() and not out.endswith("/") else None


def _check_single_output(formats: tuple[str, ...], file: Path | None, several: bool, level: str) -> None:
    place = file or "standard output"
    if len(set(formats)) > 1 or formats[0] == "clips":
        raise OutputError(f"{place} takes one text format; give --out a folder")
    if file and several:
        raise OutputError(f"{place} takes the results of one video; give --out a folder")
    if formats[0] == "edl" and (several or level == "all"):
        raise OutputError(f"{place} takes one EDL, of one video at one level; give --out a folder")


def _single_text(record: Record, name: str, header: bool) -> str:
    """Every level asked for as one text: the whole record for JSON, and rows under one header for CSV."""
    if name == "json":
        return record.to_json()
    texts = [WRITERS[name].write(record, level) for level in record.asked_levels]
    return "".join(text if header and not index else text.partition("\n")[2] for index, text in enumerate(texts))


def _show(record: Record, video: Path, paths: list[Path]) -> None:
    counter = record.video.counter
    for level in record.asked_levels:
        rows = [
            (
                number,
                counter.label(record.video.tick(part.start_frame, part.start)),
                part.start_frame,
                part.end_frame - part.start_frame,
                f"{part.end - part.start:.2f}",
                *((boundary.kind, f"{boundary.score:.2f}") if boundary else ("", "")),
            )
            for number, (part, boundary) in enumerate(record.openings(level), 1)
        ]
        length = f"{counted(record.video.frames, 'frame')} at {float(record.video.rate):.5g} fps"
        title = f"{video}: {counted(len(rows), level)} in {length}"
        print_table(title, [">#", "Start", ">First frame", ">Frames", ">Seconds", "Opens with", ">Score"], rows)
    clips = [path for path in paths if path.suffix == ".mp4"]
    names = [str(path) for path in paths if path.suffix != ".mp4"]
    say("Wrote " + ", ".join(names) + (f" and {counted(len(clips), 'clip')}" if clips else ""))
