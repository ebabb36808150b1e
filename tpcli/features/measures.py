"""Measures of pictures and of motion that several extractors share."""

from functools import reduce

import torch
import torch.nn.functional as F
from torch import Tensor

from tpcli.features.extractors import SMALL_PICTURES


def halve(images: Tensor) -> Tensor:
    """Average each 2x2 square of [..., H, W]."""
    rows = images[..., ::2, :] + images[..., 1::2, :]
    return (rows[..., ::2] + rows[..., 1::2]).div_(4)


def small_images(pictures: Tensor) -> Tensor:
    """From uint8 [B, H, W, RGB] pictures, small or of twice that size, to small [B, RGB, H, W] images from 0 to 1."""
    if pictures.shape[1] == SMALL_PICTURES.size[1]:
        return pictures.permute(0, 3, 1, 2) / 255
    rows = pictures[:, ::2].short().add_(pictures[:, 1::2]).permute(0, 3, 1, 2)
    return (rows[..., ::2] + rows[..., 1::2]) / (4 * 255)


def summary(by_cell: Tensor) -> Tensor:
    """Four means over the last axis, from one that follows the calmest cells to one that follows the busiest."""
    floored = by_cell + 4e-6
    calm, typical = floored.reciprocal().mean(-1).reciprocal(), floored.log().mean(-1).exp()
    return torch.stack([calm, typical, by_cell.mean(-1), by_cell.amax(-1)], -1)


def mean_square(values: Tensor) -> Tensor:
    return torch.linalg.vector_norm(values, dim=-1).square() / values.shape[-1]


def log_level(power: Tensor) -> Tensor:
    return (power + 4e-6).log()  # the floor is half a grey level, squared


def cells(images: Tensor, rows: int, columns: int) -> Tensor:
    """Tile [T, C, H, W] into [T, rows * columns, the values of one cell]."""
    count, channels, height, width = images.shape
    tiled = images.reshape(count, channels, rows, height // rows, columns, width // columns)
    return tiled.permute(0, 2, 4, 1, 3, 5).reshape(count, rows * columns, -1)


def cell_means(images: Tensor, side: int) -> Tensor:
    """Average [T, H, W] over squares, into [T, cells]."""
    count, height, width = images.shape
    strips = images.reshape(count, height // side, side, width).sum(2)
    return strips.view(count, -1, side) @ strips.new_full((side,), side**-2)  # quicker than pooling


def local_flow(grey: Tensor, side: int) -> tuple[Tensor, Tensor, Tensor]:
    """Small motion: fit a shift to each square of each neighbouring pair in [T, H, W] (Lucas-Kanade).

    Returns the shift in pixels [T - 1, cells, 2], and the mean square change [T - 1, cells] without and with it.
    """
    across, down = _slopes(grey[:-1] + grey[1:])  # 4 x gradient
    change = grey[:-1] - grey[1:]
    pairs = [(across, across), (across, down), (down, down), (across, change), (down, change), (change, change)]
    xx, xy, yy, xt, yt, tt = (cell_means(a * b, side) for a, b in pairs)
    xx, yy = xx + 3e-4, yy + 3e-4  # flat squares get no motion rather than any
    determinant = xx * yy - xy * xy
    x, y = (yy * xt - xy * yt) / determinant, (xx * yt - xy * xt) / determinant
    left = tt - x * xt - y * yt
    return 4 * torch.stack([x, y], -1), tt, left.clamp(min=0)


def _slopes(images: Tensor) -> tuple[Tensor, Tensor]:
    """The difference between each pixel's two neighbours, across and down."""
    padded = F.pad(images, (1, 1, 1, 1), mode="replicate")
    return padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2], padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1]


def best_matches(sources: list[Tensor], targets: Tensor) -> Tensor:
    """Large motion of parts: look for 15 patches of each source anywhere in its target, all [T, C, H, W].

    Returns each patch's mean square distance to its best match, [T, sources, 15].
    """
    height, width = targets.shape[2:]
    side = height // 3
    left = (width - 5 * side) // 2
    wanted = torch.cat([cells(source[..., left : left + 5 * side], 3, 5) for source in sources], 1)
    powers, nearest = _square_sums(targets.square().sum(1), side).flatten(1)[:, None], []
    piece = 64 if targets.is_cpu else len(targets)  # small enough to stay in a CPU's cache
    for patches, images, power in zip(wanted.split(piece), targets.split(piece), powers.split(piece), strict=True):
        places = images.unfold(2, height - side + 1, 1).unfold(3, width - side + 1, 1).flatten(4).flatten(1, 3)
        # |patch - place|^2 = |place|^2 - 2 patch.place + |patch|^2
        nearest.append(torch.baddbmm(power, patches, places, alpha=-2).amin(-1))
    distance = (torch.cat(nearest) + wanted.square().sum(-1)).clamp(min=0) / wanted.shape[-1]
    return distance.unflatten(1, (len(sources), -1))


def _square_sums(images: Tensor, side: int) -> Tensor:
    """The sum over a square at every place in [T, H, W]."""
    for axis in (1, 2):
        images = reduce(torch.add, images.unfold(axis, side, 1).unbind(-1))
    return images


class PhaseCorrelation:
    """Large motion of the whole picture: how well one frame matches another at the best shift, whatever the light."""

    def __init__(self, grey: Tensor) -> None:
        """Index [T, H, W] images."""
        self.shape = height, width = grey.shape[1:]
        taper = torch.outer(*(torch.hann_window(n + 2, periodic=False)[1:-1].sqrt() for n in (height, width)))
        spectrum = torch.fft.rfft2((grey - grey.mean((1, 2), keepdim=True)) * taper.to(grey.device))
        self.phase = spectrum * (spectrum.real.square() + spectrum.imag.square() + 1e-3).rsqrt()

    def __call__(self, before: slice, after: slice) -> Tensor:
        return self._matches(before, after).amax((1, 2))

    def shift(self, before: slice, after: slice) -> Tensor:
        """[T, 2]: the size of the best shift down and across, in shares of the picture; less where none is good."""
        weights = self._matches(before, after).relu_().square_().square_()
        by_row, by_column = weights.sum(2), weights.sum(1)
        down, across = (torch.fft.fftfreq(side, device=weights.device).abs() for side in self.shape)
        return torch.stack([by_row @ down, by_column @ across], 1) / (by_row.sum(1, keepdim=True) + 1e-3)

    def _matches(self, before: slice, after: slice) -> Tensor:
        return torch.fft.irfft2(self.phase[before] * self.phase[after].conj(), self.shape)
