import numpy as np
from pytest import approx

from tpcli.datasets.example import Mark
from tpcli.detection.windows import Proposal
from tpcli.metrics.scenes import average_precision, spread
from tpcli.training.validation import Counts, best_threshold, coherence_peaks, count_hits


def test_each_mark_and_each_boundary_counts_once():
    counts = count_hits([9, 11, 61, 90], [Mark(10), Mark(50, 20), Mark(87)], tolerance=2)
    assert counts == Counts(hits=2, found=4, true=3)
    assert counts.f1 == approx(4 / 7)


def test_average_precision_treats_ties_as_one_step():
    # Precision 1 for the first half of the recall, and 2/3 for the second.
    assert average_precision(np.array([0.9, 0.5, 0.5, 0.1]), np.array([1, 1, 0, 0])) == approx(0.5 + 0.5 * 2 / 3)


def test_the_best_threshold_parts_right_from_wrong():
    proposals = [Proposal(10, 0.62), Proposal(20, 0.9), Proposal(30, 0.47)]
    assert best_threshold([(proposals, [Mark(10), Mark(20)])], 1) == 0.55


def test_peaks_and_spreading():
    assert coherence_peaks(np.array([0, 0.2, 0.7, 0.7, 0.1, 0, 0.3]), 2) == [Proposal(2, 0.7), Proposal(6, 0.3)]
    assert spread([(1, 0.8)], 3, 1).tolist() == approx([0.8 * np.exp(-0.5), 0.8, 0.8 * np.exp(-0.5)])
