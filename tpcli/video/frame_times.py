"""The time of every frame, which a moved boundary needs and a record does not hold."""

from dataclasses import replace
from pathlib import Path

from tpcli.core.record import Video
from tpcli.video.index import index_of, read_index
from tpcli.video.probe import fingerprint, probe
from tpcli.video.timeline import Timeline, read_timeline


def read_times(path: Path, known: Video | None) -> tuple[Video, list[float]]:
    """The video's facts, and each frame's time followed by the end. It is decoded only if its packets do not tell."""
    header = probe(path)
    if known and known.fingerprint != fingerprint(path):
        known = None
    index = index_of(path, header, known.frames) if known else read_index(path, header)
    timeline = Timeline.from_index(index) if index else read_timeline(path)
    video = timeline.video(path, header)
    if known:
        video = replace(known, path=video.path) if index else replace(video, timecode=known.timecode)
    return video, [*map(timeline.time, range(video.frames)), video.duration]
