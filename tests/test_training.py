import json
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import films
import numpy as np
import pytest
import torch

import tpcli
from tpcli.core.progress import silent
from tpcli.datasets.example import Example, Mark, Split
from tpcli.model import zoo
from tpcli.model.detector import Detector
from tpcli.model.presets import PRESETS, SCENE, BackboneShape, LossWeights, PerceiverShape, Schedule
from tpcli.training.dense import BackboneStage
from tpcli.training.loop import Run
from tpcli.training.recipe import Recipe, changed
from tpcli.training.stages import fit
from tpcli.training.validation import validate

TINY = replace(
    SCENE,
    cue_width=4,
    backbone=BackboneShape("dilated", 16, dilations=(1,), dropout=0.1),
    perceiver=PerceiverShape("anchored", window=12, latents=6, boundary_queries=4, proposals=4, width=32, margin=2),
    backbone_schedule=Schedule(2, 50, 8, 1e-2),
    perceiver_schedule=Schedule(2, 40, 16, 2e-3),
)
TINY_PAPER = replace(
    TINY,
    backbone=BackboneShape("snippet", 16, snippet=3),
    perceiver=replace(TINY.perceiver, head="paper", proposals=3, margin=0),
    perceiver_schedule=Schedule(2, 250, 32, 3e-3),
    loss=LossWeights(location=5),
    keep_empty_windows=False,
    tolerance=1.5,
)


def toy_films(count, seed):
    """Noise, with a pulse on one channel at each boundary."""
    random, examples = np.random.default_rng(seed), []
    for index in range(count):
        cues, places = random.normal(size=(96, 4)), np.cumsum(random.integers(7, 13, 7))
        cues[places, 0] += 8
        examples.append(Example(str(index), torch.tensor(cues).float(), [[Mark(int(place)) for place in places]]))
    return examples


def start(preset, folder, progress=silent, seed=0):
    torch.manual_seed(seed)
    Path(folder).mkdir(exist_ok=True)
    return Run(Detector(preset, "tiny"), Path(folder), seed, progress)


@pytest.mark.parametrize(("preset", "least"), [(TINY, 0.95), (TINY_PAPER, 0.8)], ids=["anchored", "paper"])
def test_a_tiny_run_learns(preset, least):
    run, split = start(preset, "run"), Split(toy_films(40, 0), toy_films(10, 1))
    assert validate(run.detector.eval(), split.validation).f1 < 0.6
    assert fit(run, split).f1 > least
    losses = [entry["loss"] for entry in run.log]
    assert losses[1] < losses[0] and losses[3] < losses[2]


@pytest.mark.parametrize("stage", ["backbone", "perceiver"])
def test_a_killed_run_resumes_to_the_same_weights(stage):
    def kill(task, done, total):
        if task == f"Training the {stage}" and done == total - 3:
            raise KeyboardInterrupt

    split, whole = Split(toy_films(10, 0), toy_films(2, 1)), start(TINY, "whole")
    fit(whole, split)
    with pytest.raises(KeyboardInterrupt):
        fit(start(TINY, "broken", kill), split)
    resumed = start(TINY, "broken")
    resumed.resume()
    fit(resumed, split)
    torch.testing.assert_close(resumed.detector.state_dict(), whole.detector.state_dict(), atol=0, rtol=0)


def test_the_best_epoch_is_kept():
    run, scores, kept = start(replace(TINY, backbone_schedule=Schedule(3, 2, 2, 1e-2)), "run"), [0.2, 0.9, 0.5], []

    def judge():
        kept.append(run.detector.backbone.head.weight.clone())
        return "F1", scores[len(kept) - 1]

    run.fit(BackboneStage(run.detector, toy_films(3, 0)), judge)
    assert [weights.equal(run.detector.backbone.head.weight) for weights in kept] == [False, True, False]
    assert [json.loads(line)["validation"] for line in Path("run/log.jsonl").read_text().splitlines()] == scores


def test_mixed_precision_learns():
    """It is meant for a GPU, but a CPU runs the same casts and the same loss scaling."""
    run = start(
        replace(TINY, backbone_schedule=Schedule(1, 40, 4, 2e-2), perceiver_schedule=Schedule(1, 8, 8, 2e-3)), "run"
    )
    run.mixed_precision = True
    assert fit(run, Split(toy_films(20, 0), toy_films(5, 1))).f1 > 0.9


@pytest.mark.parametrize(
    "change",
    [
        *(f"perceiver.compression={name}" for name in ("concatenation", "perceiver", "downsample", "none")),
        *(f"perceiver.coherence={name}-at-training" for name in ("learned", "gaussian")),
    ],
)
def test_each_study_trains_and_does_without_the_coherence_score_where_it_should(change):
    preset = changed(replace(TINY_PAPER, perceiver_schedule=Schedule(1, 5, 16, 3e-3)), change)
    run = start(replace(preset, backbone_schedule=Schedule(1, 20, 8, 1e-2)), "run")
    fit(run, Split(toy_films(10, 0)))
    assert all(weights.grad.any() for weights in run.detector.perceiver.encoder.parameters())
    features = torch.randn(1, 12, 16)
    first, second = (run.detector.perceiver(features, torch.randn(1, 12)).layers[-1].logit for _ in range(2))
    assert torch.allclose(first, second, atol=1e-5) != ("concatenation" in change)


