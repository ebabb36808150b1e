"""`frame-cues/3`, for shots: version 2's cues at two paces, and more that follow a long transition.

Every frame is compared with its near neighbours. The samples, about eight frames a second, are compared with each
other up to eight seconds apart. A frame's row holds its own cues, then those of the latest sample, then a flag that
is 1 where the frame is that sample.
"""

from collections.abc import Callable
from functools import partial
from itertools import accumulate

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from tpcli.features.frame_cues import Cues, Lags, frame_cues, side_by_side, with_context
from tpcli.features.frame_cues_2 import TileLags, tile_cues, weighted_mean
from tpcli.features.measures import PhaseCorrelation, halve, log_level
from tpcli.features.rows import Blocks
from tpcli.features.streams import Setup
from tpcli.model.devices import Batches, batch_size, upload
from tpcli.video.frames import THUMBNAIL, Frame
from tpcli.video.pace import SlowPace

FAST = Lags(distance=(1, 2, 3, 4, 6, 10, 16), fine_search=(1,), coarse_search=(1, 6))
FAST_TILES = TileLags(detail=(1, 4), blend=(8,), edge=(4,))
SLOW, SLOW_TILES = Lags(fine_search=(), spikes=False), TileLags(sudden=False)
SWITCH_LAGS = (4, 12, 32)  # samples between the two that are compared
SHIFT_LAGS = (1, 2, 4)
USUAL_REACH = 12  # samples on each side, over which a place's usual change is taken


class TwoPaceCues:
    def __init__(self, setup: Setup) -> None:
        self.device, self._pace = setup.detector.device, SlowPace()
        # In larger batches of frames, the time saved on calls is lost again on fetching memory.
        self._fast = _Pace(fast_cues, FAST.context, batch_size(320, self.device))
        self._slow = _Pace(slow_cues, SLOW.context, batch_size(512, self.device))
        self._flags: list[bool] = []  # of the frames whose rows are still to be returned

    @staticmethod
    def film_cues(thumbnails: Tensor, rate: float) -> Tensor:
        """The rows of a whole, short film with a constant frame rate."""
        flags = torch.tensor(SlowPace().flags(np.arange(len(thumbnails)) / rate))
        return _rows(side_by_side(fast_cues(thumbnails)), side_by_side(slow_cues(thumbnails[flags])), flags)

    @staticmethod
    def extended_columns() -> list[int]:
        """For each column, the one of `frame-cues/2` that holds the same cue, or -1."""
        still = torch.zeros(1, *THUMBNAIL[::-1], 3, dtype=torch.uint8)
        grey, small = with_context(still, slice(None))
        older = frame_cues(grey, small) | tile_cues(grey)
        firsts = dict(zip(older, accumulate((group.shape[1] for group in older.values()), initial=0), strict=False))
        groups = [*fast_cues(still).items(), *slow_cues(still).items()]
        return [*(firsts[name] + n if name in older else -1 for name, cues in groups for n in range(cues.shape[1])), -1]

    def push(self, frames: list[Frame]) -> list[Tensor]:
        flags = self._pace.flags(frame.time for frame in frames)
        self._flags += flags
        thumbnails = [upload([frame.thumbnail for frame in frames], self.device)] if frames else []
        self._fast.push(thumbnails, last=not frames)
        chosen = torch.from_numpy(np.flatnonzero(flags)).to(self.device)
        self._slow.push([batch.index_select(0, chosen) for batch in thumbnails], last=not frames)
        if not (self._fast.ready and self._slow.ready):
            return []
        # A sample's frames go out together, so each piece begins with a sample.
        ends = np.flatnonzero([*self._flags[1:], not frames]) + 1
        samples = min(self._slow.ready, int(np.searchsorted(ends, self._fast.ready, "right")))
        if not samples:
            return []
        count = int(ends[samples - 1])
        done, self._flags = torch.tensor(self._flags[:count], device=self.device), self._flags[count:]
        return [_rows(self._fast.take(count), self._slow.take(samples), done)]

    def places(self, frames: int) -> np.ndarray:
        return np.arange(frames)


class _Pace:
    """Thumbnails go in, and their cues wait here for those of the other pace."""

    def __init__(self, cues: Callable[[Tensor, slice], Cues], context: int, size: int) -> None:
        self._cues, self._batches, self._thumbnails = cues, Batches(size), Blocks(size, context)
        self._rows: list[Tensor] = []

    @property
    def ready(self) -> int:
        return sum(map(len, self._rows))

    def push(self, thumbnails: list[Tensor], last: bool) -> None:
        for block in self._thumbnails.push(*thumbnails, last=last):
            self._rows += self._batches.map(partial(self._describe, block.rows), block.own)

    def take(self, count: int) -> Tensor:
        rows = torch.cat(self._rows)
        self._rows = [rows[count:]]
        return rows[:count]

    def _describe(self, thumbnails: Tensor, own: slice) -> Tensor:
        return side_by_side(self._cues(thumbnails, own))


