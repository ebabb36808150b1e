"""Writing the clips of one level of a record."""

import logging
import re

from tpcli.clips.checks import losses
from tpcli.clips.cutter import Clip, Cutter
from tpcli.clips.plan import plan_clips
from tpcli.clips.program import require_ffmpeg
from tpcli.clips.report import ClipFacts
from tpcli.core.errors import OutputError
from tpcli.core.files import scratch_folder
from tpcli.core.names import Named, Names
from tpcli.core.outputs import OutputFolder
from tpcli.core.progress import Progress
from tpcli.core.record import Record
from tpcli.core.settings import CONTAINERS, ClipSettings, Controls

log = logging.getLogger(__name__)


def write_clips(
    record: Record,
    level: str,
    output: OutputFolder,
    stem: str,
    settings: ClipSettings,
    controls: Controls,
    progress: Progress,
    required: bool,
) -> list[list[ClipFacts]]:
    """Write the clips of each exported segment, but for those that an earlier run finished, and tell of them all.

    Once they are whole, the other clips of an earlier split go. If clips are `required`, having none is an error.
    """
    require_ffmpeg()
    video, folder = record.video, output.folder
    cutter = Cutter(record.video, settings, controls, output, f"{stem}.{level} clips")
    plans = plan_clips(record, level, settings, controls, cutter.ruler, cutter.keyframes())
    parts = [
        Named(number, frames, video.counter.label(video.tick(frames[0], cutter.ruler.time(frames[0]))), segment.title)
        for number, (plan, (segment, _)) in enumerate(zip(plans, record.openings(level), strict=True), 1)
        for frames in plan.parts
    ]
    names = Names(settings.name, stem, level, cutter.target.suffix)
    clips = [Clip(name, part.frames, part.timecode) for name, part in zip(names.fill(video, parts), parts, strict=True)]

    with scratch_folder(folder, f"{stem}.{level}") as scratch:
        output.check_series(cutter.series)
        missing = [clip for clip in clips if not output.holds(clip.name, cutter.recipe(clip))]
        for clip in missing:
            output.check(clip.name)
        if missing:
            cutter.cut(missing, scratch, progress)

        facts = map(cutter.facts, clips)
        report = [[next(facts) for _ in plan.parts] or [ClipFacts(no_clip=plan.no_clip)] for plan in plans]
        paths = [folder / each.clip for own in report for each in own if each.clip]
        if required and not paths:
            raise OutputError(f"{video.path}: no {level} is left to make a clip of")
        usual_names = rf"{re.escape(stem)}\.{level}-\d+(-.*)?\.({'|'.join(CONTAINERS)})"
        if removed := output.remove_superseded(cutter.series, paths, usual_names):
            log.info("%s: removed %d of the clips, which an earlier split had left", folder, len(removed))
    if paths and (lost := [*cutter.target.left_out, *losses(video.path, paths[0], settings)]):
        log.warning("%s: its %s clips do not keep: %s", video.path, cutter.target.suffix, ", ".join(lost))
    return report
