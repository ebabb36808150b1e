"""Small measures of pictures that several extractors share."""

import torch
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
