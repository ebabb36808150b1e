"""Measuring what a picture does, from the decode's thumbnails: all that a record's `Content` holds."""

from array import array
from collections.abc import Sequence
from heapq import nlargest
from itertools import pairwise

import numpy as np

from tpcli.core.content import MOST, Content, Measures, Span, overlaps
from tpcli.video.frames import LUMA, Frame, block_means

# Sizes of change are in grey levels of 255, in pictures of 32 by 18 pixels.
BLANK_DEVIATION, BLANK_RANGE = 2.0, 24  # the range keeps a small title on black from counting as blank
STATIC_CHANGE = 8  # by which any part may differ from the first frame of its run
FAINT_CHANGE, CHANGE_BY_CONTRAST = 3, 0.4  # a picture with little contrast is allowed less
NOISE_PEAK, LARGEST_NOISE = 6, 32  # noise is everywhere alike, so its peak is few times its mean
SHORTEST_STATIC = 0.4  # seconds
LONGEST_FADE = 6  # seconds

# A shot barely moves if two static runs hold the first share of its frames, and something moves in at most the second.
RESTING_SHARE, MOVING_SHARE = 0.6, 0.15
DARK_MEAN, DARK_PEAK = 16, 48  # of a shot that is nearly black

BLOCKS = (6, 4)  # across and down, of the parts whose motion is measured
FAINTEST_SLOPE = 4.0  # squared; it keeps the noise in a flat part from counting as motion
VISIBLE_SPEED, VISIBLE_CHANGE = 0.02, 0.5  # widths a second, and grey levels: of a part in which something moves


