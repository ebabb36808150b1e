"""`tpcli segment`."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import click

from tpcli.cli import options
from tpcli.core.record import LEVELS
from tpcli.export import FORMATS


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=options.PATH)
@click.option("--level", type=click.Choice([*LEVELS, "all"], case_sensitive=False), default="shot", show_default=True)
@click.option(
    "--format",
    "formats",
    type=click.Choice(FORMATS, case_sensitive=False),
    multiple=True,
    metavar="NAME",
    help=f"What to write; may be repeated. One of {', '.join(FORMATS)}.  [default: csv]",
)
@click.option(
    "--out",
    default=".",
    metavar="DIR|FILE|-",
    help="A folder, a file whose suffix names a format, or - for standard output.  [default: the current folder]",
)
@options.overwrite
@click.option("--model", multiple=True, metavar="NAME|PATH", help="Use this model for its level; may be repeated.")
@options.threshold
@options.device
@click.option("--hwaccel", metavar="NAME", help="Decode on this kind of device, such as cuda or videotoolbox.")
@options.encoder
@options.audio_track
@click.option(
    "--jobs",
    "workers",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many videos to work on at once.  [default: 1; with --ray, one for every two cores]",
)
@click.option("--manifest", type=options.PATH, metavar="FILE", help="List every segment in one .csv or .jsonl file.")
@click.option("--redo", is_flag=True, help="Do not skip the videos that an earlier batch finished.")
@click.option("--ray", metavar="ADDRESS", help="Work on this Ray cluster, over shared storage. `local` starts one.")
@options.controls
@options.crop
@options.clips
def segment(
    inputs: tuple[Path, ...],
    formats: tuple[str, ...],
    out: str,
    workers: int | None,
    manifest: Path | None,
    ray: str | None,
    **settings: Any,
) -> None:
    """Find the shots, events or scenes of videos, or of every video in folders."""
    from tpcli.batch.destination import Destination
    from tpcli.batch.jobs import list_jobs, refuse_clashes
    from tpcli.batch.manifest import Manifest
    from tpcli.batch.plan import Plan
    from tpcli.cli.segmenting import Run
    from tpcli.core.files import prepare_folder

    destination = Destination.parse(out, formats)
    if destination.file and ray is not None:
        raise click.UsageError("--ray takes a folder or - as --out")
    if destination.file and manifest and manifest.resolve() == destination.file.resolve():
        raise click.UsageError("--manifest and --out name the same file")
    plan = Plan(out=destination.folder, formats=destination.formats, **settings)
    jobs = list_jobs(inputs, clips_to=plan.out if "clips" in plan.formats else None)
    destination.check(len(jobs), len(plan.levels))
    plan.check()
    if plan.out:
        refuse_clashes(jobs)
        prepare_folder(plan.out)
    with ExitStack() as stack:
        listing = stack.enter_context(closing(Manifest(manifest, plan.overwrite))) if manifest else None
        run = Run(plan, destination, listing)
        if destination.file or (len(jobs) == 1 and ray is None and not any(path.is_dir() for path in inputs)):
            run.single(jobs[0])
        else:
            run.batch(jobs, workers, ray)
