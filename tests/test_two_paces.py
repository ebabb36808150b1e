"""The parts of the shot model that count in seconds: the slow pace, its cues, its backbone and the span head."""

from itertools import pairwise
from random import Random

import films
import numpy as np
import pytest
import torch

from tpcli.datasets.example import Mark
from tpcli.detection import windows
from tpcli.features.extractors import open_stream
from tpcli.features.frame_cues_2 import TileCues
from tpcli.features.frame_cues_3 import TwoPaceCues, slow_cues
from tpcli.features.rows import SampleBlocks
from tpcli.model.backbones import NO_BOUNDARY, Dense
from tpcli.model.detector import Detector
from tpcli.model.heads import Estimates
from tpcli.model.presets import POSITIONS_A_SAMPLE, SHOT
from tpcli.training.dense import two_pace_labels
from tpcli.video.frames import Frame
from tpcli.video.pace import LONGEST_STRIDE, SlowPace


@pytest.fixture
def detector():
    torch.manual_seed(0)
    detector = Detector(SHOT, "").eval().requires_grad_(False)
    for link in (detector.backbone.to_samples, detector.backbone.to_frames):
        torch.nn.init.normal_(link.weight, std=0.1)
    return detector


def random_cues(times):
    cues = torch.randn(len(times), SHOT.cue_width)
    cues[:, -1] = torch.tensor(SlowPace().flags(times))
    return cues


@pytest.mark.parametrize(
    ("rate", "stride"), [(1, 1), (8, 1), (15, 2), (24000 / 1001, 3), (25, 3), (30, 4), (60, 7), (9e4, LONGEST_STRIDE)]
)
def test_samples_are_evenly_spaced_even_where_times_are_rounded_to_milliseconds(rate, stride):
    flags = SlowPace().flags((7.3 + np.arange(500) / rate).round(3))
    assert np.flatnonzero(flags).tolist() == list(range(0, 500, stride))


@pytest.mark.parametrize("seed", range(40))
def test_sample_blocks_own_every_row_once_with_their_context(seed):
    random = Random(seed)
    length, size, context = random.randint(1, 120), random.randint(1, 9), random.randint(1, 6)
    flags = [row == 0 or random.random() < 0.3 for row in range(length)]
    rows, samples = torch.tensor([*enumerate(flags)]), np.flatnonzero(flags)
    stream, edges = SampleBlocks(size, context), sorted(random.choices(range(length + 1), k=5))
    blocks = [block for start, end in pairwise([0, *edges, length]) for block in stream.push(rows[start:end])]
    blocks += stream.push(last=True)
    assert [row for block in blocks for row in block.rows[block.own, 0].tolist()] == list(range(length))
    for number, block in enumerate(blocks):
        around = samples[max(0, number * size - context) : (number + 1) * size + context]
        assert block.start == samples[number * size] and block.rows[block.rows[:, 1] == 1, 0].tolist() == list(around)


@pytest.mark.parametrize("rate", [5, 30])
def test_the_stream_gives_the_rows_that_training_sees(detector, monkeypatch, rate):
    monkeypatch.setattr("tpcli.features.frame_cues_3.batch_size", lambda *_: 20)
    thumbnails, stream = films.cut_together(70, 80)[:, ::3, ::3].copy(), open_stream(detector, None)
    frames = [Frame(number, number / rate, 1 / rate, picture) for number, picture in enumerate(thumbnails)]
    rows = [rows for start, end in pairwise([0, 1, 3, 64, 131, 150, 150]) for rows in stream.push(frames[start:end])]
    whole = TwoPaceCues.film_cues(torch.from_numpy(thumbnails), rate)
    assert whole.shape == (150, SHOT.cue_width)
    torch.testing.assert_close(torch.cat(rows), whole, atol=0.02, rtol=0)


def test_the_columns_that_start_from_older_weights_hold_the_older_cues():
    thumbnails = torch.from_numpy(films.cut_together(30, 30)[:, ::3, ::3].copy())
    columns = torch.tensor(TwoPaceCues.extended_columns())
    new, old = TwoPaceCues.film_cues(thumbnails, rate=8), TileCues.cues(thumbnails)  # every frame is a sample
    assert (columns >= 0).sum() > 350
    torch.testing.assert_close(new[:, columns >= 0], old[:, columns[columns >= 0]], atol=0.02, rtol=0)


