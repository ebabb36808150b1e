"""`frame-cues/2`, for shots: version 1's cues, and more that follow the fine detail of each tile of the picture.

Distances over the whole picture cannot tell a new slide from a new caption, or a slow wipe from a pan.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from tpcli.features.frame_cues import CONTEXT, Cues, FrameCues, frame_cues, side_by_side, with_context
from tpcli.features.measures import cell_means, cells, halve, log_level

TILES = (6, 8)  # rows and columns
RETURN_REACHES = (2, 3, 5)  # frames on each side of the gap
CHANGE_LEVELS = (4 / 255, 12 / 255, 36 / 255)
FAINT = 1e-4  # the power of detail that may be only noise


class TileLags(NamedTuple):
    detail: tuple[int, ...] = (1, 4, 16)  # frames between the two that are compared
    blend: tuple[int, ...] = (8, 20, 48)
    edge: tuple[int, ...] = (4, 12)  # frames on each side of the gap
    sudden: bool = True  # the cues that tell a cut from a flash or a codec's keyframe


ALL_TILE_LAGS = TileLags()


class TileCues(FrameCues):
    @staticmethod
    def cues(thumbnails: Tensor, own: slice = slice(None)) -> Tensor:
        grey, small = with_context(thumbnails, own)
        return side_by_side(frame_cues(grey, small) | tile_cues(grey))


def tile_cues(grey: Tensor, lags: TileLags = ALL_TILE_LAGS, context: int = CONTEXT) -> Cues:
    """The cues of each of the [T, 36, 64] frames that has its context. With all the lags they are 42."""
    tiles = _Tiles(grey, context)
    cues = tiles.levels()
    if lags.sudden:
        cues |= tiles.changed_pixels() | tiles.returns()
    cues |= tiles.moving_edge(lags.edge)
    for lag in lags.detail:
        cues |= tiles.detail_change(lag)
    for lag in lags.blend:
        cues |= tiles.blend(lag)
    return {name: column[:, None] for name, column in cues.items()}


class _Tiles:
    """Each method gives named columns, with a value for each frame of `grey` that has its context."""

    def __init__(self, grey: Tensor, context: int) -> None:
        self.grey, self.context, self.count = grey, context, len(grey) - 2 * context
        edges = 2 * grey
        edges[:, 1:, 1:].sub_(grey[:, :-1, 1:]).sub_(grey[:, 1:, :-1])
        edges[:, 0] = edges[:, :, 0] = 0
        self.detail = cells(edges[:, None], *TILES)  # [T, tiles, pixels]
        self.power = self.detail.square().mean(-1)
        self.textured = self.power / (self.power + FAINT)  # from 0 to 1

    def at(self, offset: int) -> slice:
        return slice(self.context + offset, self.context + offset + self.count)

    def shared(self, one: slice, other: slice) -> Tensor:
        """The power of the detail that two frames have in common, by tile."""
        return (self.detail[one] * self.detail[other]).mean(-1)

    def levels(self) -> dict[str, Tensor]:
        now = self.at(0)
        return {"textured share": self.textured[now].mean(1), "busiest tile": log_level(self.power[now].amax(1))}

    def changed_pixels(self) -> dict[str, Tensor]:
        """A codec's keyframe changes many pixels a little, and a jump cut changes a few a lot."""
        change = (self.grey[self.at(0)] - self.grey[self.at(-1)]).abs_().flatten(1)
        past = {level: (change - level).clamp_(0, level).mean(1) / level for level in CHANGE_LEVELS}
        return {f"changed past {level:.3f}": (share + 5e-4).log() for level, share in past.items()}

    def returns(self) -> dict[str, Tensor]:
        """The nearest pair of frames across the gap, whatever their light. After a flash the picture comes back."""
        small = halve(self.grey).flatten(1)
        centred = small - small.mean(1, keepdim=True)
        unit = centred * (centred.square().sum(1, keepdim=True) + 0.01).rsqrt()
        own = unit.square().sum(1)
        apart = {
            lag: own[:-lag] + own[lag:] - 2 * (unit[:-lag] * unit[lag:]).sum(1)
            for lag in range(1, 2 * max(RETURN_REACHES))
        }
        cues = {}
        for reach in RETURN_REACHES:
            pairs = [apart[after - before][self.at(before)] for before in range(-reach, 0) for after in range(reach)]
            cues[f"nearest within {reach}"] = (torch.stack(pairs).amin(0).clamp(min=0) + 1e-3).log()
        return cues

    def moving_edge(self, reaches: tuple[int, ...]) -> dict[str, Tensor]:
        """A wipe changes one whole strip of the picture far more than that strip changes before and after."""
        change = cell_means((self.grey[2:] - self.grey[:-2]).square_(), 4)  # row t is centred on frame t + 1
        level = (change + 2e-5).log().unflatten(1, (9, 16))
        cues = {}
        for reach in reaches:
            spike = level[self.at(-1)] - torch.maximum(level[self.at(-1 - reach)], level[self.at(-1 + reach)])
            cues[f"column edge {reach}"] = spike.mean(1).amax(1)
            cues[f"row edge {reach}"] = spike.mean(2).amax(1)
        return cues

    def detail_change(self, lag: int) -> dict[str, Tensor]:
        """How much of the old detail is lost, and how much of the new is gained. A new slide does both."""
        before, after = self.at(lag // 2 - lag), self.at(lag // 2)
        shared, cues = self.shared(before, after), {}
        for name, frames in (("lost", before), ("gained", after)):
            changed = 1 - (shared / (self.power[frames] + FAINT / 100)).clamp(0, 1)
            cues[f"{name} {lag}"] = weighted_mean(changed, self.textured[frames])
        correlation = shared * (self.power[before] * self.power[after] + 1e-12).rsqrt()
        textured = torch.maximum(self.textured[before], self.textured[after])
        cues[f"decorrelated {lag}"] = (weighted_mean(1 - correlation, textured) + 1e-3).log()
        cues[f"untouched {lag}"] = weighted_mean(correlation.clamp(min=0) ** 16, textured)
        return cues

    def blend(self, lag: int) -> dict[str, Tensor]:
        """In a dissolve every tile is equally far from old to new, and weaker. In a wipe each is one or the other."""
        before, middle, after = self.at(-lag // 2), self.at(0), self.at(lag // 2)
        ends, early, late = self.shared(before, after), self.shared(before, middle), self.shared(middle, after)
        length = (self.power[before] + self.power[after] - 2 * ends).clamp(min=0) + 1e-6
        along = (late - early - ends + self.power[before]) / length
        from_start = self.power[middle] + self.power[before] - 2 * early
        off_line = ((from_start - along.square() * length).clamp(min=0) + 1e-6) / length
        weight, along = length / (length + FAINT), along.clamp(-0.5, 1.5)
        progress = weighted_mean(along, weight)
        dip = ((2 * self.power[middle] + FAINT) / (self.power[before] + self.power[after] + FAINT)).log()
        return {
            f"off the line {lag}": weighted_mean(off_line.log().clamp(-6, 2), weight),
            f"on the line {lag}": weighted_mean((-8 * off_line).exp(), weight),
            f"progress {lag}": progress,
            f"uneven progress {lag}": weighted_mean((along - progress[:, None]).square(), weight).sqrt(),
            f"dip {lag}": weighted_mean(dip.clamp(-3, 3), weight),
            f"tiles that dip {lag}": weighted_mean((-10 * (dip + 0.25)).sigmoid(), weight),
        }


def weighted_mean(by_tile: Tensor, weight: Tensor) -> Tensor:
    """Zero where no tile has any weight."""
    return (by_tile * weight).sum(1) / (weight.sum(1) + 0.2)
