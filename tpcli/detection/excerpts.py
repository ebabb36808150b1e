"""Finding in an excerpt what the whole video would give there: what to read, and how to renumber what is found."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from tpcli.core.content import Content, Span
from tpcli.core.record import Boundary, Coherence, Level
from tpcli.features.extractors import extractor_of
from tpcli.model.presets import POSITIONS_A_SAMPLE, Preset
from tpcli.video.frames import Excerpt
from tpcli.video.pace import SlowPace
from tpcli.video.timeline import Timeline

CUE_REACH = 32  # positions on each side that a row of any extractor may depend on


def with_context(part: range, whole: Timeline, presets: Iterable[Preset]) -> Excerpt:
    """The frames to read so that each model sees the windows around `part` as it would in the whole video.

    Windows are laid from the first frame read or, for events, the first picture, so both start on their grid.
    The scene and chapter models compare across the whole film, which no context can stand in for.
    """
    start, stop, grid, pictures_from = part.start, part.stop, np.arange(len(whole)), None
    for preset in presets:
        if preset.level in ("scene", "chapter"):
            continue
        if sampling := extractor_of(preset).pictures:
            positions = whole.sampled_frames(sampling.per_second)
        else:
            positions = _frames_of_positions(preset, whole)
            grid = np.intersect1d(grid, positions[:: _window_step(preset)], assume_unique=True)
        first, end = _positions_needed(preset, *np.searchsorted(positions, [part.start, part.stop]).tolist())
        start = min(start, int(positions[first]))
        stop = max(stop, int(positions[end]) if end < len(positions) else len(whole))
        if sampling:
            pictures_from = int(positions[first])
    return Excerpt(range(int(grid[grid <= start][-1]), stop), pictures_from=pictures_from)


def _frames_of_positions(preset: Preset, whole: Timeline) -> np.ndarray:
    """A model with two paces lays its windows by samples, so those stand for its positions here."""
    if preset.backbone.slow_cues:
        return np.flatnonzero(SlowPace().flags(map(whole.time, range(len(whole)))))
    return np.arange(0, len(whole), preset.stride)


def _window_step(preset: Preset) -> int:
    step = preset.perceiver.window - 2 * preset.perceiver.margin
    return step // POSITIONS_A_SAMPLE if preset.backbone.slow_cues else step


def _positions_needed(preset: Preset, start: int, stop: int) -> tuple[int, int]:
    """One more window on each side counts, as its transition may reach in, or suppress a boundary inside."""
    step, backbone, margin = _window_step(preset), preset.backbone, preset.perceiver.margin
    reach = sum(backbone.dilations) if backbone.kind == "dilated" else backbone.snippet // 2
    if backbone.slow_cues:
        margin, reach = margin // POSITIONS_A_SAMPLE, reach + sum(backbone.slow_dilations) + 2
    first = (start // step - 1) * step - (margin + reach + CUE_REACH)
    end = (stop // step + 2) * step + margin + reach + CUE_REACH
    return max(0, first - first % step), end


def within(level: Level, part: range) -> Level:
    """Without what was found only in the context."""

    def inside(boundaries: tuple[Boundary, ...]) -> tuple[Boundary, ...]:
        return tuple(b for b in boundaries if b.span[0] <= part.stop and b.span[1] >= part.start)

    coherence = level.coherence
    if coherence:
        own = slice(bisect_left(coherence.frames, part.start), bisect_left(coherence.frames, part.stop))
        coherence = Coherence(coherence.frames[own], coherence.times[own], coherence.scores[own])
    return replace(level, boundaries=inside(level.boundaries), candidates=inside(level.candidates), coherence=coherence)


@dataclass(frozen=True)
class Placing:
    excerpt: Timeline
    whole: Timeline

    def level(self, level: Level) -> Level:
        return replace(
            level,
            boundaries=tuple(map(self._boundary, level.boundaries)),
            candidates=tuple(map(self._boundary, level.candidates)),
            coherence=level.coherence and self._coherence(level.coherence),
        )

    def content(self, content: Content) -> Content:
        """The excerpt's fades are the video's only at an end that the two share."""
        start, end = self._span((0, len(self.excerpt)))
        return Content(
            blank=tuple(map(self._span, content.blank)),
            static=tuple(map(self._span, content.static)),
            fade_in=content.fade_in if start == 0 else 0,
            fade_out=content.fade_out if end == len(self.whole) else 0,
            measures=content.measures and content.measures._replace(first_frame=start),
            signature=content.signature and content.signature._replace(start=self.whole.time(start)),
        )

    def _frame(self, frame: int) -> int:
        return self.excerpt.number_in(self.whole, frame)

    def _span(self, span: Span) -> Span:
        return self._frame(span[0]), self._frame(span[1])

    def _boundary(self, boundary: Boundary) -> Boundary:
        frame = self._frame(boundary.frame)
        return replace(boundary, frame=frame, time=self.whole.time(frame), span=self._span(boundary.span))

    def _coherence(self, coherence: Coherence) -> Coherence:
        frames = array("q", map(self._frame, coherence.frames))
        return Coherence(frames, array("d", map(self.whole.time, frames)), coherence.scores)
