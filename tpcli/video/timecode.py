"""SMPTE timecode, in integers. It labels the frame count, never the clock."""

import re
from dataclasses import dataclass
from fractions import Fraction

DROP_FRAME_RATES = (Fraction(30000, 1001), Fraction(60000, 1001))
LABEL = re.compile(r"(\d{1,2}):(\d\d):(\d\d)([:;.])(\d{2,3})")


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
        minutes = int(parts[1]) * 60 + int(parts[2])
        start = (minutes * 60 + int(parts[3])) * counter.base + int(parts[5])
        return cls(rate, counter.drop_frame, start - counter._dropped * (minutes - minutes // 10))

    @property
    def base(self) -> int:
        """Labels in a second."""
        return max(1, round(self.rate))

    @property
    def _dropped(self) -> int:
        """Labels skipped at the start of each minute but every tenth."""
        return self.base // 15 if self.drop_frame else 0

    def label(self, frame: int) -> str:
        count, dropped = self.start + frame, self._dropped
        tens, rest = divmod(count, 600 * self.base - 9 * dropped)
        count += dropped * (9 * tens + max(0, (rest - dropped) // (60 * self.base - dropped)))
        seconds, frames = divmod(count, self.base)
        clock = f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        return f"{clock}{';' if self.drop_frame else ':'}{frames:02}"
