"""Each loss and the matcher, against values worked out by hand."""

from dataclasses import replace
from math import exp, log

import pytest
import torch
from pytest import approx

from tpcli.datasets.example import Mark
from tpcli.model import loss
from tpcli.model.backbones import Dense
from tpcli.model.heads import Proposals
from tpcli.model.perceiver import Prediction
from tpcli.model.presets import ONE_PACE_SHOT, LossWeights
from tpcli.training import dense

PAPER = LossWeights()  # location 1, classification 2, alignment 1


def proposals(locations, scores, transition=None):
    location = torch.tensor(locations, dtype=torch.float32)
    return Proposals(location, torch.tensor(scores).logit(), location, transition)


def targets(*rows):
    """Rows of window, location and, if wanted, width and kind."""
    window, location, width, kind = torch.tensor([(*row, 0, 0)[:4] for row in rows]).float().view(-1, 4).T
    return loss.Targets(window.long(), location, width, kind.long())


def pairs(matches):
    return sorted(zip(*(column.tolist() for column in matches), strict=True))


def test_matching_is_optimal_and_not_greedy():
    # Greedy gives target 30 its nearest, 38, and leaves 20 to target 40: 8 + 20. Crossing over costs 10 + 2.
    found = loss.match(proposals([[20, 38]], [[0.5, 0.5]]), targets((0, 30), (0, 40)), PAPER, 100)
    assert pairs(found) == [(0, 0, 0), (0, 1, 1)]


@pytest.mark.parametrize(("score", "winner"), [(0.54, 0), (0.56, 1)])
def test_matching_trades_distance_for_confidence(score, winner):
    # The exact proposal costs 0 - 2 x 0.5 = -1. The other costs 0.1 - 2 x score, which is less from 0.55 on.
    assert pairs(loss.match(proposals([[50, 60]], [[0.5, score]]), targets((0, 50)), PAPER, 100)) == [(0, winner, 0)]


def test_matching_stays_within_each_window():
    found = loss.match(proposals([[10, 90]] * 3, [[0.5, 0.5]] * 3), targets((0, 80), (2, 85), (2, 5)), PAPER, 100)
    assert pairs(found) == [(0, 1, 0), (2, 0, 2), (2, 1, 1)]


def test_reach_refuses_far_matches_and_grows_with_a_transition():
    weights, one = replace(PAPER, reach=3), proposals([[50]], [[0.9]])
    assert pairs(loss.match(one, targets((0, 55)), weights, 100)) == []
    assert pairs(loss.match(one, targets((0, 55, 6)), weights, 100)) == [(0, 0, 0)]  # 5 / (1 + 6 / 6) = 2.5


def test_a_soft_label_falls_with_the_error_of_place():
    found, true = proposals([[10, 52]], [[0.5] * 2]), targets((0, 10), (0, 50))
    assert loss.soft_labels(found, true, loss.match(found, true, PAPER, 100), 2).tolist() == approx([1, exp(-0.5)])


def test_location_loss():
    found, true = proposals([[12, 50, 76]], [[0.5] * 3]), targets((0, 10), (0, 80))
    assert loss.location_loss(found, true, loss.match(found, true, PAPER, 100), 100).item() == approx((0.02 + 0.04) / 2)


def test_classification_loss():
    found = proposals([[10, 50, 90]], [[0.8, 0.4, 0.1]])
    value = loss.classification_loss(found, loss.match(found, targets((0, 10)), PAPER, 100))
    assert value.item() == approx(-(log(0.8) + log(0.6) + log(0.9)) / 3)


ATTENTION = torch.tensor([[[0.6, 0.2, 0.1, 0.1], [0.5, 0.2, 0.2, 0.1], [0.0, 0.0, 1.0, 0.0]]])


def test_alignment_loss_is_the_log_of_the_mean_and_ignores_context_queries():
    assert loss.alignment_loss(ATTENTION, 2).item() == approx(-log((0.6 + 0.2) / 2))


def test_transition_loss():
    found = proposals([[10]], [[0.5]], torch.tensor([[[log(5), 0, log(3)]]]))  # width 4; kinds at 1/4 and 3/4
    true = targets((0, 10, 9, 1))
    assert loss.transition_loss(found, true, loss.match(found, true, PAPER, 100)).item() == approx(
        log(10 / 5) - log(0.75)
    )


def test_total_loss_supervises_every_layer_and_aligns_once():
    preset = replace(
        ONE_PACE_SHOT, loss=PAPER, kinds=(), perceiver=replace(ONE_PACE_SHOT.perceiver, boundary_queries=2)
    )
    early, last = proposals([[90, 30]], [[0.5, 0.5]]), proposals([[22, 70]], [[0.9, 0.2]])  # matched differently
    expected = -log(0.4) + (0.10 + 2 * log(2)) + (0.02 - (log(0.9) + log(0.8)))
    assert loss.perceiver_loss(Prediction([early, last], [ATTENTION]), targets((0, 20)), preset).item() == approx(
        expected
    )


def test_a_batch_with_no_boundary_has_only_negatives():
    preset = replace(ONE_PACE_SHOT, loss=replace(PAPER, alignment=0), kinds=())
    value = loss.perceiver_loss(Prediction([proposals([[5]], [[0.25]])], [ATTENTION]), targets(), preset)
    assert value.item() == approx(-2 * log(0.75))


def test_dense_labels_mark_one_frame_for_a_cut_and_a_bell_for_a_dissolve():
    labels = dense.dense_labels([Mark(5), Mark(30, 20, 1)], 60, spread=0)
    assert labels[4:7, dense.CENTRE].tolist() == approx([0, 1, 0])
    assert labels[[28, 30, 34], dense.CENTRE].log().tolist() == approx([-0.5, 0, -2])  # a deviation of 2
    assert labels[:, dense.INSIDE].nonzero()[:, 0].tolist() == [5, *range(20, 41)]


def test_dense_loss_leaves_out_padding():
    labels = torch.cat([dense.dense_labels([Mark(1)], 2, 0), torch.zeros(1, 6)])[None]
    output = Dense(None, torch.tensor([[0.1, 0.7, 0.99]]).logit(), torch.empty(1, 3, 0))
    assert dense.dense_loss(output, labels).item() == approx(-(log(0.9) + log(0.7)) / 2)
