"""`sample-cues`, for events: how the seconds before each sampled picture differ from those after, in look and motion.

Row t describes the gap just before sample t. Samples come eight a second. The two versions differ in the size at which
the image encoder sees them.
"""

from array import array
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from tpcli.features.encoder import ImageEncoder
from tpcli.features.measures import halve, local_flow, log_level, small_images, summary
from tpcli.features.rows import Block, Blocks
from tpcli.features.streams import Setup
from tpcli.model.devices import Batches, batch_size, upload
from tpcli.video.frames import Frame, Picture

REACHES = (1, 2, 4, 7, 12)  # samples on each side of the gap
CONTEXT = max(REACHES) + 1
Shape = tuple[int, int, int]


class Description(NamedTuple):
    """The shapes of the parts of a picture's row."""

    layout: Shape
    objects: Shape
    colour: Shape = (3, 16, 28)


class SampleCues:
    """`sample-cues/1`."""

    encoded_size = (64, 112)  # height and width
    parts = Description(layout=(128, 4, 7), objects=(256, 4, 7))

    def __init__(self, setup: Setup) -> None:
        assert setup.encoder
        self.encoder, self._batches = setup.encoder, Batches(batch_size(32, setup.encoder.device))
        self._sampled = array("q")  # frame numbers
        self._waiting: list[Picture] = []  # for a full batch
        self._descriptions = Blocks(batch_size(128, self.encoder.device), CONTEXT)

    @classmethod
    def describe(cls, encoder: ImageEncoder, pictures: list[Picture]) -> Tensor:
        return describe(encoder, pictures, cls.encoded_size)

    @classmethod
    def cues(cls, descriptions: Block) -> Tensor:
        return sample_cues(descriptions, cls.parts)

    def push(self, frames: list[Frame]) -> list[Tensor]:
        self._sampled.extend(frame.number for frame in frames if frame.picture is not None)
        waiting = self._waiting + [frame.picture for frame in frames if frame.picture is not None]
        ready = len(waiting) - len(waiting) % self._batches.size if frames else len(waiting)
        described = self._batches.map(lambda part: self.describe(self.encoder, waiting[part]), slice(0, ready))
        self._waiting = waiting[ready:]
        return [self.cues(block) for block in self._descriptions.push(*described, last=not frames)]

    def places(self, frames: int) -> np.ndarray:
        sampled = np.asarray(self._sampled)
        return np.append(0, (sampled[:-1] + sampled[1:] + 1) / 2)


class SmallSampleCues(SampleCues):
    """`sample-cues/2`, which halves the encoder's work. A smaller size still would lose boundaries."""

    encoded_size = (48, 80)
    parts = Description(layout=(128, 3, 5), objects=(256, 3, 5))


def describe(encoder: ImageEncoder, pictures: list[Picture], size: tuple[int, int]) -> Tensor:
    """One flat row for each uint8 [H, W, RGB] picture. One that has not changed takes the row of that before it."""
    stacked = upload(pictures, encoder.device)
    words = stacked.flatten(1).view(torch.int64)
    is_new = F.pad((words[1:] != words[:-1]).any(1), (1, 0), value=True)
    images = small_images(stacked if is_new.all() else stacked[is_new])
    layout, objects = encoder(images if images.shape[2:] == size else F.interpolate(images, size, mode="bilinear"))
    rows = torch.cat([part.flatten(1) for part in (F.avg_pool2d(layout, 2), objects, halve(halve(images)))], 1)
    return rows[is_new.cumsum(0) - 1]


def sample_cues(block: Block, shapes: Description) -> Tensor:
    """[own rows, 113] from a block of descriptions."""
    parts = block.rows.split([int(np.prod(shape)) for shape in shapes], 1)
    layout, objects, colour = (part.unflatten(1, shape) for part, shape in zip(parts, shapes, strict=True))
    previous = (torch.arange(len(colour)) - 1).clamp(min=0)
    flow, _, unexplained = local_flow(torch.cat([colour[:1], colour]).mean(1), 4)  # [T, 28 cells, ...]
    activity = (objects - objects[previous]).square().mean(1).flatten(1) / objects.square().mean((1, 2, 3))[:, None]
    motions = [flow.clamp(-2, 2), activity.sqrt(), activity.mean(1, keepdim=True).add(1e-3).log()]
    if block.start == 0 and len(colour) > 1:  # the first sample has no motion of its own, which is not a standstill
        for values in (*motions, activity, unexplained):
            values[0] = values[1]

    looks = [F.normalize(space.flatten(1)) for space in (layout, objects, objects.mean((2, 3)))]
    spaces = [*(look * look.shape[1] ** 0.5 for look in looks), colour, *motions]
    near, shares = _windows(len(colour), colour.device)
    columns = [_contrasts(space.flatten(1), near, shares) for space in spaces]
    columns += [log_level(summary(activity)), log_level(summary(unexplained))]
    return torch.cat(columns, 1)[block.own]


def _windows(count: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The samples near each gap [T, near], and their shares in the mean before and after it [T, reach, 2, near]."""
    gap, reach = torch.arange(count, device=device)[:, None, None], torch.tensor(REACHES, device=device)[:, None]
    near = gap + torch.arange(-max(REACHES), max(REACHES), device=device)
    before = (near >= (gap - reach).clamp(min=0)) & (near < gap.clamp(min=1))
    after = (near >= gap) & (near < (gap + reach).clamp(max=count))
    sides = torch.stack([before, after], 2).float()
    return near[:, 0].clamp(0, count - 1), sides / sides.sum(-1, keepdim=True)


def _contrasts(space: Tensor, near: Tensor, shares: Tensor) -> Tensor:
    """At each reach: the distance between the mean before and the mean after, and the spread on each side.

    All follow from the products of pairs of samples, which cost far less than the means would.
    """
    space = space - space.mean(0)  # small products stay exact
    products = (space @ space.T)[near[:, :, None], near[:, None]] / space.shape[1]  # [T, near, near]

    def power(weights: Tensor) -> Tensor:
        return ((weights @ products) * weights).sum(-1)

    before, after = shares.unbind(2)
    own = products.diagonal(dim1=1, dim2=2)[:, None]
    spreads = [(side * own).sum(-1) - power(side) for side in (before, after)]
    return (torch.stack([power(before - after), *spreads], 2).flatten(1).clamp(min=0) + 1e-3).log()
