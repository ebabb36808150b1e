"""What a user may call the things in an export."""

import re
from dataclasses import dataclass

from tpcli.core.errors import SettingError
from tpcli.core.record import Segment
from tpcli.core.settings import DEFAULT_NAME
from tpcli.export.text import one_line

BLACK_REELS = ("BL", "BLK", "BLACK")


@dataclass(frozen=True)
class Naming:
    stem: str
    template: str = DEFAULT_NAME  # of each segment's still
    reel: str | None = None


def check_reel(reel: str | None) -> None:
    if reel is not None and not re.fullmatch(r"[A-Za-z0-9_-]{1,32}", reel):
        raise SettingError(f"--reel {reel!r}: give up to 32 letters, digits, hyphens and underscores")
    if reel and reel.upper() in BLACK_REELS:
        raise SettingError(f"--reel {reel}: editors take that for black; give another name")


def segment_name(level: str, number: int, segment: Segment) -> str:
    """Its title on one line, or else such as `Shot 3`."""
    return one_line(segment.title or "").strip() or f"{level.title()} {number}"
