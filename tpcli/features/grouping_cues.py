"""How well each cut fits a division of the whole film into runs of like shots.

A run scores by how alike its shots are, long shots counting more, and pays a price for being one more run. Summing over
every possible division (the forward-backward algorithm) gives each cut's odds. Unlike a comparison of the two sides of
a cut, this lets a clear boundary explain away a weaker one beside it.
"""

import numpy as np
import torch
from torch import Tensor

from tpcli.features.shot_similarity import Shots, centred, usual_similarity

LONGEST_RUN = 64  # shots
USUAL_SHOT = 4  # seconds
HUE_SHARES = (0, 0.3)  # of the similarity
# The power of a shot's length that is its weight, the gain on a run's similarity, and a run's price.
SETTINGS = ((0.5, 2, 1), (0.5, 4, 1), (0.5, 4, 3), (1, 3, 2))
IMPOSSIBLE = -1e9


def grouping_cues(shots: Shots) -> Tensor:
    """[shots, 8]: the log odds that a run starts with each shot."""
    looks = _similarity_back(shots.features)
    hues = looks if shots.hues is None else _similarity_back(shots.hues.sqrt())
    lengths = (shots.seconds.double() / USUAL_SHOT).clamp(0.05, 8)
    scores = [
        gain * _run_similarity(looks.lerp(hues, share), lengths**power) - price
        for share in HUE_SHARES
        for power, gain, price in SETTINGS
    ]
    return torch.from_numpy(_chance_of_a_start(torch.stack(scores, 2).numpy())).clamp(1e-3, 0.999).logit().float()


def _similarity_back(features: Tensor) -> Tensor:
    """[shots, LONGEST_RUN]: to the shot that many before, against what is usual for the two. At most 1."""
    unit = centred(features)
    mean, deviation = usual_similarity(unit)
    earlier = torch.arange(len(unit))[:, None] - torch.arange(LONGEST_RUN)
    others = earlier.clamp(min=0)
    cosines = torch.stack([(unit * unit[column]).sum(1) for column in others.T], 1)
    standardised = (cosines - mean[:, None]) / deviation[:, None] + (cosines - mean[others]) / deviation[others]
    is_pair = (earlier >= 0) & (earlier < earlier[:, :1])
    return (standardised / 8).clamp(max=1).double() * is_pair


def _run_similarity(back: Tensor, weights: Tensor) -> Tensor:
    """[first shot, shots - 1]: the weighted sum over a run's pairs, by its weight. It is junk past the film's end."""
    offsets, shots = torch.arange(LONGEST_RUN), torch.arange(len(back))[:, None]
    to_those_before = (back * weights[(shots - offsets).clamp(min=0)]).cumsum(1) * weights[:, None]
    members = (shots + offsets).clamp(max=len(back) - 1)
    return 2 * to_those_before[members, offsets].cumsum(1) / (weights[members].cumsum(1) + 1)


def _chance_of_a_start(scores: np.ndarray) -> np.ndarray:
    """[shots, settings], from each run's score [first shot, shots - 1, settings]."""
    count, longest, settings = scores.shape
    until, since = np.full((2, count + longest, settings), IMPOSSIBLE)  # log sums over the divisions of a part
    until[0] = since[count] = 0
    for first in range(count):
        ends = slice(first + 1, first + 1 + longest)
        until[ends] = np.logaddexp(until[ends], until[first] + scores[first])
    for first in reversed(range(count)):
        since[first] = np.logaddexp.reduce(scores[first] + since[first + 1 : first + 1 + longest])
    return np.exp(until[:count] + since[:count] - since[0])
