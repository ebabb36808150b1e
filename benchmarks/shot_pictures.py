"""Ask whether the shot model's slow pace gains from a small network that learns from the pictures, as the paper's does.

    python benchmarks/shot_pictures.py FOOTAGE

FOOTAGE holds the training clips. The slow pace alone is trained twice on the same reels: from its cues, and from those
and the pictures. Each starts from shot-v2's layers. On reels from other footage, a gradual transition of
three samples or more is found if a span overlaps it by 0.7 (IoU). F1 is at the best threshold.
"""

import sys
import time
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transitions import THRESHOLDS, is_right

from tpcli.core.progress import silent
from tpcli.datasets.example import Mark
from tpcli.datasets.generated.shots.dataset import VALIDATION_SEEDS, read_footage
from tpcli.datasets.generated.shots.reel import Editor
from tpcli.datasets.source import Source
from tpcli.detection.windows import Proposal, distinct, span
from tpcli.features.frame_cues import side_by_side
from tpcli.features.frame_cues_3 import slow_cues
from tpcli.model.backbones import Dense
from tpcli.model.presets import SHOT
from tpcli.model.two_paces import SampleScale
from tpcli.training.dense import SLOW_WIDTHS, dense_labels, dense_loss
from tpcli.training.loop import warm_cosine
from tpcli.training.recipe import Recipe
from tpcli.video.pace import SlowPace

LABELS = Path(__file__).parents[1] / "labels"
REELS, VALIDATION_REELS, STEPS, BATCH, CROP = 600, 150, 500, 5, 256
SHORTEST = 3  # samples


class Samples(NamedTuple):
    cues: Tensor
    pictures: Tensor  # uint8 [samples, RGB, 18, 32]
    marks: list[Mark]


def make_samples(editor: Editor, seeds: range) -> Samples:
    """The reels' samples, end to end, so that each join is one more cut."""
    cues, pictures, marks, length = [], [], [], 0
    for seed in seeds:
        reel = editor.make_reel(seed)
        flags = torch.tensor(SlowPace().flags(np.arange(len(reel.frames)) / reel.rate))
        samples, scale = torch.from_numpy(reel.frames)[flags], SampleScale(flags)
        cues.append(side_by_side(slow_cues(samples)))
        pictures.append(nn.functional.avg_pool2d(samples.permute(0, 3, 1, 2).float(), 2).byte())
        for mark in reel.marks:
            start, end = length + scale.in_samples(mark.position + np.array([-0.5, 0.5]) * mark.width)
            marks.append(Mark((start + end) / 2, end - start, mark.kind))
        length += len(samples)
    return Samples(torch.cat(cues), torch.cat(pictures), marks)


class SlowPaceAlone(nn.Module):
    def __init__(self, train: Samples, sees: str) -> None:
        super().__init__()
        backbone, own = Recipe("shot", "shot-v2").start(SHOT).backbone, slice(-SHOT.backbone.slow_cues, -1)
        self.layers, self.head, self.sees = backbone.slow_layers, backbone.slow_head, sees
        new = backbone.deviation[own] == 1
        self.mean = backbone.mean[own].where(~new, train.cues.mean(0))
        self.deviation = backbone.deviation[own].where(~new, train.cues.std(0))
        stages = [(nn.Conv2d(a, b, 3, 2, 1), nn.BatchNorm2d(b), nn.ReLU()) for a, b in ((9, 16), (16, 32), (32, 32))]
        self.network = nn.Sequential(*sum(stages, ()), nn.Flatten(), nn.Linear(32 * 3 * 4, SHOT.backbone.width))
        for parameter in self.network[-1].parameters():  # so that both start alike
            nn.init.zeros_(parameter)

    def forward(self, cues: Tensor, pictures: Tensor) -> Dense:
        cues, seen = (cues - self.mean) / self.deviation, 0.0
        if "pictures" in self.sees:  # each picture, and how it differs from those one and four samples before
            images = pictures / 255
            images = torch.cat([images - 0.5, *(3 * (images - images.roll(lag, 1)) for lag in (1, 4))], 2)
            seen = self.network(images.flatten(0, 1).contiguous(memory_format=torch.channels_last))
            seen = seen.unflatten(0, cues.shape[:2])
        features = self.layers.convolve(self.layers.entry(cues) + seen, torch.ones_like(cues[..., :1]))
        outputs = self.head(features)
        return Dense(features, outputs[..., 0], outputs[..., 1:])


def fit(model: SlowPaceAlone, train: Samples) -> None:
    labels, random = dense_labels(train.marks, len(train.cues), 0, SLOW_WIDTHS), Random(0)
    optimiser = torch.optim.AdamW(model.train().parameters(), weight_decay=0.05, fused=True)
    for step in range(STEPS):
        rows = torch.tensor(random.choices(range(len(labels) - CROP), k=BATCH))[:, None] + torch.arange(CROP)
        optimiser.param_groups[0]["lr"] = 2e-3 * warm_cosine((step + 0.5) / STEPS)
        optimiser.zero_grad()
        dense_loss(model(train.cues[rows], train.pictures[rows]), labels[rows]).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()


@torch.no_grad()
def best_f1(model: SlowPaceAlone, held: Samples) -> float:
    dense = model.eval()(held.cues[None], held.pictures[None])
    scores, widths, offsets = dense.coherence[0].sigmoid(), dense.transition[0, :, 1].expm1(), dense.transition[0, :, 2]
    rows = torch.stack([torch.arange(len(scores)) - offsets * (1 + widths / 2), scores, widths], 1)
    found = distinct([Proposal(*row, kind=1) for row in rows[scores >= THRESHOLDS[0]].tolist()], len(scores))
    true = [[m.position - m.width / 2, m.position + m.width / 2] for m in held.marks if m.width >= SHORTEST]
    hits = [(p.score, any(is_right([span(p)], own) for own in true), p.width >= SHORTEST) for p in found]
    counted = [[hit for score, hit, long in hits if score >= threshold and (hit or long)] for threshold in THRESHOLDS]
    return max(200 * sum(own) / (len(own) + len(true)) for own in counted)


def main(folder: Path) -> None:
    footage = read_footage(Source((folder,), labels=(LABELS / "footage-breaks.json",)), silent)
    train = make_samples(Editor(*footage[0]), range(REELS))
    held = make_samples(Editor(*footage[1]), range(VALIDATION_SEEDS, VALIDATION_SEEDS + VALIDATION_REELS))
    print(f"{sum(mark.width >= SHORTEST for mark in held.marks)} transitions to find")
    for sees in ("cues", "cues and pictures"):
        model, began = SlowPaceAlone(train, sees), time.process_time()
        fit(model, train)
        print(f"{sees:18} F1 {best_f1(model, held):.1f}, trained in {time.process_time() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
