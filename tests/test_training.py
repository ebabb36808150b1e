import json
from dataclasses import replace
from pathlib import Path
from random import Random

import films
import numpy as np
import pytest
import torch
from toy import TINY, start, toy_films

import tpcli
from tpcli.datasets.example import Mark, Split
from tpcli.detection.windows import Proposal
from tpcli.model import zoo
from tpcli.model.detector import Detector
from tpcli.model.presets import ONE_PACE_SHOT, PRESETS, Schedule
from tpcli.training.batches import loader
from tpcli.training.dense import BackboneStage
from tpcli.training.recipe import Recipe, changed
from tpcli.training.stages import fit
from tpcli.training.validation import best_threshold, validate

PAPER_HEAD = PRESETS["scene-paper-head"]
TINY_PAPER = replace(
    PAPER_HEAD,
    cue_width=TINY.cue_width,
    backbone=TINY.backbone,
    perceiver=replace(PAPER_HEAD.perceiver, proposals=10),  # the paper presets' number; docs/paper.md compares 24
    backbone_schedule=TINY.backbone_schedule,
    perceiver_schedule=replace(PAPER_HEAD.perceiver_schedule, epochs=2, steps=600, batch=16),
)


@pytest.mark.parametrize("preset", [TINY, TINY_PAPER], ids=["anchored", "paper"])
def test_a_head_learns_to_find_plain_boundaries_at_their_exact_position(preset):
    run, split = start(preset, "run"), Split(toy_films(40, 0), toy_films(10, 1))
    assert validate(run.detector.eval(), split.validation).f1 < 0.6
    assert fit(run, split).f1 >= 0.95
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
    features = torch.randn(1, 30, 16)
    first, second = (run.detector.perceiver(features, torch.randn(1, 30)).layers[-1].logit for _ in range(2))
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


def test_a_scene_model_learns_from_shot_features(run, quick, shot_features):
    run("train", "--dataset", "shot-features", "--root", "films", "--out", "mine", "--validation", 0.25)
    assert json.loads(Path("mine/validation.json").read_text())["f1"] > 0.7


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
    old, cues = zoo.load_model(zoo.find_model("shot-v1")), torch.randn(1, 50, ONE_PACE_SHOT.cue_width)
    new = Recipe("shot", "shot-v1").start(ONE_PACE_SHOT)
    new.backbone.standardise_on([cues[0]])
    torch.testing.assert_close(new.backbone(cues).coherence, old.backbone(cues[..., :199]).coherence, atol=1e-4, rtol=0)
    with pytest.raises(tpcli.ModelError, match="it sees frame-cues/1, and the preset resnet-frames/1"):
        Recipe("soccernet", "shot-v1").start(replace(PRESETS["shot"], extractor="resnet-frames/1"))


def test_missing_data_says_what_belongs_there(refused):
    assert "data/shot-features: no such folder; it needs one .npz" in refused("train", "--dataset", "shot-features")
    assert "put video clips there" in refused("train", "--dataset", "synthetic", "--root", ".")
    assert "it is for scenes" in refused("train", "--dataset", "synthetic", "--root", ".", "--preset", "scene")


def test_validation_sets_the_threshold_that_parts_true_from_false():
    """True boundaries score from 0.83 up, and false ones up to 0.67: far from any preset's own threshold."""
    true = [Proposal(10 * n, 0.83 + n / 100) for n in range(1, 11)]
    false = [Proposal(10 * n + 5, 0.67 - n / 20) for n in range(10)]
    films = [(true + false, [Mark(proposal.position) for proposal in true])]
    assert best_threshold(films, 0.5) == 0.75


def test_the_threshold_that_validation_chose_is_stored_unless_it_is_fixed(run, quick, shot_features):
    command = ["train", "--dataset", "shot-features", "--root", "films", "--validation", 0.25, "--set=threshold=0.999"]
    run(*command, "--out", "chosen")
    run(*command, "--out", "fixed", "--set=fixed_threshold=true")
    chosen, fixed = (json.loads(Path(name, "validation.json").read_text()) for name in ("chosen", "fixed"))
    assert zoo.read_preset(zoo.find_model("chosen")).threshold == chosen["threshold"] < 0.96
    assert zoo.read_preset(zoo.find_model("fixed")).threshold == 0.999
    assert chosen["f1"] > 0.7 > fixed["f1"]


@pytest.mark.parametrize("model", ["shot-v1", "shot-v2"])
def test_both_paces_start_from_a_model_with_one(model):
    old, new = zoo.load_model(zoo.find_model(model)).backbone, Recipe("shot", model).start(PRESETS["shot"]).backbone
    assert new.layers.mixers[3].weight.equal(old.layers.mixers[3].weight) and new.slow_head.bias.equal(old.head.bias)
    for layers in (new.layers, new.slow_layers):  # the first cues of each are the levels of light
        assert layers.entry[0].weight[:, :5].equal(old.layers.entry[0].weight[:, :5])
    assert not new.slow_layers.entry[0].weight[:, -1].any()


