"""Each extractor's rows against stored values, since any change to them would spoil released weights.

Never rewrite a file in stored/rows/. An extractor that must change is a new version, with a file of its own.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import golden
import numpy as np
import pytest
import talks
import torch
from safetensors.torch import load_file, save_file

import tpcli
from tpcli.core.keys import cache_key, changed_fields
from tpcli.features.encoder import ImageEncoder
from tpcli.features.extractors import EXTRACTORS, needs_of, open_stream
from tpcli.features.sentence_cues import PictureAndSound
from tpcli.features.streams import ShotList
from tpcli.features.word_cues import Speech
from tpcli.model import zoo
from tpcli.model.detector import Detector
from tpcli.model.presets import PRESETS
from tpcli.model.pretrained import find_encoder
from tpcli.video.frames import Frame
from tpcli.words.sentences import split_sentences

ROWS = Path(__file__).parent / "stored/rows"
MOST_ROWS = 12  # that are stored, at even steps


def golden_frames(needs):
    for number in range(golden.FRAMES):
        sampled = needs.pictures and number % (golden.RATE // needs.pictures.per_second) == 0
        yield Frame(
            number,
            number / golden.RATE,
            1 / golden.RATE,
            golden.picture(number, *needs.thumbnail),
            picture=golden.picture(number, *needs.pictures.size) if sampled else None,
            square=golden.picture(number, needs.square, needs.square) if needs.square else None,
            audio=None if needs.audio_track is None else golden.audio(number),
        )


def extract(name, encoder, resnet_50):
    presets = [*PRESETS.values(), *map(zoo.read_preset, zoo.bundled_models().values())]
    preset = replace(next(preset for preset in presets if preset.extractor == name), picture_size=32)
    small = replace(
        preset, backbone=replace(preset.backbone, width=8, slow_cues=0), perceiver=PRESETS["scene"].perceiver
    )
    detector = Detector(small, name)
    if detector.encoder:
        detector.encoder.resnet.load_state_dict(resnet_50)
    stream, frames = open_stream(detector, encoder), list(golden_frames(needs_of([preset])))
    if preset.level == "chapter":
        seen = PictureAndSound(cuts=[23, 61], slides=[48], title_cards=[119], silences=[(93, 96)])
        rows = stream.rows(split_sentences(talks.CAPTIONS), seen)
    elif preset.level != "scene":
        rows = torch.cat([*stream.push(frames[:50]), *stream.push(frames[50:]), *stream.push([])])
    else:
        stream.push(frames, golden.TRANSITIONS, golden.FRAMES)
        edges = [0, *(sum(span) // 2 for span in golden.TRANSITIONS), golden.FRAMES]
        gradual = torch.tensor([False, *(start < end for start, end in golden.TRANSITIONS)])
        speech = Speech(np.array([[0.5, 1], [2, 2.5]]), np.array([1.5, -0.5]))
        rows = stream.rows(ShotList(edges, [edge / golden.RATE for edge in edges], gradual, speech=speech))
    assert rows.shape[1] == preset.cue_width
    return rows[:: -(-len(rows) // MOST_ROWS)].numpy()


@pytest.fixture
def exact_encoder(encoder, monkeypatch):
    monkeypatch.setattr("tpcli.features.encoder._has_bfloat16", lambda: False)
    return ImageEncoder(load_file(find_encoder(None)), torch.device("cpu"))


@pytest.mark.parametrize("name", EXTRACTORS)
def test_an_extractor_gives_its_stored_rows(name, request):
    extractor = EXTRACTORS[name]
    encoder = request.getfixturevalue("exact_encoder") if extractor.encoder else None
    resnet_50 = request.getfixturevalue("resnet_50") if extractor.squares else None
    stored = np.load(ROWS / f"{name.replace('/', '-v')}.npy")
    np.testing.assert_allclose(extract(name, encoder, resnet_50), stored, rtol=0.002, atol=0.02)


def test_weights_with_an_unknown_extractor_are_refused(refused, movie):
    detector = zoo.load_model(zoo.find_model("shot-v1"))
    detector.preset = replace(detector.preset, extractor="frame-cues/99")
    zoo.save_model(detector, Path("later.safetensors"))
    assert "lacks its extractor, frame-cues/99" in refused("segment", movie, "--model", "later.safetensors")


def test_cached_rows_are_not_shared_between_encoders(run, movie, encoder):
    Path("videos").mkdir()
    shutil.copy(movie, "videos/a.mp4")
    Path("videos/events.json").write_text('{"a.mp4": {"boundaries": [1.5]}}')
    weights = load_file(find_encoder(None))
    Path("other").mkdir()
    save_file(weights | {"conv1.weight": weights["conv1.weight"].flip(0)}, "other/model.safetensors")
    counts = []
    for options in ([], [], ["--encoder", "other"]):
        run("eval", "--dataset", "folder", "--root", "videos", "--cache", "cache", *options)
        counts.append(len(list(Path("cache").glob("*.rows"))))
    assert counts == [1, 1, 2]


def test_a_key_lasts_until_a_setting_or_its_version_changes():
    controls = changed_fields(tpcli.Controls(min_length="2s"))
    assert controls == {"min_length": "2s"}
    key = cache_key(1, level="shot", controls=controls)
    assert key == cache_key(1, controls=controls, level="shot", later_option=None) == "735634568594481dc781d77b07d372c3"
    assert key not in (cache_key(2, level="shot", controls=controls), cache_key(1, level="shot", controls={}))
