"""`frame-cues/1`, for shots: how each frame differs from its neighbours, near and far.

The backbone sees how frames differ and never what they show, which is why little footage generalises.
Row t describes the gap just before frame t, so a cut's row is the first frame of the new shot.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tpcli.features.measures import (
    PhaseCorrelation,
    best_matches,
    cells,
    halve,
    local_flow,
    log_level,
    mean_square,
    summary,
)
from tpcli.features.rows import Blocks
from tpcli.features.streams import Setup
from tpcli.model.devices import Batches, batch_size, upload
from tpcli.video.frames import Frame

PHASE_LAGS = (1, 2, 4, 10, 26)
SPIKE_REACHES = (1, 5)  # the longer one looks past the repeated frames of a cartoon


class Lags(NamedTuple):
    """The frames between the two that a cue compares."""

    distance: tuple[int, ...] = (1, 2, 3, 4, 6, 10, 16, 26, 40, 64)
    fine_search: tuple[int, ...] = (1, 3)  # the searches look back only, to share the work
    coarse_search: tuple[int, ...] = (1, 6, 20)
    spikes: bool = True

    @property
    def context(self) -> int:
        """Frames on each side that a row depends on."""
        return max(self.distance) // 2


ALL_LAGS = Lags()
CONTEXT = ALL_LAGS.context

Cues = dict[str, Tensor]  # named groups of columns, each [frames, columns]


class FrameCues:
    def __init__(self, setup: Setup) -> None:
        self.device = setup.detector.device
        self._batches = Batches(batch_size(512, self.device))
        self._thumbnails = Blocks(self._batches.size, CONTEXT)

    @staticmethod
    def cues(thumbnails: Tensor, own: slice = slice(None)) -> Tensor:
        return side_by_side(frame_cues(*with_context(thumbnails, own)))

    @classmethod
    def film_cues(cls, thumbnails: Tensor, rate: float) -> Tensor:
        """The rows of a whole, short film. This extractor counts in frames, whatever their rate."""
        return cls.cues(thumbnails)

    def push(self, frames: list[Frame]) -> list[Tensor]:
        new = [upload([frame.thumbnail for frame in frames], self.device)] if frames else []
        blocks = self._thumbnails.push(*new, last=not frames)
        return [cues for block in blocks for cues in self._batches.map(partial(self.cues, block.rows), block.own)]

    def places(self, frames: int) -> np.ndarray:
        return np.arange(frames)


def side_by_side(cues: Cues) -> Tensor:
    return torch.cat(list(cues.values()), 1)


def with_context(thumbnails: Tensor, own: slice, context: int = CONTEXT) -> tuple[Tensor, Tensor]:
    """The uint8 [T, 36, 64, 3] frames in `own` and `context` on each side: in grey, and in colour at half the size.

    Past the ends, time stands still.
    """
    start, stop, _ = own.indices(len(thumbnails))
    padded = torch.arange(start - context, stop + context, device=thumbnails.device).clamp(0, len(thumbnails) - 1)
    colour = (
        thumbnails.index_select(0, padded).permute(0, 3, 1, 2).to(torch.float32, memory_format=torch.contiguous_format)
    )
    small = halve(colour).div_(255)  # first, so that its working memory is free again for the grey
    return _grey(colour).div_(255), small


def frame_cues(grey: Tensor, small: Tensor, lags: Lags = ALL_LAGS) -> Cues:
    """The cues of each frame that has its context. With all the lags they are 199."""
    count = len(grey) - 2 * lags.context
    spikes = {"spikes": _spikes(grey, lags.context)} if lags.spikes else {}  # first, as it needs the most memory
    looks, phase = _Looks(small), PhaseCorrelation(_grey(small))

    def at(offset: int) -> slice:
        return slice(lags.context + offset, lags.context + offset + count)

    cues = {"levels": looks.levels[at(0)]} | spikes
    for name, images, searched in (
        ("fine", looks.fine, lags.fine_search),
        ("coarse", looks.coarse, lags.coarse_search),
    ):
        if searched:
            matches = log_level(summary(best_matches([images[at(-lag)] for lag in searched], images[at(0)])))
            cues |= {f"{name} search {lag}": columns for lag, columns in zip(searched, matches.unbind(1), strict=True)}
    for lag in lags.distance:
        before, after = at(lag // 2 - lag), at(lag // 2)
        cues[f"distances {lag}"] = looks.compare(before, after)
        if lag > 1:
            cues[f"blend {lag}"] = looks.blend(before, at(0), after)
        if lag in PHASE_LAGS:
            cues[f"phase {lag}"] = phase(before, after)[:, None]
    return cues


class _Looks:
    """Each frame in several spaces: pixels, patterns free of lighting, edges, and colours free of place."""

    def __init__(self, small: Tensor) -> None:
        grey, tiny = _grey(small), halve(small)
        self.fine = (grey - grey.mean((1, 2), keepdim=True))[:, None]
        self.coarse = tiny - tiny.mean((2, 3), keepdim=True)
        self.pixels = cells(tiny, 3, 4)  # [T, 12, 36]
        patterns = cells(grey[:, None], 3, 4)
        self.patterns = _unit(patterns - patterns.mean(-1, keepdim=True))
        shapes = self.coarse.flatten(1)
        edges = (grey[:, 1:, 1:] * 2 - grey[:, :-1, 1:] - grey[:, 1:, :-1]).flatten(1)
        self.linear = (shapes, edges)  # a dissolve is a straight line in both
        self.wholes = (_unit(shapes), _unit(edges), _histogram(tiny), _histogram(_equalise(tiny)))
        brightness = tiny.mean((1, 2, 3))
        saturation = (tiny - tiny.mean(1, keepdim=True)).flatten(1)
        spreads = [log_level(mean_square(values)) for values in (shapes, edges, saturation)]
        self.levels = torch.stack([brightness, log_level(brightness.square()), *spreads], 1)

    def compare(self, before: slice, after: slice) -> Tensor:
        """Distances between two frames: cell by cell, so that a caption differs from a cut, and as wholes."""
        by_cell = [summary(mean_square(space[before] - space[after])) for space in (self.pixels, self.patterns)]
        whole = torch.stack([mean_square(space[before] - space[after]) for space in self.wholes], 1)
        return log_level(torch.cat([*by_cell, whole], 1))

    def blend(self, before: slice, middle: slice, after: slice) -> Tensor:
        """How far the middle frame lies off the line between two others, and where along it."""
        columns = []
        for space in self.linear:
            whole, part = space[after] - space[before], space[middle] - space[before]
            length = mean_square(whole) + 1e-6
            along = (whole * part).mean(1) / length
            off = (mean_square(part) - along.square() * length).clamp(min=0) + 1e-6
            columns.append((off / length).log().clamp(-8, 3))
        return torch.stack([*columns, along.clamp(-1, 2)], 1)


def _spikes(grey: Tensor, context: int) -> Tensor:
    """Change that is sudden for its own part of the picture. A jump cut with a fixed camera shows only here."""
    reach = max(SPIKE_REACHES)
    around = grey[context - reach - 1 : len(grey) - context + reach, :, 2:-2]
    flow, change, unexplained = local_flow(around, 6)
    count = len(change) - 2 * reach

    def at(offset: int) -> slice:
        return slice(reach + offset, reach + offset + count)

    motions = [flow[at(0)], flow[at(1)] - flow[at(-1)]]  # how much, and whether it carries on across the gap
    columns = [log_level(summary(unexplained[at(0)]))]
    columns += [log_level(mean_square(motion.flatten(1)))[:, None] for motion in motions]
    for values in (change, unexplained):
        level = (values + 2e-5).log()
        for steps in SPIKE_REACHES:
            usual = torch.stack([level[at(offset)] for offset in range(-steps, steps + 1) if offset]).amax(0)
            spike = level[at(0)] - usual
            columns.append(torch.stack([spike.mean(1), spike.relu().mean(1), spike.amax(1), spike.sign().mean(1)], 1))
    return torch.cat(columns, 1)


def _histogram(images: Tensor) -> Tensor:
    """Square roots of a 4x4x4 colour histogram whose bins share each pixel, so that it changes smoothly."""
    centres = torch.arange(4, device=images.device)[:, None]
    red, green, blue = (1 - (images.flatten(2)[:, :, None] * 3 - centres).abs_()).clamp_(min=0).unbind(1)
    counts = (red[:, :, None] * green[:, None]).flatten(1, 2) @ blue.mT
    return (counts.flatten(1) * 64 / red.shape[-1] + 1e-3).sqrt()


def _equalise(images: Tensor) -> Tensor:
    centred = images - images.mean((1, 2, 3), keepdim=True)
    return (0.5 + 0.25 * _unit(centred.flatten(1)).view_as(images)).clamp(0, 1)


def _grey(colour: Tensor) -> Tensor:
    return (0.3 * colour[:, 0]).add_(colour[:, 1], alpha=0.59).add_(colour[:, 2], alpha=0.11)


def _unit(values: Tensor) -> Tensor:
    """Scale to unit variance, except nearly flat rows, whose noise would then pass for a pattern."""
    return values * (mean_square(values)[..., None] + 5e-5).rsqrt()