def test_fine_tuning_starts_from_the_model_and_teaches_it(run, shot_features):
    """These labels put each boundary one shot late, which the bundled model has never done."""
    for file in Path("films").iterdir():
        arrays = dict(np.load(file))
        np.savez(file, **arrays | {"labels": np.roll(arrays["labels"], 1)})
    command = ["train", "--dataset=shot-features", "--root=films", "--validation=.25", "--epochs=1", "--model=scene-v1"]
    run(*command, "--out", "same", *(f"--set={stage}_schedule.learning_rate=0" for stage in ("backbone", "perceiver")))
    torch.testing.assert_close(*(zoo.load_model(zoo.find_model(name)).state_dict() for name in ("scene-v1", "same")))
    more = ["--set=backbone_schedule.steps=150", "--set=backbone_schedule.learning_rate=0.005"]
    told = run(*command, "--out", "tuned", *more).stdout
    report = json.loads(Path("tuned/validation.json").read_text())
    assert report["f1_before"] < 0.3 and report["f1"] > 0.7 and f"{report['f1_before']:.3f} before" in told


def test_fine_tuning_never_saves_a_worse_model(run, shot_features):
    command = ["train", "--dataset=shot-features", "--root=films", "--validation=.25", "--epochs=1", "--model=scene-v1"]
    harmful = ["--set=perceiver_schedule.learning_rate=5", "--set=perceiver_schedule.steps=3"]
    assert "saved as it was before" in run(*command, "--out", "tuned", *harmful).stderr
    report = json.loads(Path("tuned/validation.json").read_text())
    assert report["f1"] == report["f1_before"] > 0.5
    torch.testing.assert_close(*(zoo.load_model(zoo.find_model(name)).state_dict() for name in ("scene-v1", "tuned")))


def test_a_run_loses_nothing_that_its_folder_holds(run, refused, quick, shot_features):
    command = ["train", "--dataset", "shot-features", "--root", "films", "--out", "mine"]
    Path("mine/encoded").mkdir(parents=True)
    for name in ("encoded/take.mp4", "log.jsonl"):
        Path("mine", name).write_text("mine")
    assert "log.jsonl: it was edited, or tpcli did not write it" in refused(*command)
    Path("mine/log.jsonl").rename("mine/notes.jsonl")
    run(*command)
    assert [Path("mine", name).read_text() for name in ("encoded/take.mp4", "notes.jsonl")] == ["mine", "mine"]
    Path("mine/.tpcli-written").unlink()  # as an old release left its runs
    run(*command, "--resume")
    Path("mine/checkpoint.pt").unlink()
    assert "a finished model, and no checkpoint" in refused(*command, "--resume")


def test_scoring_on_training_films_is_warned_of(run, quick, shot_features):
    scoring = ["eval", "--dataset", "shot-features", "--root", "films"]
    run("train", *scoring[1:], "--out", "mine", "--exclude", "[2-7]", "--validation", 0)
    assert "learned from 2 of these, so this is no test of it: 0, 1" in run(*scoring, "--model", "mine").stderr
    assert "no test" not in run(*scoring).stderr
    assert json.loads(run(*scoring, "--model", "mine", "--json").stdout)["trained_on"] == ["0", "1"]
    Path("films/0.npz").rename("films/02_Mountains.npz")
    for model in ("scene-v1", "scene-v2", "scene-v3"):
        assert "learned from 1 of these" in run(*scoring, "--model", model).stderr


def test_figures_reach_tensorboard():
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    run = start(replace(TINY, backbone_schedule=Schedule(2, 2, 2, 1e-2)), "run")
    run.fit(BackboneStage(run.detector, toy_films(3, 0)), lambda: ("F1", 0.25))
    read = events.EventAccumulator("run/tensorboard").Reload()
    assert [e.value for e in read.Scalars("backbone/loss")] == pytest.approx([entry["loss"] for entry in run.log])
    assert [(e.step, e.value) for e in read.Scalars("backbone/validation F1")] == [(1, 0.25), (2, 0.25)]


def test_workers_read_the_same_batches_as_the_training_process():
    """They are meant for a GPU, but need none."""
    stage = BackboneStage(Detector(TINY, "tiny"), toy_films(5, 0))
    draws = [stage.draw(Random(seed), 4) for seed in range(6)]
    alone, ahead = (loader(stage.samples, draws, torch.device(device)) for device in ("cpu", "cuda"))
    assert alone.num_workers == 0 < ahead.num_workers
    ahead.pin_memory = False
    torch.testing.assert_close(list(ahead), list(alone))
