"""Image sequences: numbered pictures that one path names, as in `pictures/%04d.png`."""

import os
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from tpcli.core.errors import VideoError

PATTERN = re.compile(r"(.*)%(0?\d{0,2})d(.*\.(?:png|jpe?g|tiff?|dpx))", re.IGNORECASE)
BILLION = 10**9


@dataclass(frozen=True)
class ImageSequence:
    path: Path
    prefix: str
    digits: int
    suffix: str

    @classmethod
    def named_by(cls, path: Path) -> "ImageSequence | None":
        """None for any other path, and for a file that really has such a name."""
        parts = PATTERN.fullmatch(path.name)
        if not parts or os.path.lexists(path):
            return None
        return cls(path, parts[1], int(parts[2] or 0), parts[3])

    def picture(self, number: int) -> Path:
        return self.path.with_name(self._name(number))

    def numbers(self) -> range:
        """The pictures' numbers, which may start anywhere and have no gap."""
        try:
            found = self.found()
        except OSError as error:
            raise VideoError(f"{self.path}: cannot read its folder: {error.strerror}") from error
        if not found:
            raise VideoError(f"{self.path}: no picture has such a name; the first might be {self._name(1)}")
        for number, following in pairwise(found):
            if following != number + 1:
                gap = f"{self._name(number + 1)} is missing, and the next is {self._name(following)}"
                raise VideoError(f"{self.path}: there is a gap in the numbering: {gap}")
        return range(found[0], found[-1] + 1)

    def ffmpeg_pattern(self) -> tuple[str, int]:
        """With the number to start at. ffmpeg counts in 32 bits, so a longer number's first digits become text."""
        numbers, prefix, digits = self.numbers(), self.prefix, self.digits
        billions, start = divmod(numbers.start, BILLION) if numbers[-1] >= 2 * BILLION else (0, numbers.start)
        if start + len(numbers) > (BILLION if billions else 2 * BILLION):
            raise VideoError(f"{self.path}: its numbers pass {billions + 1} billion, which ffmpeg cannot count across")
        if billions:
            prefix, digits = self._name(numbers.start).removesuffix(self.suffix)[:-9], 9
        before = f"{self.path.absolute().parent}{os.sep}{prefix}".replace("%", "%%")
        return f"{before}%0{digits}d{self.suffix.replace('%', '%%')}", start

    def _name(self, number: int) -> str:
        return f"{self.prefix}{number:0{self.digits}}{self.suffix}"

    def found(self) -> list[int]:
        form = re.compile(f"{re.escape(self.prefix)}([0-9]+){re.escape(self.suffix)}")
        with os.scandir(self.path.parent) as entries:
            matches = filter(None, (form.fullmatch(entry.name) for entry in entries))
            return sorted(int(match[1]) for match in matches if match[0] == self._name(int(match[1])))


def video_exists(path: Path) -> bool:
    """Whether there is a file, or any picture of an image sequence."""
    sequence = ImageSequence.named_by(path)
    return path.parent.is_dir() and bool(sequence.found()) if sequence else path.is_file()


def video_stem(path: Path) -> str:
    """What results are named after. For `take_%04d.png` that is `take`, and for `reel/%04d.png` it is `reel`."""
    sequence = ImageSequence.named_by(path)
    if not sequence:
        return path.stem
    return sequence.prefix.strip("._- ") or path.resolve().parent.name or "pictures"
