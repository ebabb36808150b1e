"""The time of every frame, which a moved boundary needs and a record does not hold."""

from dataclasses import replace
from pathlib import Path

from tpcli.record import Video
from tpcli.video.index import index_of
from tpcli.video.probe import fingerprint, probe
from tpcli.video.timeline import read_timeline


def read_times(path: Path, known: Video | None) -> tuple[Video, list[float]]:
    """The video's facts, and each frame's time followed by the end. A record of the same file spares decoding it."""
    header = probe(path)
    if known and known.fingerprint != fingerprint(path):
        known = None
    if known and (index := index_of(path, header, known.frames)):
        times = ((index.stamps - index.stamps[0]) * float(index.unit)).round(6).tolist()
        return replace(known, path=path.absolute()), [*times, known.duration]
    timeline = read_timeline(path)
    video = timeline.video(path, header)
    times = [timeline.time(frame) for frame in range(video.frames + 1)]
    return replace(video, timecode=known.timecode) if known else video, times
