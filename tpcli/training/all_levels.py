"""One model for several levels. It reads every level's cues side by side, and all else in it is shared.

A film fills only its own level's columns. So the trained model parts exactly into an ordinary one for each level, and
those differ only in their input layer.
"""

from dataclasses import replace

import torch
from torch import Tensor

from tpcli.core.errors import ModelError
from tpcli.datasets.example import Example, Split
from tpcli.features.rows import Rows
from tpcli.model.detector import Detector
from tpcli.model.presets import LEVELS_OF_ALL, Preset
from tpcli.training.dense import BackboneStage
from tpcli.training.loop import Run
from tpcli.training.stages import fit_dense, fit_sparse

INPUT_WEIGHTS = ("backbone.mean", "backbone.deviation", "backbone.layers.entry.0.weight")


def at_level(preset: Preset, level: str) -> Preset:
    if preset.backbone.kind != "dilated":
        raise ModelError("--set: a model for all levels needs the dilated backbone")
    own = LEVELS_OF_ALL[level]
    return replace(
        preset,
        level=level,
        extractor=own.extractor,
        cue_width=own.cue_width,
        tolerance=own.tolerance,
        peak_distance=own.peak_distance,
    )


def columns_of(level: str) -> slice:
    widths = [preset.cue_width for preset in LEVELS_OF_ALL.values()]
    place = list(LEVELS_OF_ALL).index(level)
    return slice(sum(widths[:place]), sum(widths[: place + 1]))


class WidenedRows:
    """One level's rows among every level's columns. The others stand at their means, and so count for nothing."""

    def __init__(self, rows: Rows, columns: slice, means: Tensor) -> None:
        self.rows, self.columns, self.means = rows, columns, means

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice) -> Tensor:
        own = self.rows[part]
        wide = self.means.repeat(len(own), 1)
        wide[:, self.columns] = own
        return wide


def widened(detector: Detector, films: dict[str, list[Example]]) -> list[Example]:
    """Standardise the model on each level's films, and return them all, with each level drawn equally often."""
    backbone = detector.backbone
    for level, examples in films.items():
        alone = Detector(at_level(detector.preset, level), level)
        BackboneStage(alone, examples).standardise()
        backbone.mean[columns_of(level)] = alone.backbone.mean
        backbone.deviation[columns_of(level)] = alone.backbone.deviation
    means, together = backbone.mean.cpu().clone(), []
    for level, examples in films.items():
        total = sum(len(example.cues) * example.weight for example in examples)
        for example in examples:
            rows = WidenedRows(example.cues, columns_of(level), means)
            together.append(replace(example, cues=rows, weight=example.weight / total))
    return together


@torch.no_grad()
def part_for(detector: Detector, level: str) -> Detector:
    weights = detector.state_dict()
    part = Detector(at_level(detector.preset, level), detector.name)
    part.load_state_dict(weights | {name: weights[name][..., columns_of(level)] for name in INPUT_WEIGHTS})
    return part.to(detector.device).eval()


def fit_levels(run: Run, films: dict[str, list[Example]]) -> dict[str, Detector]:
    """The levels are scored by different rules, so no epoch is chosen by validation: the last is kept."""
    split = Split(widened(run.detector, films))
    fit_dense(run, split)
    fit_sparse(run, split)
    return {level: part_for(run.detector, level) for level in films}
