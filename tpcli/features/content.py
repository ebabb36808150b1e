"""Measuring where a picture is blank or static, and its opening and closing fades, from the decode's thumbnails."""

from array import array

import numpy as np

from tpcli.core.content import Content, Span
from tpcli.model.devices import on_host
from tpcli.video.frames import Frame

BLANK_DEVIATION, BLANK_RANGE = 2.0, 24  # grey levels; the range keeps a small title on black from counting as blank
STATIC_CHANGE = 8  # grey levels by which any part may differ from the first frame of its run
SHORTEST_STATIC = 0.4  # seconds
LONGEST_FADE = 6  # seconds


class ContentMeter:
    def __init__(self) -> None:
        self._contrast, self._blank = array("f"), bytearray()
        self._static: list[Span] = []
        self._run: tuple[Frame, np.ndarray] | None = None  # the first frame of the run in progress, and its picture
        self._start = self._end = 0.0

    def push(self, frames: list[Frame]) -> None:
        pictures = _halved(on_host([frame.thumbnail for frame in frames]))
        contrast, blank = flatness(pictures)
        if not self._blank:
            self._start = frames[0].time
        self._contrast.extend(contrast.tolist())
        self._blank.extend(blank.tolist())
        for frame, picture in zip(frames, pictures, strict=True):
            if self._run is None or np.abs(picture - self._run[1]).max() > STATIC_CHANGE:
                self._close_run(frame.number, frame.time)
                self._run = frame, picture
        self._end = frames[-1].time + frames[-1].duration

    def content(self) -> Content:
        self._close_run(len(self._blank), self._end)
        contrast, blank = np.asarray(self._contrast), np.frombuffer(self._blank, bool)
        edges = np.flatnonzero(np.diff(blank, prepend=False, append=False)).tolist()
        rate = len(blank) / (self._end - self._start)
        return Content(
            blank=tuple(zip(edges[::2], edges[1::2], strict=True)),
            static=tuple(self._static),
            fade_in=_fade_length(contrast, blank, rate),
            fade_out=_fade_length(contrast[::-1], blank[::-1], rate),
        )

    def _close_run(self, end: int, time: float) -> None:
        if self._run and time - self._run[0].time >= SHORTEST_STATIC and end - self._run[0].number > 1:
            self._static.append((self._run[0].number, end))
        self._run = None


def flatness(pictures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each picture's contrast, and whether it is blank, for [T, RGB, H, W]. A tape's dark rim does not count."""
    inner = pictures[..., 1:-1, 1:-1].reshape(len(pictures), 3, -1)
    contrast = inner.std(2).mean(1)
    return contrast, (contrast <= BLANK_DEVIATION) & (np.ptp(inner, axis=2).max(1) <= BLANK_RANGE)


def _halved(thumbnails: np.ndarray) -> np.ndarray:
    """From uint8 [T, H, W, RGB] to float [T, RGB, H / 2, W / 2], in which noise is weaker."""
    rows = np.add(thumbnails[:, ::2], thumbnails[:, 1::2], dtype=np.uint16).transpose(0, 3, 1, 2)
    return np.add(rows[..., ::2], rows[..., 1::2], dtype=np.float32, order="C") / 4


def _fade_length(contrast: np.ndarray, blank: np.ndarray, rate: float) -> int:
    """The frames from the start to where the contrast stops rising, if it rose by degrees from little or none."""
    lit = int(blank.argmin())
    rising, look_ahead = contrast[lit : lit + round(LONGEST_FADE * rate) + 1], max(2, round(rate / 5))
    for step in range(1, len(rising)):
        pace = (rising[step] - rising[0]) / step
        gain = rising[step : step + look_ahead + 1].max() - rising[step]
        if gain <= 0.2 * pace * look_ahead:
            largest_step = np.diff(rising[: step + 1], prepend=contrast[0]).max()
            is_fade = contrast[0] < 0.3 * rising[step] and largest_step < 0.6 * rising[step]
            return lit + step if is_fade else 0
    return 0
