"""The paper's studies (tables IV to VI, figure 4), on the data at hand.

    python benchmarks/studies.py accuracy DATA
    python benchmarks/studies.py levels DATA
    python benchmarks/studies.py efficiency

DATA is as for scenes.py. Every study is a few `--set` changes, which `tpcli train` takes as they stand.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from scenes import LABELS, pooled_ap
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from tpcli.core.progress import silent
from tpcli.datasets import event_clips, shot_features
from tpcli.datasets.example import Split
from tpcli.datasets.generated.shots import dataset as synthetic
from tpcli.datasets.shot_features import Film
from tpcli.datasets.source import Source
from tpcli.model.perceiver import TemporalPerceiver
from tpcli.model.presets import PRESETS, SCENE_PAPER_HEAD, STUDIED_SCENE, Preset
from tpcli.training.all_levels import at_level, fit_levels
from tpcli.training.loop import Run
from tpcli.training.recipe import Recipe
from tpcli.training.stages import fit_dense, fit_sparse
from tpcli.training.validation import model_f1

SEEDS = (0, 1, 2)
SHOTS = 2275  # as in table IV

SPREAD = SCENE_PAPER_HEAD.ap_spread  # as `tpcli eval` has it
REELS = 300  # for the model of all levels
SHORT_SCHEDULE = ("perceiver_schedule.epochs=1", "perceiver_schedule.steps=1000")
STUDIES = {
    "Temporal Perceiver: N = 30, M = 15, K = 10": (),
    "No alignment loss": ("loss.alignment=0",),
    "No rank codes": ("perceiver.rank_codes=false",),
    "The printed loss weights": ("loss.location=1", "loss.classification=2"),
    "Concatenation for boundary queries": ("perceiver.compression=concatenation",),
    "Plain Perceiver": ("perceiver.compression=perceiver",),
    "Transformer, down-sampled": ("perceiver.compression=downsample",),
    "Transformer, full": ("perceiver.compression=none",),
    "Gaussian coherence, at training only": ("perceiver.coherence=gaussian-at-training",),
    "Learned coherence, at training only": ("perceiver.coherence=learned-at-training",),
    "M = 6, K = 4": ("perceiver.latents=6", "perceiver.boundary_queries=4"),
    "N = 15, M = 8, K = 5": ("perceiver.window=15", "perceiver.latents=8", "perceiver.boundary_queries=5"),
    "N = 60, M = 30, K = 20": ("perceiver.window=60", "perceiver.latents=30", "perceiver.boundary_queries=20"),
}


def preset_of(name: str, *changes: str) -> Preset:
    return Recipe(changes=(*SHORT_SCHEDULE, *changes)).with_changes(PRESETS[name])


def scene_data(data: Path) -> tuple[Split, list[Film]]:
    """BBC and RAI to train on, and OVSD to score."""
    source = Source((data / "scenes/bbc", data / "scenes/rai"), validation=0)
    split = shot_features.load(source, SCENE_PAPER_HEAD, silent)
    return split, shot_features.read_films(Source((data / "scenes/ovsd",)))


def show(name: str, scores: list[float]) -> None:
    print(f"| {name} | {statistics.mean(scores):.3f} ± {statistics.stdev(scores):.3f} |", flush=True)


def accuracy(data: Path) -> None:
    """The studies of one seed share its backbone."""
    split, test = scene_data(data)

    def trained(preset, seed, fit, backbone=None):
        detector = Recipe().start(preset, seed)
        detector.backbone = backbone or detector.backbone
        with tempfile.TemporaryDirectory() as out:
            fit(Run(detector, Path(out), seed, silent), split)
        return detector

    backbones = {seed: trained(SCENE_PAPER_HEAD, seed, fit_dense).backbone for seed in SEEDS}
    presets = {name: preset_of("scene-paper-head", *changes) for name, changes in STUDIES.items()}
    print(f"Chance: {np.concatenate([film.starts[0, 1:] for film in test]).mean():.3f}")
    for name, preset in {"The anchored head": STUDIED_SCENE, **presets}.items():
        show(name, [pooled_ap(trained(preset, seed, fit_sparse, backbones[seed]), test, SPREAD) for seed in SEEDS])


def levels(data: Path) -> None:
    """One model learns synthetic shots, the footage's events, and scenes. Clips held back score the first two."""
    preset, footage = preset_of("all-levels", f"generated={REELS}"), (data / "footage",)
    scenes, test = scene_data(data)
    splits = {
        "shot": synthetic.load(
            Source(footage, labels=(LABELS / "footage-breaks.json",)), at_level(preset, "shot"), silent
        ),
        "event": event_clips.load(Source(footage), at_level(preset, "event"), silent),
        "scene": scenes,
    }
    runs = []
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as out:
            run = Run(Recipe().start(preset, seed), Path(out), seed, silent)
            runs.append(fit_levels(run, {level: split.train for level, split in splits.items()}))
    show("One model for all levels", [pooled_ap(models["scene"], test, SPREAD) for models in runs])
    for level in ("shot", "event"):
        show(f"Its F1 on {level}s", [model_f1(models[level], splits[level].validation)[1] for models in runs])


def efficiency() -> None:
    """The MovieNet preset at full size, without its backbone. Weights do not change the work, so they are random."""
    for name in list(STUDIES)[:1] + [name for name in STUDIES if name.startswith(("Transformer", "Plain"))]:
        preset = Recipe(changes=STUDIES[name]).preset_for("movienet", "scene")
        perceiver, length = TemporalPerceiver(preset).eval(), preset.perceiver.window
        features = torch.randn(-(-3 * SHOTS // length), length, preset.backbone.width)
        coherence = torch.randn(features.shape[:2])
        ranked = perceiver.rank(features[:1], coherence[:1])
        with FlopCounterMode(display=False) as counter, sdpa_kernel(SDPBackend.MATH):
            perceiver.compress(ranked)
        seconds = []
        for _ in range(5):
            began = time.perf_counter()
            with torch.inference_mode():
                perceiver(features, coherence)
            seconds.append(time.perf_counter() - began)
        flops, pace = counter.get_total_flops() * len(features), SHOTS / statistics.median(seconds)
        print(f"| {name} | {flops / 1e9:.0f} encoder GFLOPs | {pace:,.0f} shots a second |")


if __name__ == "__main__":
    {"accuracy": accuracy, "levels": levels, "efficiency": efficiency}[sys.argv[1]](*map(Path, sys.argv[2:]))
