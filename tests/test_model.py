import json
from dataclasses import asdict, replace
from math import cos, sin
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from tpcli.core.errors import ModelError
from tpcli.model import zoo
from tpcli.model.backbones import Backbone
from tpcli.model.detector import Detector
from tpcli.model.perceiver import TemporalPerceiver, sine_positions
from tpcli.model.presets import ONE_PACE_SHOT, PRESETS, BackboneShape


def test_sine_positions():
    assert sine_positions(3, 4)[2].tolist() == pytest.approx([sin(2), cos(2), sin(0.2), cos(0.2)])


def test_ranking_sorts_by_coherence_and_each_feature_keeps_its_position():
    perceiver, features, coherence = (
        TemporalPerceiver(ONE_PACE_SHOT),
        torch.randn(1, 100, ONE_PACE_SHOT.backbone.width),
        torch.zeros(1, 100),
    )
    coherence[0, [70, 5, 33]] = torch.tensor([3.0, 2, 1])
    ranked = perceiver.rank(features, coherence)
    assert ranked.order[0, :4].tolist() == [70, 5, 33, 0]
    torch.testing.assert_close(ranked.features[0, 0], perceiver.project(features[0, 70]) + perceiver.positions[70])


def test_the_paper_head_gives_its_own_number_of_proposals_from_every_layer():
    shape = replace(ONE_PACE_SHOT.perceiver, head="paper", proposals=7, decoder_layers=3)
    prediction = TemporalPerceiver(replace(ONE_PACE_SHOT, perceiver=shape))(
        torch.randn(2, 100, ONE_PACE_SHOT.backbone.width), torch.randn(2, 100)
    )
    assert [layer.location.shape for layer in prediction.layers] == [(2, 7)] * 3
    torch.testing.assert_close(prediction.attention[-1].sum(-1), torch.ones(2, 32))


def test_the_anchored_head_starts_at_the_ranked_frames():
    coherence = torch.randn(2, 100)
    answer = TemporalPerceiver(ONE_PACE_SHOT)(torch.randn(2, 100, ONE_PACE_SHOT.backbone.width), coherence).layers[-1]
    assert torch.equal(answer.location, coherence.topk(20).indices.float())


@pytest.mark.parametrize("snippet", [9, 10])
def test_the_snippet_backbone_equals_convolving_and_pooling_each_snippet(snippet):
    backbone = Backbone(replace(ONE_PACE_SHOT, cue_width=6, backbone=BackboneShape("snippet", 8, snippet)))
    cues = torch.randn(1, 30, 6)
    alone = cues[:, 15 - snippet // 2 :][:, :snippet]
    torch.testing.assert_close(backbone(cues).features[:, 15], backbone.layers.convolution(alone.mT).relu().amax(-1))


def test_padding_in_a_batch_acts_as_the_end_of_the_film():
    backbone, cues = Backbone(ONE_PACE_SHOT).eval(), torch.randn(1, 50, ONE_PACE_SHOT.cue_width)
    padded = backbone(cues, (torch.arange(50) < 30).float()[None])
    torch.testing.assert_close(padded.coherence[:, :30], backbone(cues[:, :30]).coherence)


@pytest.mark.parametrize("preset", ["shot", "event", "scene-paper-head", "movienet"])
def test_a_saved_model_comes_back_whole(preset):
    detector = Detector(preset := PRESETS[preset], "mine")
    zoo.save_model(detector, Path("mine.safetensors"))
    loaded = zoo.load_model(Path("mine.safetensors"))
    assert (loaded.preset, loaded.name) == (preset, "mine")
    torch.testing.assert_close(loaded.state_dict(), detector.state_dict())


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (None, "not a tpcli model"),
        ({"format_version": zoo.FORMAT_VERSION + 1}, "a newer tpcli"),
        ({"format_version": 1, "preset": asdict(PRESETS["scene"])}, "do not fit"),
    ],
)
def test_foreign_weights_are_refused(header, message):
    save_file(load_file(zoo.find_model("shot-v1")), "other.safetensors", header and {"tpcli": json.dumps(header)})
    with pytest.raises(ModelError, match=message):
        zoo.load_model(Path("other.safetensors"))


def test_every_level_has_a_small_bundled_model_with_a_card(run):
    listing = run("models").stdout
    for level, name in zoo.DEFAULT_MODELS.items():
        path = zoo.find_model(name)
        assert zoo.read_preset(path).level == level
        assert "tpcli train --dataset" in path.with_suffix(".md").read_text()
        assert name in listing
    assert sum(path.stat().st_size for path in zoo.bundled_models().values()) < 20e6
