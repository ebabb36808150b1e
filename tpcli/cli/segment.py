"""`tpcli segment`."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import click

from tpcli.cli import options
from tpcli.cli.help import Command
from tpcli.cli.terminal import require_standard_output
from tpcli.core.files import prepare_folder
from tpcli.core.record import LEVELS
from tpcli.core.settings import ClipSettings, Controls, DetectSettings, Titling
from tpcli.core.time_limit import parse_timeout
from tpcli.export.formats import FORMATS, VIDEOS

GROUPS = {
    "Input": ["from_list", "rate", "crop", "audio_track", "subtitles"],
    "What to find": ["level", "threshold", "model"],
    "Titles": [field.name for field in fields(Titling)],
    "Output": ["formats", "out", "proxy", "reel", "overwrite"],
    "Segments": [field.name for field in fields(Controls)],
    "Clips, with --format clips": [field.name for field in fields(ClipSettings)],
    "Many videos": ["workers", "manifest", "shards", "redo", "timeout", "ray"],
    "Hardware": ["device", "hwaccel", "encoder"],
}
EXAMPLES = [
    ("List the shots, and write them as a CSV", "tpcli segment movie.mp4"),
    ("Find titled chapters, ready for YouTube", "tpcli segment talk.mp4 --level chapter --format youtube"),
    (
        "Cut every video in a folder into clips",
        "tpcli segment films --format clips --out data --manifest data/clips.csv",
    ),
]


@click.command(cls=Command, groups=GROUPS, examples=EXAMPLES)
@click.argument("inputs", metavar="INPUT...", nargs=-1, type=click.Path(readable=False))
@click.option(
    "--from-list", type=click.Path(readable=False), metavar="FILE|-", help="Take more inputs from a text, one a line."
)
@click.option("--rate", metavar="R", help="The frame rate of numbered pictures, such as 25 or 24000/1001.")
@click.option(
    "--level",
    type=click.Choice([*LEVELS, "all"], case_sensitive=False),
    default="shot",
    show_default=True,
    help="What to find. An event starts at any change of shot, action or subject, and a scene where the story moves "
    "to another place or time.",
)
@click.option(
    "--format",
    "formats",
    type=click.Choice(FORMATS, case_sensitive=False),
    multiple=True,
    metavar="NAME",
    help="What to write, such as edl, html or clips; may be repeated. tpcli formats lists them all.  [default: csv]",
)
@click.option(
    "--out",
    default=".",
    metavar="DIR|FILE|-",
    help="A folder, a file whose suffix names a format, or - for standard output.  [default: the current folder]",
)
@click.option("--proxy", is_flag=True, help="Also write a small copy that the review page can play.")
@click.option("--reel", metavar="NAME", help="The video's reel in EDL, XML and OTIO.  [default: AX in an EDL]")
@options.overwrite
@click.option("--model", multiple=True, metavar="NAME|PATH", help="Use this model for its level; may be repeated.")
@options.threshold
@options.device
@click.option("--hwaccel", metavar="NAME", help="Decode on this kind of device, such as cuda or videotoolbox.")
@options.encoder
@options.audio_track
@options.subtitles
@options.titling
@click.option(
    "--jobs",
    "workers",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many videos to work on at once.  [default: up to one for each core]",
)
@options.manifest
@options.shards
@click.option("--redo", is_flag=True, help="Do not skip the videos that an earlier batch finished.")
@click.option("--timeout", metavar="TIME", help="Give up on a video that takes longer than this, such as 90s or 10m.")
@click.option("--ray", metavar="ADDRESS", help="Work on this Ray cluster, over shared storage. `local` starts one.")
@options.controls
@options.crop
@options.clips
def segment(
    inputs: tuple[str, ...],
    from_list: str | None,
    proxy: bool,
    formats: tuple[str, ...],
    out: str,
    clips: ClipSettings,
    reel: str | None,
    overwrite: bool,
    workers: int | None,
    manifest: Path | None,
    shards: Path | None,
    redo: bool,
    timeout: str | None,
    ray: str | None,
    **settings: Any,
) -> None:
    """Find the shots, events, scenes or chapters of videos, or of every video in folders.

    INPUT is a video, a folder, numbered pictures, an http or https address, or - for a pipe.
    For chapters it may be an audio file.
    Beside the formats that you ask for, it saves a record, STEM.tpcli.json, from which split and export work.
    """
    from tpcli.batch.inputs import is_folder, list_inputs, read_input_list, refuse_clashes
    from tpcli.cli.segmenting import segment_many, segment_one
    from tpcli.results.destination import Destination
    from tpcli.results.manifest import open_manifest
    from tpcli.results.processing import Plan

    if not inputs and from_list is None:
        raise click.UsageError("Missing argument 'INPUT...', or --from-list.")
    destination = Destination.parse(out, formats)
    if destination.folder is None:
        require_standard_output()
    if proxy and destination.folder is None:
        raise click.UsageError("--proxy takes a folder or a file as --out")
    if destination.file and ray is not None:
        raise click.UsageError("--ray takes a folder or - as --out")
    if destination.file and manifest and manifest.resolve() == destination.file.resolve():
        raise click.UsageError("--manifest and --out name the same file")
    formats = tuple(dict.fromkeys([*destination.formats, *["proxy"] * proxy]))
    destination = replace(destination, formats=formats, clips=clips, reel=reel, overwrite=overwrite)
    destination = replace(destination, device=settings["device"], encoder=settings["encoder"])
    destination = destination.for_shards() if shards else destination
    seconds = None if timeout is None else parse_timeout(timeout)
    listed = [] if from_list is None else read_input_list(from_list)
    clips_to = destination.folder if set(VIDEOS) & set(destination.formats) else None
    videos = list_inputs([*inputs, *listed], clips_to, with_audio=settings["level"] == "chapter")
    is_single = len(videos) == 1 and ray is None and not listed and not any(map(is_folder, inputs))
    if videos[0].kind == "pipe" and not is_single:
        raise click.UsageError("a pipe goes with neither --ray nor --from-list")
    transcribe = "transcript" in (*formats, destination.text_format)
    marks_duplicates = bool(manifest or shards) and "duplicate" not in settings["controls"].drop
    detection = DetectSettings(**settings, decode_process=True, transcribe=transcribe, signature=marks_duplicates)
    plan = Plan(detection, destination, redo, seconds)
    plan.check(videos)
    if destination.folder:
        refuse_clashes(videos)
        prepare_folder(destination.folder)
    with open_manifest(manifest, shards, detection.controls, overwrite) as listing:
        if destination.file or is_single:
            segment_one(videos[0], plan, listing)
        else:
            segment_many(videos, plan, listing, workers, ray)
