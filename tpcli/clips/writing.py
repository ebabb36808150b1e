"""Writing the clips of one level of a record."""

import logging
from bisect import bisect_left
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from tpcli.clips.checks import losses
from tpcli.clips.cutter import Clip, Cutter
from tpcli.clips.plan import plan_clips
from tpcli.clips.program import require_ffmpeg
from tpcli.clips.report import ClipFacts
from tpcli.core.files import scratch_folder
from tpcli.core.names import Named, Names
from tpcli.core.outputs import OutputFolder
from tpcli.core.progress import Progress
from tpcli.core.record import Record
from tpcli.core.settings import ClipSettings, Controls

FILES_A_USE = 1000

log = logging.getLogger(__name__)


def write_clips(
    record: Record,
    level: str,
    output: OutputFolder,
    stem: str,
    settings: ClipSettings,
    controls: Controls,
    progress: Progress,
) -> list[list[ClipFacts]]:
    """Write the clips of each exported segment, but for those that an earlier run finished, and tell of them all."""
    require_ffmpeg()
    video, folder, cutter = record.video, output.folder, Cutter(record.video, settings, controls, output)
    plans = plan_clips(record, level, settings, controls, cutter.ruler, cutter.keyframes())
    parts = [
        Named(number, frames, video.counter.label(video.tick(frames[0], cutter.ruler.time(frames[0]))), segment.title)
        for number, (plan, (segment, _)) in enumerate(zip(plans, record.openings(level), strict=True), 1)
        for frames in plan.parts
    ]
    names = Names(settings.name, stem, level, cutter.target.suffix)
    clips = [Clip(name, part.frames, part.timecode) for name, part in zip(names.fill(video, parts), parts, strict=True)]

    with scratch_folder(folder, f"{stem}.{level}") as scratch:
        missing = [clip for clip in clips if not output.holds(clip.name, cutter.recipe(clip))]
        for clip in missing:
            output.check(clip.name)
        if len(missing) < len(clips):
            log.info("%s: %d of the %d clips are there already", folder, len(clips) - len(missing), len(clips))
        if missing:
            cutter.cut(missing, scratch, progress)

    facts = map(cutter.facts, clips)
    report = [[next(facts) for _ in plan.parts] or [ClipFacts(no_clip=plan.no_clip)] for plan in plans]
    _warn(cutter, names, [folder / each.clip for own in report for each in own if each.clip])
    return report


def _warn(cutter: Cutter, names: Names, paths: list[Path]) -> None:
    source, folder, target = cutter.video.path, cutter.output.folder, cutter.target
    if paths and (lost := [*target.left_out, *losses(source, paths[0], cutter.settings)]):
        log.warning("%s: its %s clips do not keep: %s", source, target.suffix, ", ".join(lost))
    if older := leftovers(folder, names, paths):
        log.warning("%s: %d clips of an earlier split are still there, from %s on", folder, len(older), older[0].name)


class _Listing:
    """A large folder is listed once for many videos, as what an earlier split left was there before any of them."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._names, self._uses_left = folder, list[str](), 0

    def starting_with(self, prefix: str) -> list[str]:
        if self._uses_left <= 0:
            self._names = sorted(path.name for path in self.folder.iterdir())
            self._uses_left = len(self._names) // FILES_A_USE
        self._uses_left -= 1
        names = self._names
        later = (names[place] for place in range(bisect_left(names, prefix), len(names)))
        return list(takewhile(lambda name: name.startswith(prefix), later))


_listing_of = lru_cache(4)(_Listing)


def leftovers(folder: Path, names: Names, current: list[Path]) -> list[Path]:
    listed = _listing_of(folder.absolute()).starting_with(names.prefix())
    return sorted(filter(Path.exists, {folder / name for name in listed if names.fits(name)} - set(current)))
