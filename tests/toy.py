"""A generated task whose boundaries are plain, and a model small enough to learn it in seconds."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from tpcli.core.progress import silent
from tpcli.datasets.example import Example, Mark
from tpcli.model.detector import Detector
from tpcli.model.presets import SCENE, BackboneShape, PerceiverShape, Schedule
from tpcli.training.loop import Run

TINY = replace(
    SCENE,
    cue_width=4,
    backbone=BackboneShape("dilated", 16, dilations=(1,), dropout=0.1),
    perceiver=PerceiverShape("anchored", window=12, latents=6, boundary_queries=4, proposals=4, width=32, margin=2),
    backbone_schedule=Schedule(2, 50, 8, 1e-2),
    perceiver_schedule=Schedule(2, 40, 16, 2e-3),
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
