"""SMPTE timecode, in integers. It labels the frame count, never the clock."""

import re
from dataclasses import dataclass
from fractions import Fraction

DROP_FRAME_RATES = (Fraction(30000, 1001), Fraction(60000, 1001))
LABEL = re.compile(r"(\d{1,2})[:;](\d\d)[:;](\d\d)([:;.])(\d{2,3})")


@dataclass(frozen=True)
class Timecode:
    """Labels the frames of one video."""

    rate: Fraction
    drop_frame: bool = False
    start: int = 0  # frames from midnight to the video's first

    @classmethod
    def starting_at(cls, label: str | None, rate: Fraction) -> "Timecode":
        """Count from a label such as 01:00:00:00, or from zero. A semicolon before the frames means drop frame."""
        if label is None:
            return cls(rate)
        if not (parts := LABEL.fullmatch(label)):
            raise ValueError(f"{label!r} is not a timecode")
        counter = cls(rate, parts[4] != ":" and rate in DROP_FRAME_RATES)
        return cls(rate, counter.drop_frame, counter._since_midnight(*_fields(label)))

    @property
    def base(self) -> int:
        """Labels in a second."""
        return max(1, round(self.rate))

    @property
    def day(self) -> int:
        """Labels from midnight to midnight."""
        return self._since_midnight(24, 0, 0, 0)

    @property
    def _dropped(self) -> int:
        """Labels skipped at the start of each minute but every tenth."""
        return self.base // 15 if self.drop_frame else 0

    def count(self, label: str) -> int:
        """Frames from midnight to a label that someone typed, which must be one that this counter uses."""
        count = self._since_midnight(*_fields(label))
        if _fields(self.label(count - self.start)) != _fields(label):
            counting = f"{float(self.rate):.5g} fps{', drop frame' if self.drop_frame else ''}"
            raise ValueError(f"there is no timecode {label} at {counting}")
        return count

    def _since_midnight(self, hours: int, minutes: int, seconds: int, frames: int) -> int:
        minutes += hours * 60
        return (minutes * 60 + seconds) * self.base + frames - self._dropped * (minutes - minutes // 10)

    def label(self, frame: int) -> str:
        count, dropped = (self.start + frame) % self.day, self._dropped
        tens, rest = divmod(count, 600 * self.base - 9 * dropped)
        count += dropped * (9 * tens + max(0, (rest - dropped) // (60 * self.base - dropped)))
        seconds, frames = divmod(count, self.base)
        clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        return f"{clock}{';' if self.drop_frame else ':'}{frames:02}"


def checked_start(label: str, rate: Fraction) -> str:
    """A start that someone typed, in its usual spelling."""
    counter = Timecode.starting_at(label, rate)
    if ";" in label and not counter.drop_frame:
        raise ValueError(f"{label} is drop frame, which exists at 29.97 and 59.94 fps but not at {float(rate):.5g}")
    counter.count(label)
    return counter.label(0)


def _fields(label: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", label)]
