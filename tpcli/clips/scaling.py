"""Giving a clip's frames the size asked for, upright."""

from fractions import Fraction

import av

from tpcli.core.errors import SettingError
from tpcli.core.settings import Scale
from tpcli.video.display import Filter
from tpcli.video.probe import LARGEST_SIDE, Header, on_its_side


def scaled_size(scale: Scale, header: Header) -> tuple[int, int]:
    """As displayed. A negative side keeps the shape, rounded to a multiple of that side as ffmpeg does."""
    width, height = scale
    if width < 0:
        width = _multiple(Fraction(height * header.width, header.height), -width)
    if height < 0:
        height = _multiple(Fraction(width * header.height, header.width), -height)
    if width * height > LARGEST_SIDE**2:
        raise SettingError(f"--scale gives {width}x{height}, which has more pixels than {LARGEST_SIDE}x{LARGEST_SIDE}")
    return width, height


def _fitted(width: int, height: int, header: Header, fit: str) -> tuple[int, int]:
    """The size with the picture's own shape that just covers this one, to be cropped, or just lies within it."""
    factor = (max if fit == "crop" else min)(Fraction(width, header.width), Fraction(height, header.height))
    return _multiple(header.width * factor, 2), _multiple(header.height * factor, 2)


def _multiple(side: Fraction, step: int) -> int:
    return max(1, int(side / step + Fraction(1, 2))) * step


class Upright:
    """Turns frames as their video's display matrix says and, given a scale, resizes them."""

    def __init__(self, header: Header, scale: Scale | None, fit: str | None) -> None:
        sideways = on_its_side(header.matrix)
        a, b, _, c, d = header.matrix[:5]
        across, down = (c, b) if sideways else (a, d)
        turns = [("transpose", "cclock_flip", sideways), ("hflip", "", across < 0), ("vflip", "", down < 0)]
        self._filters = [Filter(name, arguments) for name, arguments, needed in turns if needed]
        self._field = None
        self.pixel_aspect = 1 / header.pixel_aspect if sideways else header.pixel_aspect
        if scale:
            width, height = scaled_size(scale, header)
            self._field = Filter("field", "top")
            across, down = _fitted(width, height, header, fit) if fit else (width, height)
            self._filters.insert(0, Filter("scale", f"{down}:{across}" if sideways else f"{across}:{down}"))
            if fit:
                self._filters.append(Filter(fit, f"{width}:{height}" + (":-1:-1" if fit == "pad" else "")))  # centred
            stretch = Fraction(header.width * height, header.height * width).limit_denominator(255)
            self.pixel_aspect = stretch if min(scale) > 0 and not fit else Fraction(1)

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        if self._field and frame.interlaced_frame:  # scaling would blend its two moments
            frame = self._field(frame)
        for step in self._filters:
            frame = step(frame)
        return frame
