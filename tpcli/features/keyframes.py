"""Describing each shot by a few of its pictures, taken in the same decode that finds the shots."""

from collections import deque
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from tpcli.model.devices import on_host
from tpcli.model.presets import KEYFRAMES_A_SHOT
from tpcli.video.frames import Picture

CANDIDATES = 16  # pictures held for the shot in progress
BATCH = 16  # keyframes that are described at once

Numbered = tuple[int, "Picture"]
Describe = Callable[[np.ndarray], Tensor]  # from uint8 [B, H, W, RGB] to a row for each picture


class Keyframes:
    def __init__(self, describe: Describe, fewest: int = 1) -> None:
        self.describe, self.fewest = describe, fewest
        self._waiting: deque[Numbered] = deque()  # pictures whose shot is not yet known
        self._shot: list[Numbered] = []
        self._seen, self._every = 0, 1
        self._frames: list[int] = []
        self._undescribed: list[Picture] = []
        self._descriptions: list[Tensor] = []

    def add(self, pictures: list[Numbered]) -> None:
        self._waiting.extend(pictures)

    def advance(self, cuts: list[int], settled: int) -> None:
        """Close a shot at each new cut. No further cut will come before frame `settled`."""
        for cut in cuts:
            self._gather(cut)
            self._close_shot()
        self._gather(settled)

    def by_shot(self, edges: list[int]) -> list[Tensor]:
        """The described keyframes of each shot between `edges`. One too short to have a picture takes the next's."""
        self.advance(edges[-1:], edges[-1])
        self._describe_batches(least=1)
        descriptions, firsts = torch.cat(self._descriptions), np.searchsorted(self._frames, edges)
        starts = np.minimum(firsts[:-1], len(descriptions) - 1)
        return [descriptions[a : max(b, a + 1)] for a, b in zip(starts, firsts[1:], strict=True)]

    def _gather(self, end: int) -> None:
        while self._waiting and self._waiting[0][0] < end:
            self._take(self._waiting.popleft())

    def _take(self, picture: Numbered) -> None:
        """Add to the shot in progress, thinning it evenly so that a long shot takes no more room."""
        if self._seen % self._every == 0:
            self._shot.append(picture)
        self._seen += 1
        if len(self._shot) > CANDIDATES:
            self._shot, self._every = self._shot[::2], self._every * 2

    def _chosen(self) -> list[Numbered]:
        count = min(KEYFRAMES_A_SHOT, self.fewest + self._seen // 16)  # one more for every two seconds
        return [self._shot[int((index + 0.5) / count * len(self._shot))] for index in range(count)]

    def _close_shot(self) -> None:
        if self._shot:
            chosen = self._chosen()
            self._frames += [frame for frame, _ in chosen]
            self._undescribed += [picture for _, picture in chosen]
            self._describe_batches(least=BATCH)
        self._shot, self._seen, self._every = [], 0, 1

    def _describe_batches(self, least: int) -> None:
        while len(self._undescribed) >= least:
            self._descriptions.append(self.describe(on_host(self._undescribed[:BATCH])))
            del self._undescribed[:BATCH]


class EndKeyframes(Keyframes):
    """Each shot's first and last pictures outside its transitions, and some between them.

    Between them it takes `fewest`, and one more for every six seconds, up to KEYFRAMES_A_SHOT.
    """

    def __init__(self, describe: Describe, fewest: int, pictures_a_second: int) -> None:
        super().__init__(describe, fewest)
        self._pictures_a_second = pictures_a_second
        self._transitions: deque[tuple[int, int]] = deque(maxlen=CANDIDATES)
        self._last: Numbered | None = None

    def leave_out(self, transitions: list[tuple[int, int]]) -> None:
        self._transitions.extend((start, end) for start, end in transitions if start < end)

    def _take(self, picture: Numbered) -> None:
        in_transition = any(start <= picture[0] < end for start, end in self._transitions)
        if not in_transition or not (self._frames or self._shot):  # a film must have some picture
            self._last = picture
            super()._take(picture)

    def _chosen(self) -> list[Numbered]:
        assert self._last
        count = min(KEYFRAMES_A_SHOT, self.fewest + self._seen // (6 * self._pictures_a_second))
        inner = [self._shot[(index + 1) * len(self._shot) // (count + 1)] for index in range(count)]
        return list(dict([self._shot[0], *inner, self._last]).items())
