"""What to train: a preset or a stored model, with the user's changes."""

import json
import re
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import torch
import torch.nn.functional as F
from torch import Tensor

from tpcli.core.errors import ModelError
from tpcli.features.extractors import EXTRACTORS, extractor_of, stream_class
from tpcli.model.detector import Detector
from tpcli.model.presets import POSITIONS_A_SAMPLE, PRESETS, Preset, Schedule
from tpcli.model.pretrained import RESNET_50, find_encoder
from tpcli.model.zoo import find_model, load_model, read_preset

SCHEDULES = ("encoder_schedule", "backbone_schedule", "perceiver_schedule")
FIXED = ("name", "level", "cue_width", "extractor", "sees", "kinds", "slow_cues", "word_cues")  # the data decides these


@dataclass(frozen=True)
class Recipe:
    preset: str | None = None
    model: str | Path | None = None  # to start from
    level: str | None = None
    epochs: int | None = None
    generated: int | None = None
    changes: tuple[str, ...] = ()  # such as "perceiver.latents=15"
    tune_encoder: bool | None = None  # by default, on a GPU only

    def named_preset(self) -> Preset | None:
        """With both a model and a preset, the model's weights are the start of the preset's whole schedule."""
        if self.model and not self.preset:
            return for_fine_tuning(read_preset(find_model(self.model)))
        if self.preset and self.preset not in PRESETS:
            raise ModelError(f"unknown preset {self.preset!r}; choose from {', '.join(PRESETS)}")
        return PRESETS[self.preset] if self.preset else None

    def preset_for(self, dataset: str, level: str) -> Preset:
        """The paper's five data sets default to its presets, and the rest to their level's."""
        preset = self.named_preset() or PRESETS.get(dataset) or PRESETS[level]
        if preset.level != level:
            raise ModelError(f"{self.model or self.preset}: it is for {preset.level}s, and {dataset} has {level}s")
        return self.with_changes(preset)

    def with_changes(self, preset: Preset) -> Preset:
        changes = [f"{name}.epochs={self.epochs}" for name in SCHEDULES if self.epochs]
        changes += [f"generated={self.generated}"] if self.generated else []
        for change in (*changes, *self.changes):
            preset = changed(preset, change)
        _check(preset)
        return preset

    def start(self, preset: Preset, seed: int = 0, encoder: Path | None = None) -> Detector:
        torch.manual_seed(seed)
        try:
            detector = Detector(preset, preset.name)
            if self.model:
                detector.load_state_dict(_widened(load_model(find_model(self.model)), detector))
        except (ValueError, AssertionError) as error:
            raise ModelError(f"--set: {error}") from error
        except RuntimeError as error:
            raise ModelError(f"{self.model or '--set'}: its weights do not fit these sizes") from error
        if detector.encoder and not self.model:
            detector.encoder.start_from(find_encoder(encoder, RESNET_50))
        return detector.eval()


def _widened(old: Detector, new: Detector) -> dict[str, Tensor]:
    """A model's weights for one whose extractor adds columns. Those start with no weight, and no known range."""
    weights, added = old.state_dict(), new.preset.cue_width - old.preset.cue_width
    if old.preset.extractor == new.preset.extractor:
        return weights
    older = extractor_of(new.preset).extends
    while older and older != old.preset.extractor:
        older = EXTRACTORS[older].extends
    if older is None:
        raise ModelError(f"{old.name}: it sees {old.preset.extractor}, and the preset {new.preset.extractor}")
    if new.preset.backbone.slow_cues:
        return _at_two_paces(weights, new)
    for name in weights.keys() & {"backbone.mean", "backbone.deviation", "backbone.layers.entry.0.weight"}:
        weights[name] = F.pad(weights[name], (0, added), value=float(name == "backbone.deviation"))
    return weights


