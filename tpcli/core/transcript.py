"""What is said in a video, and when."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

SPEECH, NO_WORDS = "speech", "none"  # what --subtitles takes in place of a file


class Caption(NamedTuple):
    start: float  # seconds from the video's first frame
    end: float
    text: str  # plain, on one line


@dataclass(frozen=True)
class Transcript:
    source: str  # a subtitle file's name, such as "text track 0", or SPEECH
    captions: tuple[Caption, ...]  # by their starts

    def divided(self, times: Sequence[float]) -> list[str]:
        """The words before, between and after these times. A caption stays whole, in the part that has its middle."""
        parts: list[list[str]] = [[] for _ in range(len(times) + 1)]
        for start, end, text in self.captions:
            parts[bisect_right(times, (start + end) / 2)].append(text)
        return [" ".join(part) for part in parts]
