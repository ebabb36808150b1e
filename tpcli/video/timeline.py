"""What decoding reveals about a video's clock."""

from array import array
from bisect import bisect_left
from pathlib import Path

import numpy as np

from tpcli.core.record import Video
from tpcli.core.times import SLACK
from tpcli.video.frames import Frame
from tpcli.video.index import Index
from tpcli.video.probe import Header

SLOT_TOLERANCE = 1e-7  # slots; rounding must not put a frame on the edge of one into the one before


class Timeline:
    """Each frame's time, and which frames gave pictures: eight bytes for each."""

    def __init__(self) -> None:
        self._times, self._pictured = array("d"), array("q")
        self._end, self._jumped = 0.0, False

    @classmethod
    def from_index(cls, index: Index) -> "Timeline":
        timeline = cls()
        timeline._times.frombytes((index.stamps * index.unit.numerator / index.unit.denominator).tobytes())
        timeline._end = float(index.end * index.unit)
        return timeline

    def __len__(self) -> int:
        return len(self._times)

    def extend(self, frames: list[Frame]) -> None:
        self._times.extend(frame.time for frame in frames)
        self._pictured.extend(frame.number for frame in frames if frame.picture is not None)
        self._end = frames[-1].time + frames[-1].duration
        self._jumped |= frames[-1].jumped

    def add(self, time: float, duration: float, jumped: bool) -> None:
        self._times.append(time)
        self._end = time + duration
        self._jumped |= jumped

    def number_in(self, whole: "Timeline", frame: int) -> int:
        """Where a frame of this excerpt lies in the whole video."""
        return bisect_left(whole._times, (self._times[frame] if frame < len(self) else self._end) - SLACK / 2)

    def time(self, frame: int) -> float:
        """Seconds since the first frame. One frame past the last is the video's end."""
        return round((self._times[frame] if frame < len(self) else self._end) - self._times[0], 6)

    def sampled_frames(self, per_second: int) -> np.ndarray:
        """The frames that give pictures: the first of each slot of time."""
        slots = np.floor((np.asarray(self._times) - self._times[0]) * per_second + SLOT_TOLERANCE)
        return np.flatnonzero(np.diff(slots, prepend=-1))

    def sample_at_time(self, time: float) -> float:
        """Position n, on the scale of pictures, is the gap between picture n - 1 and picture n."""
        times = np.asarray(self._times)[self._pictured] - self._times[0]
        return float(np.interp(time, times, np.arange(len(times)))) + 0.5

    def video(self, path: Path, header: Header, fingerprint: str, cut_short: bool) -> Video:
        lateness = (np.asarray(self._times) - self._times[0]) * float(header.rate) - np.arange(len(self))
        return Video(
            path=path.absolute(),
            frames=len(self),
            rate=header.rate,
            duration=self.time(len(self)),
            timecode=header.timecode,
            origin=round(self._times[0], 6),
            variable_rate=bool(np.abs(lateness).max() > 0.5),
            fingerprint=fingerprint,
            clock_jumps=self._jumped,
            cut_short=cut_short,
            media=header.media if header.width else None,
            audio_only=not header.width,
        )
