"""How well each cut fits a division of the whole film into runs of like shots.

A run scores by how alike its shots are, long shots counting more, and pays a price for being one more run. Summing over
every possible division (the forward-backward algorithm) gives each cut's odds. Unlike a comparison of the two sides of
a cut, this lets a clear boundary explain away a weaker one beside it. Where there is audio, a pause lowers the price.
"""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from tpcli.features.shot_similarity import Shots, centred, usual_similarity

LONGEST_RUN = 64  # shots
USUAL_SHOT = 4  # seconds
HUE_SHARES = (0, 0.3)  # of the similarity
# The power of a shot's length that is its weight, the gain on a run's similarity, and a run's price.
SETTINGS = ((0.5, 2, 1), (0.5, 4, 1), (0.5, 4, 3), (1, 3, 2))
HEARD_HUE_SHARE, PAUSE_GAINS = 0.15, (0.7, 1.4)
SURROUNDINGS, BESIDE = 60, 4  # seconds on each side
MOST_BESIDE = 8  # cuts on each side
LEAST_CHANCE, IMPOSSIBLE = 1e-3, -1e9


def grouping_cues(shots: Shots) -> Tensor:
    """[shots, 8]: the log odds that a run starts with each shot."""
    return log_odds(_run_scores(shots, HUE_SHARES))


def heard_grouping_cues(shots: Shots, pauses: Tensor) -> Tensor:
    """[shots, 10]: the same given each cut's pause, and then its `leads`."""
    scores = _run_scores(shots, [HEARD_HUE_SHARE])
    odds = log_odds([score + gain * pauses[:, None] for score in scores for gain in PAUSE_GAINS])
    return torch.column_stack([odds, leads(odds.mean(1), shots.seconds)])


def leads(odds: Tensor, seconds: Tensor) -> Tensor:
    """[shots, 2]: by how much each cut's odds pass those of the cuts around it, and of the best beside it."""
    times = seconds.double().cumsum(0) - seconds
    return torch.column_stack([odds - _mean_around(odds, times), odds - _best_beside(odds, times)])


def _run_scores(shots: Shots, hue_shares: Sequence[float]) -> list[Tensor]:
    looks = _similarity_back(shots.features)
    hues = looks if shots.hues is None else _similarity_back(shots.hues.sqrt())
    lengths = (shots.seconds.double() / USUAL_SHOT).clamp(0.05, 8)
    return [
        gain * run_similarity(looks.lerp(hues, share), lengths**power) - price
        for share in hue_shares
        for power, gain, price in SETTINGS
    ]


def log_odds(scores: list[Tensor]) -> Tensor:
    return torch.from_numpy(_chance_of_a_start(torch.stack(scores, 2).numpy())).logit(LEAST_CHANCE).float()


def _mean_around(odds: Tensor, times: Tensor) -> Tensor:
    """Of the other cuts within SURROUNDINGS, and drawn towards even odds where they are few."""
    first = torch.searchsorted(times, times - SURROUNDINGS).clamp(min=1)  # the film's start is no cut
    end = torch.searchsorted(times, times + SURROUNDINGS)
    sums = F.pad(odds.cumsum(0), (1, 0))
    return (sums[end] - sums[first] - odds) / (end - first - 1).clamp(min=0).add(0.5)


def _best_beside(odds: Tensor, times: Tensor) -> Tensor:
    own, offsets = torch.arange(len(odds))[:, None], torch.arange(-MOST_BESIDE, MOST_BESIDE + 1)
    others = (own + offsets).clamp(0, len(odds) - 1)
    is_rival = (others != own) & (others > 0) & ((times[others] - times[own]).abs() < BESIDE)
    return odds[others].where(is_rival, np.log(LEAST_CHANCE)).amax(1)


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


def run_similarity(back: Tensor, weights: Tensor) -> Tensor:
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
