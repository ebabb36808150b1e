"""Renumbering what was found in an excerpt by the whole video's frames."""

from array import array
from dataclasses import dataclass, replace

from tpcli.core.content import Content, Span
from tpcli.core.record import Boundary, Coherence, Level
from tpcli.video.timeline import Timeline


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
