"""The paper's studies (tables IV to VI, figure 4), on the scene data at hand.

    python benchmarks/studies.py accuracy FOLDER
    python benchmarks/studies.py efficiency

FOLDER is as for scenes.py. Every study is a few `--set` changes, which `tpcli train` takes as they stand.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from tpcli.core.progress import silent
from tpcli.datasets import shot_features
from tpcli.datasets.source import Source
from tpcli.detection.windows import detect
from tpcli.metrics.scenes import average_precision, spread
from tpcli.model.perceiver import TemporalPerceiver
from tpcli.training import Recipe
from tpcli.training.loop import Run
from tpcli.training.stages import fit_dense, fit_sparse

SEEDS = (0, 1, 2)
SHOTS = 2275  # as in table IV

# The scene preset's cues and backbone, under the paper's head, N, M, K, losses and windows.
BASE = (
    *("perceiver.head=paper", "perceiver.proposals=10", "perceiver.margin=0", "perceiver.dropout=0"),
    *("perceiver.latents=15", "perceiver.boundary_queries=10"),
    *("loss.location=5", "loss.classification=1", "loss.reach=none", "keep_empty_windows=false"),
    *("perceiver_schedule.epochs=1", "perceiver_schedule.steps=800", "perceiver_schedule.learning_rate=0.003"),
)
STUDIES = {
    "Temporal Perceiver: N = 30, M = 15, K = 10": (),
    "No alignment loss": ("loss.alignment=0",),
    "Concatenation for boundary queries": ("perceiver.compression=concatenation",),
    "Plain Perceiver": ("perceiver.compression=perceiver",),
    "Transformer, down-sampled": ("perceiver.compression=downsample",),
    "Transformer, full": ("perceiver.compression=none",),
    "Gaussian coherence, at training only": ("perceiver.coherence=gaussian-at-training",),
    "Learned coherence, at training only": ("perceiver.coherence=learned-at-training",),
    "M = 6, K = 4": ("perceiver.latents=6", "perceiver.boundary_queries=4"),
    "M = 30, K = 20": ("perceiver.latents=30", "perceiver.boundary_queries=20"),
    "K = 2": ("perceiver.boundary_queries=2",),
    "K = 15": ("perceiver.boundary_queries=15",),
    "N = 15, M = 8, K = 5": ("perceiver.window=15", "perceiver.latents=8", "perceiver.boundary_queries=5"),
    "N = 60, M = 30, K = 20": ("perceiver.window=60", "perceiver.latents=30", "perceiver.boundary_queries=20"),
}


def accuracy(folder: Path) -> None:
    """Train on BBC, RAI and simulated films, and score OVSD. The studies of one seed share its backbone."""
    source = Source((folder / "bbc", folder / "rai"), labels=(folder / "movienet318-labels.tar.xz",), validation=0)
    scene = Recipe("scene-v1").preset_for("shot-features", "scene")
    split, test = shot_features.load(source, scene, silent), shot_features.read_films(Source((folder / "ovsd",)))
    examples, truth = (
        [film.example(scene) for film in test],
        np.concatenate([film.starts[0, 1:] for film in test]),
    )

    def trained(preset, seed, fit, backbone=None):
        detector = Recipe().start(preset, seed)
        detector.backbone = backbone or detector.backbone
        with tempfile.TemporaryDirectory() as out:
            fit(Run(detector, Path(out), seed, silent), split)
        return detector

    def ap(detector) -> float:
        found = [([(p.position, p.score) for p in detect(detector, e.cues)], len(e.cues)) for e in examples]
        return average_precision(np.concatenate([spread(*film, scene.ap_spread)[1:] for film in found]), truth)

    backbones = {seed: trained(scene, seed, fit_dense).backbone for seed in SEEDS}
    print(f"Chance: {truth.mean():.3f}")
    for name, changes in STUDIES.items():
        preset = Recipe("scene-v1", changes=(*BASE, *changes)).preset_for("shot-features", "scene")
        scores = [ap(trained(preset, seed, fit_sparse, backbone)) for seed, backbone in backbones.items()]
        print(f"| {name} | {statistics.mean(scores):.3f} ± {statistics.stdev(scores):.3f} |", flush=True)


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
    {"accuracy": accuracy, "efficiency": efficiency}[sys.argv[1]](*map(Path, sys.argv[2:]))