def _at_two_paces(old: dict[str, Tensor], new: Detector) -> dict[str, Tensor]:
    """Both paces start from the older model's one. Its perceiver keeps its layers, and gets a new head."""
    weights, split = new.state_dict(), -new.preset.backbone.slow_cues
    columns = torch.tensor(stream_class(new.preset).extended_columns())
    columns[columns >= len(old["backbone.mean"])] = -1
    for name, value in old.items():
        if name.startswith(("backbone.", "perceiver.encoder.", "perceiver.decoder.", "perceiver.project.")):
            slow = re.sub(r"^backbone\.(layers|head)", r"backbone.slow_\1", name).replace("project.", "project_slow.")
            weights[name] = weights[slow] = value
    weights["backbone.mean"] = old["backbone.mean"][columns].where(columns >= 0, 0)
    weights["backbone.deviation"] = old["backbone.deviation"][columns].where(columns >= 0, 1)
    entry = old["backbone.layers.entry.0.weight"][:, columns].where(columns >= 0, 0)
    weights["backbone.layers.entry.0.weight"] = entry[:, :split]
    weights["backbone.slow_layers.entry.0.weight"] = entry[:, split:-1]
    return weights


def for_fine_tuning(preset: Preset) -> Preset:
    """Few and gentle steps, so that a handful of videos does not undo what the model knows."""

    def gentle(schedule: Schedule, rate: float) -> Schedule:
        rate = min(schedule.learning_rate, rate)
        return replace(schedule, epochs=min(schedule.epochs, 4), steps=min(schedule.steps, 25), learning_rate=rate)

    backbone, perceiver = gentle(preset.backbone_schedule, 3e-4), gentle(preset.perceiver_schedule, 1e-4)
    return replace(preset, backbone_schedule=backbone, perceiver_schedule=perceiver, fixed_threshold=True)


def changed(preset: Preset, change: str) -> Preset:
    """Apply `KEY=VALUE`, where the key is a field of the preset, or of one of its parts after a dot."""
    key, _, text = change.partition("=")
    try:
        return _with_value(preset, key.strip().lower().split("."), text.strip().lower())
    except ValueError as error:
        raise ModelError(f"--set {change}: {error}") from error


def _with_value(part: Any, names: list[str], text: str) -> Any:
    kinds = {field.name: field.type for field in fields(part) if field.name not in FIXED}
    name, *rest = names or [""]
    if name not in kinds or (rest and not is_dataclass(kinds[name])):
        raise ValueError(f"choose from {', '.join(kinds)}")
    value = _with_value(getattr(part, name), rest, text) if is_dataclass(kinds[name]) else _parse(kinds[name], text)
    return replace(part, **{name: value})


def _parse(kind: Any, text: str) -> Any:
    if get_origin(kind) is Literal or kind is bool:
        if text not in (choices := get_args(kind) or ("true", "false")):
            raise ValueError(f"it takes {', '.join(choices)}")
        return json.loads(text) if kind is bool else text
    if get_origin(kind) is tuple:
        return tuple(_parse(int, item) for item in text.split(","))
    if text == "none" and type(None) in get_args(kind):
        return None
    if not 0 <= (number := int(text) if kind is int else float(text)) < 1e7:
        raise ValueError("it takes a number from 0 to ten million")
    return number


def _check(preset: Preset) -> None:
    shape, schedules = preset.perceiver, [getattr(preset, name) for name in SCHEDULES]
    sizes = [
        shape.width,
        shape.heads,
        shape.encoder_layers,
        shape.decoder_layers,
        shape.proposals,
        shape.boundary_queries,
    ]
    sizes += [
        preset.backbone.width,
        preset.crop,
        preset.stride,
        *(min(s.epochs, s.batch) for s in schedules),
    ]
    room = min(shape.latents, shape.window) - shape.boundary_queries
    for holds, rule in (
        (min(sizes) > 0 and preset.ap_spread > 0, "sizes and counts must be 1 or more"),
        (room >= 0, "K may not pass M or N"),
        (shape.compression != "concatenation" or room > 0, "concatenation needs K below M and N"),
        (2 * shape.margin < shape.window, "the margins must leave some of the window"),
        (
            not preset.backbone.slow_cues
            or shape.window % POSITIONS_A_SAMPLE == shape.margin % POSITIONS_A_SAMPLE == 0,
            f"with two paces, the window and its margins must be multiples of {POSITIONS_A_SAMPLE}",
        ),
        (shape.width % 2 == 0, "the perceiver's width must be even"),
        (preset.backbone.snippet >= 3, "a snippet has at least 3 positions"),
        (preset.picture_size >= 32, "pictures have at least 32 pixels each way"),
        (preset.threshold <= 1, "the threshold lies between 0 and 1"),
        (preset.stride == 1 or preset.level == "event", "only events take a stride"),
    ):
        if not holds:
            raise ModelError(f"--set: {rule}")
