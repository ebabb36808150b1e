from dataclasses import replace
from itertools import pairwise
from random import Random

import films
import numpy as np
import pytest
import torch

from tpcli.detection.windows import Detection, Proposal, distinct, span
from tpcli.features import frame_cues, sample_cues, shot_similarity
from tpcli.features.extractors import stream_class
from tpcli.features.keyframes import CANDIDATES, Keyframes
from tpcli.features.rows import Block, Blocks
from tpcli.model.detector import Detector
from tpcli.model.presets import EVENT, ONE_PACE_SHOT, STUDIED_EVENT, STUDIED_SCENE, STUDIED_SHOT


def in_pieces(rows, random):
    edges = sorted(random.choices(range(len(rows) + 1), k=random.randint(0, 8)))
    return [rows[start:end] for start, end in pairwise([0, *edges, len(rows)])]


@pytest.mark.parametrize("seed", range(60))
def test_blocks_own_every_row_once_with_all_the_context_there_is(seed):
    random = Random(seed)
    length, size, context = random.randint(0, 90), random.randint(1, 20), random.randint(0, 25)
    stream = Blocks(size, context)
    blocks = [block for piece in in_pieces(torch.arange(length), random) for block in stream.push(piece)]
    blocks += stream.push(last=True)
    assert [row for block in blocks for row in block.rows[block.own].tolist()] == list(range(length))
    for block in blocks:
        assert block.rows.tolist() == list(
            range(max(0, block.start - context), min(length, block.start + size + context))
        )


@pytest.mark.parametrize("seed", range(12))
def test_the_window_loop_proposes_each_position_once_with_its_own_score(seed):
    """Untrained, the anchored head passes coherence scores through; with K = N it does so for every position."""
    random = Random(seed)
    torch.manual_seed(seed)
    length, margin = random.choice([1, 2, 19, 20, 21, random.randint(30, 2500)]), random.choice([0, 3, 7])
    shape = replace(ONE_PACE_SHOT.perceiver, window=20, latents=22, margin=margin)
    detector, cues = (
        Detector(replace(ONE_PACE_SHOT, perceiver=shape), "").eval(),
        torch.randn(length, ONE_PACE_SHOT.cue_width),
    )
    torch.nn.init.constant_(detector.backbone.head.bias, 0)
    detection = Detection(detector)
    found = [p for piece in in_pieces(cues, random) for p in detection.push(piece)] + detection.push(last=True)
    assert [p.position for p in found] == list(range(length))
    assert [p.score for p in found] == pytest.approx(
        detector.backbone.encode(cues).coherence.sigmoid().tolist(), abs=1e-5
    )


def test_one_transition_is_one_boundary():
    fade, cut = Proposal(50, 0.9, 30, 2), Proposal(80.2, 0.8)
    weaker = [Proposal(44, 0.7, 20, 1), Proposal(65, 0.6), Proposal(79.9, 0.5), Proposal(85, 0.4, 14, 1)]
    outside = [Proposal(0.2, 0.9), Proposal(100, 0.9)]
    assert distinct([*weaker, cut, *outside, fade, Proposal(81, 0.3)], 100) == [fade, cut, Proposal(81, 0.3)]
    assert (span(fade), span(cut)) == ((35, 65), (80, 80))


@pytest.mark.parametrize("preset", [STUDIED_SHOT, ONE_PACE_SHOT], ids=lambda preset: preset.extractor)
def test_frame_cues_do_not_depend_on_where_blocks_fall(preset):
    thumbnails, cues = torch.from_numpy(films.cut_together(70, 80)[:, ::3, ::3].copy()), stream_class(preset).cues
    whole = cues(thumbnails)
    pieces = [cues(b.rows, b.own) for b in Blocks(40, frame_cues.CONTEXT).push(thumbnails, last=True)]
    assert whole.shape == (150, preset.cue_width)
    torch.testing.assert_close(torch.cat(pieces), whole, atol=0.02, rtol=0)


@pytest.mark.parametrize("preset", [STUDIED_EVENT, EVENT], ids=lambda preset: preset.extractor)
def test_sample_cues_do_not_depend_on_where_blocks_fall(encoder, preset):
    pictures = [np.pad(picture, [(0, 20), (0, 32), (0, 0)]) for picture in films.cut_together(90, 90)[::3]]
    stream = stream_class(preset)
    rows = stream.describe(encoder, pictures)
    whole = stream.cues(Block(rows, slice(None), 0))
    pieces = [stream.cues(block) for block in Blocks(16, sample_cues.CONTEXT).push(rows, last=True)]
    assert whole.shape == (60, preset.cue_width)
    torch.testing.assert_close(torch.cat(pieces), whole, atol=0.02, rtol=0)


def test_the_spread_of_one_sample_holds_no_rounding_noise():
    """Standardising would magnify it, and the boundaries would depend on the CPU."""
    space = 30 * torch.randn(50, 700, generator=torch.Generator().manual_seed(0))
    contrasts = sample_cues._contrasts(space, *sample_cues._windows(50, space.device))
    assert len(contrasts[:, 1:3].unique()) == 1 and len(contrasts[:, 4:6].unique()) > 40


@pytest.mark.parametrize("count", [1, 2, 5, 300])
def test_shot_cues_ignore_the_encoders_scale_and_axes(count):
    torch.manual_seed(count)
    film = shot_similarity.Shots(
        torch.rand(count, 16), torch.rand(count, 180), torch.rand(count) * 9, torch.rand(count) < 0.2
    )
    turned = film._replace(features=7 * film.features @ torch.linalg.qr(torch.randn(16, 16)).Q)
    assert shot_similarity.shot_cues(film).shape == (count, STUDIED_SCENE.cue_width)
    torch.testing.assert_close(shot_similarity.shot_cues(turned), shot_similarity.shot_cues(film), atol=1e-3, rtol=0)


def test_keyframes_span_a_long_shot_from_a_bounded_buffer():
    keyframes, picture = Keyframes(torch.from_numpy), np.zeros((32, 32, 3), np.uint8)
    for frame in range(0, 6000, 3):
        keyframes.add([(frame, picture)])
        keyframes.advance([], frame)
        assert len(keyframes._shot) + len(keyframes._waiting) <= CANDIDATES + 1
    shots = keyframes.by_shot([0, 5998, 6000])  # the second shot has no picture of its own
    assert keyframes._frames == pytest.approx([1000, 3000, 5000], abs=500)
    assert [len(shot) for shot in shots] == [3, 1]
