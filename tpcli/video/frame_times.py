"""The time of every frame, which a moved boundary needs and a record does not hold."""

from dataclasses import replace
from pathlib import Path

from tpcli.core.record import Video
from tpcli.video.file import VideoFile
from tpcli.video.probe import fingerprint


def read_times(path: Path, known: Video | None) -> tuple[Video, list[float]]:
    """The video's facts, and each frame's time followed by the end. It is decoded only if its packets do not tell."""
    file = VideoFile(path, rate=known.rate if known else None)
    if known and known.fingerprint != fingerprint(path):
        known = None
    file.frame_count = known.frames if known else None
    video = file.describe(file.timeline)
    if known:
        video = replace(known, path=video.path) if file.index else replace(video, timecode=known.timecode)
    return video, [*map(file.timeline.time, range(video.frames)), video.duration]
