"""Label assignment and the perceiver's losses (section III-D)."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from tpcli.model.heads import Proposals
from tpcli.model.perceiver import Prediction
from tpcli.model.presets import LossWeights, Preset


class Targets(NamedTuple):
    """The true boundaries of a batch, one entry each."""

    window: Tensor  # which window of the batch it lies in
    location: Tensor  # positions from that window's start
    width: Tensor
    kind: Tensor

    @property
    def slack(self) -> Tensor:
        """Errors of place are divided by this: 1 for an instant, as in the paper, and more for a long transition."""
        return 1 + self.width / 6


class Matches(NamedTuple):
    """Sigma*: proposal `proposal[i]` of window `window[i]` answers for target `target[i]`."""

    window: Tensor
    proposal: Tensor
    target: Tensor


@torch.no_grad()
def match(proposals: Proposals, targets: Targets, weights: LossWeights, length: int) -> Matches:
    """Equation 4: the one-to-one matching of least cost in each window, with places as shares of its `length`."""
    distance = (proposals.location[targets.window] - targets.location[:, None]).abs() / targets.slack[:, None]
    cost = weights.location * distance / length - weights.classification * proposals.logit[targets.window].sigmoid()
    too_far = distance > (torch.inf if weights.reach is None else weights.reach)  # [targets, N_p]
    costs, refused, windows = (t.cpu().numpy() for t in (cost + 1e4 * too_far, too_far, targets.window))
    found = []
    for window in sorted(set(windows.tolist())):
        own = (windows == window).nonzero()[0]
        for row, proposal in zip(*linear_sum_assignment(costs[own]), strict=True):
            if not refused[own[row], proposal]:
                found.append((window, proposal, own[row]))
    return Matches(*torch.tensor(found, dtype=torch.long, device=cost.device).view(-1, 3).T)


def location_loss(proposals: Proposals, targets: Targets, matches: Matches, length: int) -> Tensor:
    """Equation 5: the mean L1 error of the matched proposals."""
    error = proposals.location[matches.window, matches.proposal] - targets.location[matches.target]
    return _mean(error.abs() / targets.slack[matches.target] / length)


def classification_loss(proposals: Proposals, matches: Matches, positive: Tensor | float = 1.0) -> Tensor:
    """Equation 6: cross-entropy over all proposals, of which the matched ones are positive."""
    labels = torch.zeros_like(proposals.logit)
    labels[matches.window, matches.proposal] = positive
    return F.binary_cross_entropy_with_logits(proposals.logit, labels)


def soft_labels(proposals: Proposals, targets: Targets, matches: Matches, deviation: float) -> Tensor:
    """Not in the paper: a match's label falls with its error of place, so a high score also means a right place."""
    error = proposals.location[matches.window, matches.proposal].detach() - targets.location[matches.target]
    return torch.exp(-0.5 * (error / targets.slack[matches.target] / deviation) ** 2)


def alignment_loss(attention: Tensor, boundary_queries: int) -> Tensor:
    """Equation 7: boundary query m should attend to the m-th ranked position."""
    diagonal = attention.diagonal(dim1=1, dim2=2)[:, :boundary_queries].float()
    return -(diagonal.mean(1) + 1e-9).log().mean()


def transition_loss(proposals: Proposals, targets: Targets, matches: Matches) -> Tensor:
    """Not in the paper: the width and the kind of each matched transition."""
    predicted = proposals.transition[matches.window, matches.proposal]
    width = (predicted[:, 0] - targets.width[matches.target].log1p()).abs()
    return _mean(width + F.cross_entropy(predicted[:, 1:], targets.kind[matches.target], reduction="none"))


def perceiver_loss(prediction: Prediction, targets: Targets, preset: Preset) -> Tensor:
    """Equation 8. Every decoder layer is matched and supervised (the auxiliary losses); alignment counts once."""
    weights, length = preset.loss, preset.perceiver.window
    total = targets.location.new_zeros(())
    if preset.perceiver.compression == "ranked":  # the baselines have no boundary queries to align
        total = weights.alignment * alignment_loss(prediction.attention[-1], preset.perceiver.boundary_queries)
    for proposals in prediction.layers:
        matches = match(proposals, targets, weights, length)
        total = total + weights.location * location_loss(proposals, targets, matches, length)
        positive = soft_labels(proposals, targets, matches, weights.softness) if weights.softness else 1.0
        total = total + weights.classification * classification_loss(proposals, matches, positive)
        if preset.kinds:
            total = total + weights.transition * transition_loss(proposals, targets, matches)
    return total


def _mean(values: Tensor) -> Tensor:
    return values.sum() / max(1, len(values))