@pytest.mark.parametrize(("axis", "step", "shares"), [(0, 4, [4 / 36, 0]), (1, -8, [0, 8 / 64]), (1, 0, [0, 0])])
def test_the_shift_of_the_whole_picture_is_measured_on_each_axis(axis, step, shares):
    picture = films.shot(3, 1)[0, ::3, ::3]
    samples = torch.from_numpy(np.stack([np.roll(picture, step * number, axis) for number in range(7)]))
    one_apart, two_apart, _ = slow_cues(samples)["shifts"][3].view(3, 2).tolist()
    assert one_apart == pytest.approx(shares, abs=0.02)
    assert two_apart == pytest.approx(2 * np.array(shares), abs=0.03)


def test_films_in_a_batch_do_not_see_each_other(detector):
    cues = torch.stack([random_cues(np.arange(90) / rate) for rate in (8, 60, 25)])
    real = (torch.arange(90) < torch.tensor([90, 90, 50])[:, None]).float()
    together = detector.backbone(cues * real[..., None], real)
    for film, length in enumerate((90, 90, 50)):
        alone = detector.backbone(cues[film, None, :length])
        torch.testing.assert_close(together.coherence[film, :length], alone.coherence[0], atol=1e-4, rtol=0)


def test_positions_do_not_depend_on_where_blocks_fall(detector, monkeypatch):
    cues = random_cues(np.cumsum(np.random.default_rng(0).choice([1 / 60, 1 / 25, 0.5], 1200)))  # a variable rate
    monkeypatch.setattr(windows, "BLOCK", 150)
    pieces = zip(*windows.encode_film(detector, cues), strict=True)
    for own, whole in zip(pieces, detector.backbone.encode(cues), strict=True):
        torch.testing.assert_close(torch.cat(own), whole, atol=1e-3, rtol=0)


@pytest.mark.parametrize("rate", [4, 24, 30, 60, 120])
def test_a_backbone_that_gives_its_labels_leads_to_the_true_spans(detector, monkeypatch, rate):
    """Labels, both scales of time, the span head and the window loop agree, at any rate."""
    spans = [(2 * rate + 1, 2 * rate + 1), (4 * rate, 5 * rate + 1), (9 * rate + 1, 19 * rate)]
    cues = random_cues(np.arange(23 * rate) / rate)
    labels = two_pace_labels([Mark((a + b) / 2, b - a, int(a < b)) for a, b in spans], cues)[None]

    def dense(labels):
        centre, inside, extent, kind = labels[..., 0], labels[..., 1:2], labels[..., 2:4], labels[..., 4]
        transition = torch.cat([40 * inside - 20, extent, 9.0 * torch.nn.functional.one_hot(kind.long(), 5)], -1)
        return Dense(torch.zeros(1, len(cues), SHOT.backbone.width), centre.logit(1e-5), transition)

    fast, slow = map(dense, labels.chunk(2, -1))
    monkeypatch.setattr(detector.backbone, "run", lambda _: fast._replace(slow=slow))
    assert [windows.span(p) for p in windows.detect(detector, cues) if p.score > 0.9] == spans
    detector.perceiver.head.locate[-1].bias.fill_(2)  # whatever the head learns, it moves no cut
    cut, dissolve, _ = (windows.span(p) for p in windows.detect(detector, cues) if p.score > 0.9)
    assert cut == spans[0] and dissolve != spans[1]


def test_a_sample_gives_the_perceiver_its_three_best_frames_or_else_padding(detector):
    cues = random_cues([*np.arange(70) / 60, *np.arange(2, 6)])
    scores, positions = detector.backbone.run(cues).coherence[0], detector.backbone.encode(cues).positions
    frames = Estimates.from_columns(positions[:, SHOT.backbone.width : -1]).frame.view(-1, POSITIONS_A_SAMPLE)
    assert frames[3, 1:].tolist() == sorted((21 + scores[21:28].topk(3).indices).tolist())
    assert frames[-1, 1] == 73 and positions[-2:, -1].tolist() == [NO_BOUNDARY] * 2