def _rows(fast: Tensor, slow: Tensor, flags: Tensor) -> Tensor:
    return torch.cat([fast, slow[flags.cumsum(0) - 1], flags[:, None]], 1)


def fast_cues(thumbnails: Tensor, own: slice = slice(None)) -> Cues:
    grey, small = with_context(thumbnails, own, FAST.context)
    return frame_cues(grey, small, FAST) | tile_cues(grey, FAST_TILES, FAST.context)


def slow_cues(samples: Tensor, own: slice = slice(None)) -> Cues:
    grey, small = with_context(samples, own, SLOW.context)
    tiny = halve(small)
    cues = frame_cues(grey, small, SLOW) | tile_cues(grey, SLOW_TILES, SLOW.context)
    cues |= {"upright seam": _seam(grey, 2), "level seam": _seam(grey, 1), "place of change": _place_of_change(tiny)}
    cues["shifts"] = _shifts(small)
    return cues | {f"switch {lag}": _switch(tiny, lag) for lag in SWITCH_LAGS}


def _shifted(samples: Tensor, offset: int, reach: int = 0) -> Tensor:
    """The samples that have their context, moved by `offset`, with `reach` more on each side."""
    return samples[SLOW.context + offset - reach : len(samples) - SLOW.context + offset + reach]


def _shifts(small: Tensor) -> Tensor:
    """How far the whole picture moves, down and across. A push moves it along one axis, by just its own size."""
    reach = max(SHIFT_LAGS) // 2
    phase, count = PhaseCorrelation(_shifted(small, 0, reach).mean(1)), len(small) - 2 * SLOW.context
    pairs = [[slice(reach + at, reach + at + count) for at in (lag // 2 - lag, lag // 2)] for lag in SHIFT_LAGS]
    return torch.cat([phase.shift(before, after) for before, after in pairs], 1)


def _seam(grey: Tensor, axis: int) -> Tensor:
    """A straight edge right across the picture, which was not there a moment ago.

    A push has one, a squeeze has two that mirror each other, and a pan has none.
    """
    grey = _shifted(grey, 0, 2)
    size = grey.shape[axis] - 2
    lines = (grey.narrow(axis, 2, size) - grey.narrow(axis, 0, size)).abs_().clamp_(max=0.12).mean(3 - axis) / 0.12
    sharp = lines[2:-2, 2:-2] - torch.maximum(lines[2:-2, :-4], lines[2:-2, 4:])
    new = lines[2:-2] - torch.maximum(lines[:-4], lines[4:])
    (strength, place), mirrored = new.max(1), torch.minimum(new, new.flip(1)).amax(1)
    blur = (lines[2:-2].mean(1) + 1e-2).log()
    return torch.stack([strength, sharp.amax(1), strength * (place / (size - 1) - 0.5), mirrored, blur], 1)


def _place_of_change(tiny: Tensor) -> Tensor:
    """Where the [T, RGB, 9, 16] picture changes more than it usually does: how much, its centre and its spread.

    In a wipe that place travels across the picture, and so tells how far the wipe has come.
    """
    change = (_shifted(tiny, 1, USUAL_REACH) - _shifted(tiny, -1, USUAL_REACH)).abs_().mean(1).flatten(1)
    usual = F.avg_pool1d(change.T, 2 * USUAL_REACH + 1, 1).T
    excess = (change[USUAL_REACH:-USUAL_REACH] / (usual + 0.004) - 1).relu_()
    y, x = torch.cartesian_prod(*(torch.linspace(-1, 1, side, device=tiny.device) for side in tiny.shape[2:])).T
    moments = [weighted_mean(values, excess) for values in (x, y, x * x, y * y, x * y)]
    return torch.stack([(excess.mean(1) + 0.02).log(), *moments], 1)


def _switch(tiny: Tensor, lag: int) -> Tensor:
    """Whether each place has the colour that it had before, or the one that it will have after, or neither.

    In most wipes and squeezes, whole rows or whole columns change over together.
    """
    before, now, after = (_shifted(tiny, offset) for offset in (-lag // 2, 0, lag // 2))
    pairs = ((now, before), (now, after), (before, after))
    since, until, across = ((one - other).square_().mean(1).flatten(1) for one, other in pairs)
    weight, progress = across / (across + 3e-3), since / (since + until + 1e-5)
    unexplained = log_level(torch.minimum(since, until)) - log_level(across)
    means = [weighted_mean(values, weight) for values in (progress, (2 * progress - 1).abs(), unexplained)]
    leaning = ((2 * progress - 1) * weight).unflatten(1, tiny.shape[2:])
    return torch.stack([weight.mean(1), *means, *(leaning.mean(axis).abs().mean(1) for axis in (1, 2))], 1)
