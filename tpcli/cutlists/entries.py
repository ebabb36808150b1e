"""What a cut list says, before it is held against its video."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tpcli.core.errors import RecordError


class Moment(NamedTuple):
    """One cell that gives a place in the film, or a length."""

    name: str  # of its column
    text: str  # as written
    unit: Literal["frames", "seconds", "timecode"]
    value: float = 0.0  # frames from 0, or seconds; a timecode has only its text
    slack: float = 0.0  # seconds by which a spreadsheet may have rounded it
    hourless: bool = False  # written as minutes and seconds, so that a spreadsheet may have left the hours off


@dataclass
class Entry:
    """One row or event. Each edge may be given in several columns, or in none."""

    line: int
    starts: list[Moment]
    ends: list[Moment]
    lengths: list[Moment] = field(default_factory=list)
    kind: str = "cut"
    score: float = 1.0
    blend: int = 0  # frames in the transition that opens it
    blend_follows: bool = False  # the transition begins at the entry's start, and is not centred on it
    blend_lead: int | None = None  # the transition's frames before the entry's start, where the list says
    level: str = ""
    video: str = ""
    title: str = ""
    drop_frame: bool | None = None  # None where the list does not say


class LineError(RecordError):
    """A fault in one line. `read_cut_list` adds the file's name."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")
