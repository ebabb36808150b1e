"""What decoding reveals about a video's clock."""

from array import array
from pathlib import Path

import numpy as np

from tpcli.record import Video
from tpcli.video.frames import Frame, Sizes, decoding
from tpcli.video.probe import Header, fingerprint


class Timeline:
    """Each frame's time, and which frames gave pictures: eight bytes for each."""

    def __init__(self) -> None:
        self._times, self._pictured = array("d"), array("q")
        self._end = 0.0

    def __len__(self) -> int:
        return len(self._times)

    def extend(self, frames: list[Frame]) -> None:
        self._times.extend(frame.time for frame in frames)
        self._pictured.extend(frame.number for frame in frames if frame.picture is not None)
        self._end = frames[-1].time + frames[-1].duration

    def time(self, frame: int) -> float:
        """Seconds since the first frame. One frame past the last is the video's end."""
        return round((self._times[frame] if frame < len(self) else self._end) - self._times[0], 6)

    @property
    def pictures(self) -> int:
        return len(self._pictured)

    def frame_at_sample(self, position: float) -> int:
        """Position n, on the scale of pictures, is the gap between picture n - 1 and picture n."""
        return int(np.interp(position - 0.5, np.arange(self.pictures), self._pictured) + 1)

    def sample_at_time(self, time: float) -> float:
        times = np.asarray(self._times)[self._pictured] - self._times[0]
        return float(np.interp(time, times, np.arange(self.pictures))) + 0.5

    def video(self, path: Path, header: Header) -> Video:
        lateness = (np.asarray(self._times) - self._times[0]) * float(header.rate) - np.arange(len(self))
        return Video(
            path=path.absolute(),
            frames=len(self),
            rate=header.rate,
            duration=self.time(len(self)),
            timecode=header.timecode,
            origin=round(self._times[0], 6),
            variable_rate=bool(np.abs(lateness).max() > 0.5),
            fingerprint=fingerprint(path),
        )


def read_timeline(path: Path) -> Timeline:
    """The times of a video that is not being segmented."""
    timeline = Timeline()
    with decoding(path, Sizes()) as batches:
        for frames in batches:
            timeline.extend(frames)
    return timeline
