"""What is said in a video, and when."""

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
