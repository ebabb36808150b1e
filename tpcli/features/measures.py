"""Small measures of pictures that the cues for shots and events share."""

import torch
from torch import Tensor


def halve(images: Tensor) -> Tensor:
    """Average each 2x2 square of [..., H, W]."""
    rows = images[..., ::2, :] + images[..., 1::2, :]
    return (rows[..., ::2] + rows[..., 1::2]).div_(4)


def summary(by_cell: Tensor) -> Tensor:
    """Four means over the last axis, from one that follows the calmest cells to one that follows the busiest."""
    floored = by_cell + 4e-6
    calm, typical = floored.reciprocal().mean(-1).reciprocal(), floored.log().mean(-1).exp()
    return torch.stack([calm, typical, by_cell.mean(-1), by_cell.amax(-1)], -1)


def mean_square(values: Tensor) -> Tensor:
    return torch.linalg.vector_norm(values, dim=-1).square() / values.shape[-1]


def log_level(power: Tensor) -> Tensor:
    return (power + 4e-6).log()  # the floor is half a grey level, squared
