"""Which frames each clip holds, and what it is called."""

import logging
import re
from collections import Counter
from pathlib import Path
from string import Formatter
from typing import NamedTuple

import numpy as np

from tpcli.core.errors import SettingError
from tpcli.core.record import Record
from tpcli.core.settings import ClipSettings
from tpcli.core.times import Ruler
from tpcli.video.index import Index

log = logging.getLogger(__name__)


class Clip(NamedTuple):
    name: str
    frames: range
    timecode: str


def clip_frames(record: Record, level: str, settings: ClipSettings, ruler: Ruler) -> dict[int, range]:
    """The frames of each kept segment by its number in the exports, less what is trimmed."""
    spans = {boundary.frame: boundary.span for boundary in record.levels[level].boundaries}
    openings, clips = record.openings(level), {}
    for number, (segment, _) in enumerate(openings, 1):
        start, end = segment.start_frame, segment.end_frame
        if settings.trim_transitions:
            start, end = max(start, spans.get(start, (0, 0))[1]), min(end, spans.get(end, (end, end))[0])
        if settings.trim is not None and start < end:
            start, end = ruler.after(start, settings.trim), ruler.before(end, settings.trim)
        if start < end:
            clips[number] = range(start, end)
    _name_missing(record.video.path, set(range(1, len(openings) + 1)) - set(clips), "nothing is left after trimming")
    return clips


def at_keyframes(path: Path, clips: dict[int, range], index: Index, ruler: Ruler) -> dict[int, range]:
    """Move each cut to the nearest keyframe, and say so."""
    possible = np.append(np.searchsorted(index.stamps, index.keyframes), len(index))
    cuts = sorted({edge for frames in clips.values() for edge in (frames.start, frames.stop)})
    moved = {cut: int(possible[np.abs(possible - cut).argmin()]) for cut in cuts}
    for cut, frame in moved.items():
        if frame != cut:
            distance = (frame - cut, ruler.time(frame) - ruler.time(cut))
            log.warning("%s: the cut at frame %d moved to %d, by %+d frames (%+.3f s)", path, cut, frame, *distance)
    copied = {number: range(moved[frames.start], moved[frames.stop]) for number, frames in clips.items()}
    _name_missing(path, {number for number, frames in copied.items() if not frames}, "both cuts moved to one keyframe")
    return {number: frames for number, frames in copied.items() if frames}


def _name_missing(path: Path, numbers: set[int], cause: str) -> None:
    if numbers:
        log.warning("%s: no clip for segment %s: %s", path, ", ".join(map(str, sorted(numbers))), cause)


class Names:
    """Fills a name template. Numbers get enough digits to sort in film order."""

    def __init__(self, template: str, stem: str, level: str, suffix: str) -> None:
        self._parts = list(Formatter().parse(f"{template}.{suffix}"))
        self._fixed: dict[str, int | str] = {"stem": stem, "level": level}

    def clips(self, ranges: dict[int, range], ruler: Ruler) -> list[Clip]:
        video, clips = ruler.video, []
        widths = {"number": f"0{max(3, len(str(max(ranges, default=0))))}"}
        widths |= dict.fromkeys(("start_frame", "end_frame"), f"0{len(str(video.frames))}")
        for number, frames in ranges.items():
            timecode = video.counter.label(video.tick(frames.start, ruler.time(frames.start)))
            values = self._fixed | {"number": number, "start_frame": frames.start, "end_frame": frames.stop}
            values["timecode"] = re.sub("[:;]", "-", timecode)
            name = "".join(
                text + (format(values[field], width or widths.get(field, "")) if field else "")
                for text, field, width, _ in self._parts
            )
            clips.append(Clip(name, frames, timecode))
        for name, uses in Counter(clip.name for clip in clips).most_common(1):
            if uses > 1:
                raise SettingError(f"{video.path}: {uses} clips would be called {name}; add {{number}} to --name")
        return clips

    def fits(self, name: str) -> bool:
        """Whether the template could have given this name."""
        pattern = "".join(
            re.escape(f"{text}{self._fixed.get(field or '', '')}")
            + (r"[\d-]+" if field not in (None, *self._fixed) else "")
            for text, field, _, _ in self._parts
        )
        return bool(re.fullmatch(pattern, name))
