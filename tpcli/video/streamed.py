"""What a pipe and arrays share: they can be read only once, and leave no file to fingerprint."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from tpcli.core.record import Video
from tpcli.video.frames import WHOLE, Excerpt, Frame, Needs
from tpcli.video.packets import Ending
from tpcli.video.probe import Header
from tpcli.video.timeline import Timeline


class Streamed(ABC):
    header: Header
    may_block = True

    def __init__(self, name: str) -> None:
        """`name` stands for the source in messages and results."""
        self.path, self.ending, self._digest = Path(name), Ending(), hashlib.sha256()

    @abstractmethod
    def _read(self, needs: Needs, excerpt: Excerpt) -> Generator[Frame]: ...

    def frames(self, needs: Needs, excerpt: Excerpt = WHOLE) -> Generator[Frame]:
        assert excerpt.frames is None, "which frames a time means is not known before the end"
        with closing(self._read(needs, excerpt)) as frames:
            for frame in frames:
                self._digest.update(np.asarray(frame.thumbnail).tobytes())
                yield frame

    def describe(self, timeline: Timeline) -> Video:
        video = timeline.video(self.path, self.header, self._digest.hexdigest()[:32], self.ending.cut_short)
        return replace(video, source=self.path.name)
