"""The two ways to start queries and read boundaries off them: the paper's (section III-C2), and the anchored one."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tpcli.model.presets import PerceiverShape

PEAK_REACHES = (1, 3, 10)


class Ranked(NamedTuple):
    features: Tensor  # [B, N, C], by descending coherence
    order: Tensor  # pi [B, N]: the place in the window of each
    coherence: Tensor  # [B, N], in time order


class Proposals(NamedTuple):
    """N_p proposals for each window. Places are in positions from the window's start."""

    location: Tensor  # t_n [B, N_p]
    logit: Tensor  # of p_n [B, N_p]
    origin: Tensor  # [B, N_p]: the place that decides which of two overlapping windows speaks for it
    transition: Tensor  # [B, N_p, 1 + kinds]: log(1 + width), then a logit per kind; empty without kinds


class PaperHead(nn.Module):
    """Learned queries; a three-layer MLP regresses the place in the window and a linear layer gives the score."""

    def __init__(self, shape: PerceiverShape, kinds: int) -> None:
        super().__init__()
        width = shape.width
        self.window = shape.window
        self.locate = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1)
        )
        self.classify = nn.Linear(width, 1 + (1 + kinds if kinds else 0))

    def first_latents(self, learned: Tensor, ranked: Ranked) -> Tensor:
        return learned.expand(len(ranked.order), -1, -1)

    def first_proposals(self, learned: Tensor, latents: Tensor) -> Tensor:
        return learned.expand(len(latents), -1, -1)

    def forward(self, decoded: Tensor, ranked: Ranked) -> Proposals:
        location, classes = self.locate(decoded)[..., 0].float().sigmoid() * self.window, self.classify(decoded).float()
        return Proposals(location, classes[..., 0], location, classes[..., 1:])


class AnchoredHead(PaperHead):
    """Boundary query k and proposal k start from the k-th ranked position, and correct its place and its score.

    A small model cannot regress a place in the window to the frame, but it can learn an offset of zero.
    """

    def __init__(self, shape: PerceiverShape, kinds: int) -> None:
        super().__init__(shape, kinds)
        if shape.proposals != shape.boundary_queries:
            raise ValueError("the anchored head needs one proposal for each boundary query")
        if (shape.compression, shape.coherence) != ("ranked", "learned"):
            raise ValueError("the anchored head needs the learned ranking; the studies take the paper's head")
        self.anchors = shape.boundary_queries
        self.peaks = nn.Linear(1 + len(PEAK_REACHES), shape.width)
        for parameter in (*self.locate[-1].parameters(), *self.classify.parameters()):
            nn.init.zeros_(parameter)

    def first_latents(self, learned: Tensor, ranked: Ranked) -> Tensor:
        peaks = _peaks(ranked.coherence).take_along_dim(ranked.order[:, : self.anchors, None], 1)
        anchors = ranked.features[:, : self.anchors] + self.peaks(peaks)
        # The learned part is kept small, so that it does not drown the anchor.
        return 0.1 * learned + F.pad(anchors, (0, 0, 0, len(learned) - self.anchors))

    def first_proposals(self, learned: Tensor, latents: Tensor) -> Tensor:
        return 0.1 * learned + latents[:, : self.anchors]

    def forward(self, decoded: Tensor, ranked: Ranked) -> Proposals:
        anchor, classes = ranked.order[:, : self.anchors], self.classify(decoded).float()
        logit = ranked.coherence.gather(1, anchor) + classes[..., 0]
        return Proposals(anchor + self.locate(decoded)[..., 0].float(), logit, anchor.float(), classes[..., 1:])


def _peaks(coherence: Tensor) -> Tensor:
    """[B, N, ...]: each score, and whether it is the highest within each reach."""
    highest = [coherence >= F.max_pool1d(coherence, 2 * reach + 1, 1, reach) for reach in PEAK_REACHES]
    return torch.stack([coherence / 4, *(2.0 * flag for flag in highest)], -1)
