"""Ways to start queries and read boundaries off them: the paper's (section III-C2), and two that are anchored."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tpcli.model.presets import PerceiverShape

PEAK_REACHES = (1, 3, 10)
RIVAL_CUES, VOTE_WIDTH = 9, 16


class Estimates(NamedTuple):
    """What a backbone with two paces says of each position, in the columns after its features."""

    frame: Tensor  # where it lies in the film
    before: Tensor  # frames since the start of its transition
    after: Tensor  # frames until the end
    inside: Tensor  # the probability that it lies in a transition at all; 0 for padding
    slow: Tensor  # 1 for a sample, and 0 for a frame
    kinds: Tensor  # a logit for each

    @classmethod
    def from_columns(cls, columns: Tensor) -> "Estimates":
        return cls._make([*columns[..., :5].unbind(-1), columns[..., 5:]])


class Ranked(NamedTuple):
    features: Tensor  # [B, N, C], by descending coherence
    order: Tensor  # pi [B, N]: the place in the window of each
    coherence: Tensor  # [B, N], in time order
    estimates: Estimates | None = None  # by descending coherence


class Proposals(NamedTuple):
    """N_p proposals for each window. Places are in positions from the window's start.

    The span head gives its locations and widths in frames of the film instead.
    """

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

    def __init__(self, shape: PerceiverShape, kinds: int, rival_cues: int = 1 + len(PEAK_REACHES)) -> None:
        super().__init__(shape, kinds)
        if shape.proposals != shape.boundary_queries:
            raise ValueError("the anchored head needs one proposal for each boundary query")
        if (shape.compression, shape.coherence) != ("ranked", "learned"):
            raise ValueError("the anchored head needs the learned ranking; the studies take the paper's head")
        self.anchors = shape.boundary_queries
        self.peaks = nn.Linear(rival_cues, shape.width)
        for parameter in (*self.locate[-1].parameters(), *self.classify.parameters()):
            nn.init.zeros_(parameter)

    def rivals(self, ranked: Ranked) -> Tensor:
        """[B, K, ...]: how each anchor stands among its neighbours, of which only one should answer for a boundary."""
        return _peaks(ranked.coherence).take_along_dim(ranked.order[:, : self.anchors, None], 1)

    def first_latents(self, learned: Tensor, ranked: Ranked) -> Tensor:
        anchors = ranked.features[:, : self.anchors] + self.peaks(self.rivals(ranked))
        # The learned part is kept small, so that it does not drown the anchor.
        return 0.1 * learned + F.pad(anchors, (0, 0, 0, len(learned) - self.anchors))

    def first_proposals(self, learned: Tensor, latents: Tensor) -> Tensor:
        return 0.1 * learned + latents[:, : self.anchors]

    def forward(self, decoded: Tensor, ranked: Ranked) -> Proposals:
        anchor, classes = ranked.order[:, : self.anchors], self.classify(decoded).float()
        logit = ranked.coherence.gather(1, anchor) + classes[..., 0]
        return Proposals(anchor + self.locate(decoded)[..., 0].float(), logit, anchor.float(), classes[..., 1:])


class SpanHead(AnchoredHead):
    """An anchored head for two paces. A proposal finds each end of its transition by attending to the positions in it.

    Every position has an estimate of both ends, and those near an end know it best.
    """

    def __init__(self, shape: PerceiverShape, kinds: int) -> None:
        super().__init__(shape, kinds, RIVAL_CUES)
        self.locate[-1] = nn.Linear(shape.width, 2)
        self.classify = nn.Linear(shape.width, 1 + kinds)
        self.queries, self.keys = (nn.Linear(shape.width, 2 * VOTE_WIDTH) for _ in range(2))
        for parameter in (*self.locate[-1].parameters(), *self.classify.parameters(), *self.queries.parameters()):
            nn.init.zeros_(parameter)

    def rivals(self, ranked: Ranked) -> Tensor:
        assert ranked.estimates
        own = Estimates._make(values[:, : self.anchors] for values in ranked.estimates)
        logit = ranked.coherence.gather(1, ranked.order[:, : self.anchors])
        score, width = logit.sigmoid()[:, None], 1 + own.before + own.after
        apart = own.frame[:, None] - own.frame[..., None]  # [B, K, K]: from each anchor to each other
        start = torch.maximum(-own.before[..., None], apart - own.before[:, None])
        shared = (1 + torch.minimum(own.after[..., None], apart + own.after[:, None]) - start).relu()
        overlap = shared / (width[..., None] + width[:, None] - shared).clamp(min=1)
        contained = shared / torch.minimum(width[..., None], width[:, None]).clamp(min=1)
        with_higher = [overlap, contained, contained * score, (-apart.abs() / 3).exp() * score]
        other_pace = (overlap * score * (own.slow[:, None] != own.slow[..., None])).amax(-1)
        cues = [logit / 4, width.clamp(min=1).log() / 2, own.inside, 2 * other_pace, (overlap * score).sum(-1).log1p()]
        return torch.stack([*cues, *(3 * pairs.tril(-1).amax(-1) for pairs in with_higher)], -1)

    def forward(self, decoded: Tensor, ranked: Ranked) -> Proposals:
        assert ranked.estimates
        every, own = ranked.estimates, Estimates._make(values[:, : self.anchors] for values in ranked.estimates)
        slack = 1 + (own.before + own.after) / 6
        apart = every.frame[:, None] - own.frame[..., None]  # [B, K, N]
        outside = torch.maximum(-own.before[..., None] - apart, apart - own.after[..., None]).relu()
        prior = (every.inside[:, None] + 1e-6).log() - 8 * outside / slack[..., None]
        prior = prior + 3 * torch.eye(*prior.shape[1:], device=prior.device) / slack[..., None]  # its own counts more

        def by_end(values: Tensor) -> Tensor:
            return values.float().unflatten(-1, (2, -1)).transpose(1, 2)

        logits = by_end(self.queries(decoded)) @ by_end(self.keys(ranked.features)).mT / VOTE_WIDTH**0.5
        votes = torch.stack([apart - every.before[:, None], apart + every.after[:, None]], 1)  # [B, 2, K, N]
        ends = ((logits + prior[:, None]).clamp(min=-60).softmax(-1) * votes).sum(-1).mT
        ends = ends + slack[..., None] * self.locate(decoded).float()
        # The narrower an anchor takes its transition to be, the less its ends can move. So a cut stays on its frame.
        width = (own.before + own.after).relu()[..., None]
        start, end = torch.stack([-own.before, own.after], -1).lerp(ends, width / (1 + width)).unbind(-1)
        anchor, classes = ranked.order[:, : self.anchors], self.classify(decoded).float()
        transition = torch.cat([(end - start).abs().log1p()[..., None], own.kinds + classes[..., 1:]], -1)
        logit = ranked.coherence.gather(1, anchor) + classes[..., 0]
        return Proposals(own.frame + (start + end) / 2, logit, anchor.float(), transition)


HEADS = {"paper": PaperHead, "anchored": AnchoredHead, "spans": SpanHead}


def _peaks(coherence: Tensor) -> Tensor:
    """[B, N, ...]: each score, and whether it is the highest within each reach."""
    highest = [coherence >= F.max_pool1d(coherence, 2 * reach + 1, 1, reach) for reach in PEAK_REACHES]
    return torch.stack([coherence / 4, *(2.0 * flag for flag in highest)], -1)
