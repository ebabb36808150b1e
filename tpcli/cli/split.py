"""`tpcli split`."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from tpcli.cli import options
from tpcli.cli.help import Command
from tpcli.cli.terminal import progress_bar, say, wrote
from tpcli.core.errors import VideoError
from tpcli.core.record import LEVELS
from tpcli.core.settings import ClipSettings, Controls, DetectSettings

GROUPS = {
    "Input": ["level", "video", "merge_gaps", "chapters"],
    "Output": ["out", "manifest", "shards", "overwrite"],
    "Segments": ["threshold", *(field.name for field in fields(Controls))],
    "Clips": [field.name for field in fields(ClipSettings)],
    "If the video must be segmented first": ["device", "encoder", "audio_track", "subtitles"],
}
EXAMPLES = [
    ("Cut the video that was segmented last", "tpcli split --out clips/"),
    ("Cut by a table that you have edited", "tpcli split movie.shot.csv --out clips/"),
    ("Cut at keyframes, without encoding", "tpcli split movie.mp4 --copy --out clips/"),
]


@click.command(cls=Command, groups=GROUPS, examples=EXAMPLES)
@click.argument("source", metavar="[INPUT]", required=False, type=options.PATH)
@click.option("--out", required=True, type=options.PATH, metavar="DIR", help="The folder for the clips.")
@click.option(
    "--level",
    type=click.Choice(LEVELS, case_sensitive=False),
    help="What to make a clip of.  [default: the level last asked for, or shot]",
)
@options.video
@options.merge_gaps
@options.chapters
@options.clips
@options.new_threshold
@options.controls
@options.manifest
@options.shards
@options.overwrite
@options.device
@options.encoder
@options.audio_track
@options.subtitles
def split(
    source: Path | None,
    out: Path,
    level: str | None,
    video: Path | None,
    merge_gaps: bool,
    chapters: bool,
    clips: ClipSettings,
    manifest: Path | None,
    shards: Path | None,
    overwrite: bool,
    **given: Any,
) -> None:
    """Cut a video into one clip for each segment.

    INPUT is a video, a record, an edited CSV or EDL, or a text with lines such as "0:00 Title".
    Without it, the newest record in the current folder is used.
    """
    from tpcli.results.destination import Destination
    from tpcli.results.manifest import open_manifest
    from tpcli.results.splitting import split_source

    settings = DetectSettings(**given, decode_process=True)
    destination = Destination(out, ("clips",), clips=clips, overwrite=overwrite, needs_clips=True)
    destination, listed = destination.for_shards() if shards else destination, []
    with open_manifest(manifest, shards, settings.controls, overwrite) as listing, progress_bar() as progress:
        saved = split_source(source, level, video, merge_gaps, chapters, settings, destination, progress)
        if listing:
            listing.add(saved, out)
            listed = listing.write()
    say(wrote([*saved.paths, *listed], saved.kept))
    if saved.record.video.cut_short:
        raise VideoError(f"{saved.record.video.location}: it is cut short, so its clips end early")