@pytest.fixture
def quick(monkeypatch):
    for name, preset in PRESETS.items():
        short = Schedule(1, 60, 4, 3e-3)
        monkeypatch.setitem(
            PRESETS,
            name,
            replace(preset, crop=96, backbone_schedule=short, perceiver_schedule=Schedule(1, 80, 8, 2e-3)),
        )


def test_a_shot_model_trained_on_footage_finds_cuts(run, refused, quick, movie):
    for index in range(8):
        films.encode(Path(f"data/synthetic/{index}.mp4"), films.shot(20 + index, 60))
    result = run("train", "--dataset", "synthetic", "--generate", 12, "--validation", 0.25)
    assert "Training the perceiver: 80 of 80" in result.stderr and "Validation F1" in result.stdout
    found = tpcli.segment(movie, model="runs/shot", threshold=0).levels["shot"].boundaries
    assert {b.frame for b in sorted(found, key=lambda b: b.score)[-2:]} == {37, 90}
    assert "earlier run" in refused("train", "--dataset", "synthetic")
    assert "other settings" in refused("train", "--dataset", "synthetic", "--resume")


@pytest.fixture
def shot_features():
    random = np.random.default_rng(0)
    Path("films").mkdir()
    for index in range(8):
        labels = random.random(79) < 0.12
        features = random.normal(size=(80, 32))[np.cumsum([0, *labels])] + 0.3 * random.normal(size=(80, 32))
        np.savez(f"films/{index}.npz", features=features, labels=labels, shots=np.arange(80)[:, None] * 100 + [0, 99])


def test_a_scene_model_learns_from_shot_features(run, quick, shot_features):
    run("train", "--dataset", "shot-features", "--root", "films", "--out", "mine", "--validation", 0.25)
    report = json.loads(Path("mine/validation.json").read_text())
    assert report["f1"] > 0.7
    assert zoo.read_preset(zoo.find_model("mine")).threshold == report["threshold"]


def test_two_processes_train_one_model_under_torchrun(shot_features):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = ["torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    options = [
        "--epochs=1",
        "--set=backbone_schedule.steps=100",
        "--set=perceiver_schedule.steps=20",
        "--validation=.25",
    ]
    command = [sys.executable, "-m", *launcher, "-m", "tpcli", "train", "--dataset=shot-features", "--root=films"]
    result = subprocess.run([*command, *options, "--device=cpu"], capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("Validation F1") == 1 and result.stderr.count("The perceiver, epoch 1") == 1
    assert json.loads(Path("runs/scene/validation.json").read_text())["f1"] > 0.7


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("perceiver.latent=3", "choose from head, window, latents"),
        ("perceiver.latents=many", "--set perceiver.latents=many"),
        ("perceiver.latents=3", "K may not pass M or N"),
        ("perceiver.heads=5", "divisible"),
        ("perceiver.compression=none", "the paper's head"),
    ],
)
def test_a_wrong_change_to_the_preset_is_refused(refused, shot_features, change, cause):
    assert cause in refused("train", "--dataset", "shot-features", "--root", "films", "--set", change)


def test_an_event_model_learns_from_a_folder(run, quick, encoder):
    labels = {}
    for index in range(8):
        films.encode(
            Path(f"clips/{index}.mp4"), np.concatenate([films.shot(index, 40 + 5 * index), films.shot(9 + index, 50)])
        )
        labels[f"{index}.mp4"] = {"boundaries": [1.6 + 0.2 * index]}
    Path("clips/events.json").write_text(json.dumps(labels))
    run("train", "--dataset", "folder", "--root", "clips", "--validation", 0.25)
    assert json.loads(Path("runs/event/validation.json").read_text())["f1"] > 0.75


def test_a_preset_starts_from_a_model_whose_extractor_it_extends():
    old, cues = zoo.load_model(zoo.find_model("shot-v1")), torch.randn(1, 50, PRESETS["shot"].cue_width)
    new = Recipe("shot", "shot-v1").start(PRESETS["shot"])
    new.backbone.standardise_on([cues[0]])
    torch.testing.assert_close(new.backbone(cues).coherence, old.backbone(cues[..., :199]).coherence, atol=1e-4, rtol=0)
    with pytest.raises(tpcli.ModelError, match="it sees frame-cues/1, and the preset resnet-frames/1"):
        Recipe("soccernet", "shot-v1").start(replace(PRESETS["shot"], extractor="resnet-frames/1"))


def test_missing_data_says_what_belongs_there(refused):
    assert "data/shot-features: no such folder; it needs one .npz" in refused("train", "--dataset", "shot-features")
    assert "put video clips there" in refused("train", "--dataset", "synthetic", "--root", ".")
    assert "it is for scenes" in refused("train", "--dataset", "synthetic", "--root", ".", "--preset", "scene")
