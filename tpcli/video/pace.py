"""The slow pace: about eight of a video's frames a second, evenly spaced, whatever its frame rate."""

import math
from collections.abc import Iterable

SHORTEST_GAP = 0.114  # seconds: every third frame at 24 or 25 a second, every fourth at 30, every seventh at 60
LONGEST_STRIDE = 32  # frames; so that a clock which barely moves cannot make a window of any size


class SlowPace:
    """Chooses the samples: the first frame, and then each that comes long enough after the last sample."""

    def __init__(self) -> None:
        self._time, self._passed = -math.inf, 0

    def flags(self, times: Iterable[float]) -> list[bool]:
        """For each of the next frames, whether it is a sample."""
        flags = []
        for time in times:
            self._passed += 1
            flags.append(time - self._time >= SHORTEST_GAP or self._passed >= LONGEST_STRIDE)
            if flags[-1]:
                self._time, self._passed = time, 0
        return flags