class ContentMeter:
    def __init__(self) -> None:
        self._contrast, self._blank = array("f"), bytearray()
        self._brightness, self._motion, self._is_dark, self._is_moving = (bytearray() for _ in range(4))
        self._sharp_frames, self._sharpness = array("q"), array("f")
        self._static: list[Span] = []
        self._run: tuple[Frame, np.ndarray, float] | None = None  # its first frame, its picture, the change allowed
        self._previous: np.ndarray | None = None
        self._start = self._end = 0.0

    def push(self, frames: list[Frame], thumbnails: np.ndarray) -> None:
        """`thumbnails` are those of the frames, as uint8 [T, H, W, RGB]."""
        pictures = _halved(thumbnails)
        contrast, blank = flatness(pictures)
        if not self._blank:
            self._start = frames[0].time
        self._contrast.extend(contrast.tolist())
        self._blank += blank.tobytes()
        self._measure(frames, (LUMA @ pictures.reshape(len(frames), 3, -1)).reshape(-1, *pictures.shape[2:]))
        for frame, picture, own_contrast in zip(frames, pictures, contrast.tolist(), strict=True):
            if self._run is None or _has_changed(picture, *self._run[1:]):
                self._close_run(frame.number, frame.time)
                self._run = frame, picture, min(STATIC_CHANGE, FAINT_CHANGE + CHANGE_BY_CONTRAST * own_contrast)
            if frame.sharpness is not None:
                self._sharp_frames.append(frame.number)
                self._sharpness.append(frame.sharpness)
        self._end = frames[-1].time + frames[-1].duration

    def content(self, transitions: Sequence[Span]) -> Content:
        """`transitions` are those between the shots."""
        count = len(self._blank)
        self._close_run(count, self._end)
        contrast, blank = np.asarray(self._contrast), np.array(self._blank, bool)
        rate = count / (self._end - self._start)
        fade_in, fade_out = _fade_length(contrast, blank, rate), _fade_length(contrast[::-1], blank[::-1], rate)
        between = pairwise([(0, fade_in), *transitions, (count - fade_out, count)])
        resting = [(start, end) for (_, start), (end, _) in between if self._barely_moves(start, end)]
        for start, end in resting:
            blank[start:end] |= sum(self._is_dark[start:end]) >= MOST * (end - start)
        motion = np.array(self._motion, np.uint8)
        motion[[start for start, end in transitions if start == end]] = 0  # a cut is no motion
        measures = Measures(0, bytes(self._brightness), motion.tobytes(), self._sharpness_by_frame(transitions))
        edges = np.flatnonzero(np.diff(blank, prepend=False, append=False)).tolist()
        blank_runs = tuple(zip(edges[::2], edges[1::2], strict=True))
        return Content(blank_runs, _merged([*self._static, *resting]), fade_in, fade_out, measures)

    def _measure(self, frames: list[Frame], greys: np.ndarray) -> None:
        brightness = greys.mean((1, 2))
        self._brightness += _stored(brightness / 255)
        self._is_dark += ((brightness <= DARK_MEAN) & (greys.max((1, 2)) <= DARK_PEAK)).tobytes()
        before = greys[:1] if self._previous is None else self._previous
        distances, is_motion = block_motion(np.concatenate([before, greys]))
        speeds = distances / np.array([max(frame.duration, 1e-3) for frame in frames], np.float32)[:, None]
        self._motion += _stored(speeds.mean(1))
        self._is_moving += (is_motion & (speeds > VISIBLE_SPEED)).any(1).tobytes()
        self._previous = greys[-1:]

    def _close_run(self, end: int, time: float) -> None:
        if self._run and time - self._run[0].time >= SHORTEST_STATIC and end - self._run[0].number > 1:
            self._static.append((self._run[0].number, end))
        self._run = None

    def _barely_moves(self, start: int, end: int) -> bool:
        """Words or a logo may appear or fade, as that is no movement."""
        rests = sum(nlargest(2, overlaps(self._static, start, end))) >= RESTING_SHARE * (end - start)
        return start < end and rests and sum(self._is_moving[start + 1 : end]) <= MOVING_SHARE * (end - start)

    def _sharpness_by_frame(self, transitions: Sequence[Span]) -> bytes:
        """Each frame has that of the latest sample, or of the next if that alone is in its shot."""
        samples, frames = np.asarray(self._sharp_frames), np.arange(len(self._blank))
        before = (np.searchsorted(samples, frames, "right") - 1).clip(min=0)
        after = np.minimum(before + 1, len(samples) - 1)
        shot = np.searchsorted([(start + end) // 2 for start, end in transitions], frames, "right")
        takes_next = (shot[samples[before]] != shot) & (shot[samples[after]] == shot)
        return _stored(np.asarray(self._sharpness)[np.where(takes_next, after, before)])


def block_motion(greys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each block moves between [T, H, W] pictures, in picture widths, by the method of Lucas and Kanade.

    The second [T - 1, blocks] array says whether that explains most of a change that can be seen.
    """
    sums, change = greys[1:] + greys[:-1], greys[1:, 1:-1, 1:-1] - greys[:-1, 1:-1, 1:-1]
    across, down = (sums[:, 1:-1, 2:] - sums[:, 1:-1, :-2]) / 4, (sums[:, 2:, 1:-1] - sums[:, :-2, 1:-1]) / 4
    pairs = (across, across), (down, down), (across, down), (across, change), (down, change), (change, change)
    product = np.empty_like(change)
    xx, yy, xy, xt, yt, tt = (block_means(np.multiply(*pair, out=product), *BLOCKS) for pair in pairs)
    xx, yy = xx + FAINTEST_SLOPE, yy + FAINTEST_SLOPE
    determinant = xx * yy - xy * xy
    right, below = (yy * xt - xy * yt) / determinant, (xx * yt - xy * xt) / determinant
    explained = right * xt + below * yt + FAINTEST_SLOPE * (right * right + below * below)
    return np.hypot(right, below) / greys.shape[2], (explained > tt / 2) & (tt > VISIBLE_CHANGE**2)


def _has_changed(picture: np.ndarray, first: np.ndarray, allowed: float) -> bool:
    sizes = np.abs(change := picture - first).ravel()
    peak = sizes.item(sizes.argmax())  # which takes half the time of max
    if not allowed < peak <= LARGEST_NOISE:
        return peak > allowed
    if peak * sizes.size > NOISE_PEAK * sizes.sum():
        return True
    # A pan, or a change of light, may be everywhere too. Unlike noise, it is alike in neighbouring pixels.
    likeness = max(np.vdot(change[:, 1:], change[:, :-1]), np.vdot(change[..., 1:], change[..., :-1]))
    return bool(likeness > np.vdot(change, change) / 3)


def _merged(runs: list[Span]) -> tuple[Span, ...]:
    """Runs that overlap become one. Those that only touch show different pictures, and stay apart."""
    merged: list[Span] = []
    for start, end in sorted(runs):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return tuple(merged)


def _stored(values: np.ndarray) -> bytes:
    return (255 * np.sqrt(values.clip(0, 1))).round().astype(np.uint8).tobytes()


def flatness(pictures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each picture's contrast, and whether it is blank, for [T, RGB, H, W]. A tape's dark rim does not count."""
    inner = pictures[..., 1:-1, 1:-1].reshape(len(pictures), 3, -1)
    contrast = inner.std(2).mean(1)
    blank = contrast <= BLANK_DEVIATION
    blank[blank] = np.ptp(inner[blank], axis=2).max(1) <= BLANK_RANGE
    return contrast, blank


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
