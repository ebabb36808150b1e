"""Holding --min-length and --max-length for a clip as it is written."""

from fractions import Fraction
from math import ceil, floor

from tpcli.core.errors import SettingError
from tpcli.core.settings import Controls
from tpcli.core.times import SLACK, Ruler, Time, parse_time


class Lengths:
    """A length in frames counts the video's, also where the clips get another `rate`."""

    def __init__(self, controls: Controls, ruler: Ruler, rate: Fraction | None) -> None:
        self.shortest, self.longest = controls.min_length, controls.max_length
        self.ruler, self.rate = ruler, rate

    def latest_end(self, start: int) -> int:
        return self.ruler.video.frames if self.longest is None else self.ruler.within(start, self.longest)

    def fault(self, frames: range) -> str | None:
        """Why these frames cannot be a clip, as a key of NO_CLIP."""
        if frames.stop < self.ruler.after(frames.start, self.shortest or 0):
            return "short"
        return "long" if frames.stop > self.latest_end(frames.start) else None

    def count(self, frames: range) -> int:
        """The clip's own number of frames: the nearest to its length that keeps within the limits."""
        if self.rate is None:
            return len(frames)
        start, rate = frames.start, float(self.rate)
        count = round((self.ruler.time(frames.stop) - self.ruler.time(start)) * rate)
        fewest = max(1, ceil((self._seconds(start, self.shortest or 0) - SLACK) * rate))
        if self.longest is None:
            return max(count, fewest)
        most = floor((self._seconds(start, self.longest) + SLACK) * rate)
        if most < fewest:
            limits = f"--min-length {self.shortest or 0} and --max-length {self.longest}"
            raise SettingError(f"{self.ruler.video.path}: at --fps {rate:.5g}, no length lies between {limits}")
        return min(max(count, fewest), most)

    def _seconds(self, start: int, length: Time) -> float:
        """Past the video's end, frames are taken to last as its rate says."""
        unit, value = parse_time(length)
        if unit == "seconds":
            return value
        end, video = self.ruler.after(start, length), self.ruler.video
        beyond = max(0, end - video.frames) / video.rate
        return self.ruler.time(min(end, video.frames)) - self.ruler.time(start) + float(beyond)
