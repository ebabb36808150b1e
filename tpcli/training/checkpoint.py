"""A run's state on disk, after each epoch."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from tpcli.core.errors import ModelError
from tpcli.core.files import replacing
from tpcli.model.presets import Preset

FORMAT_VERSION = 2  # 2 names the extractor
FILE = "checkpoint.pt"


@dataclass
class Checkpoint:
    settings: dict[str, Any]  # all that decides the outcome, so that a run is not resumed as something else
    log: list[dict[str, Any]] = field(default_factory=list)  # an entry for each finished epoch
    weights: dict[str, Tensor] = field(default_factory=dict)
    # Of the stage in progress:
    best: dict[str, Tensor] = field(default_factory=dict)
    optimiser: dict[str, Any] = field(default_factory=dict)
    scaler: dict[str, Any] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        with replacing(path) as temporary, temporary.open("wb") as file:
            torch.save({"format_version": FORMAT_VERSION, **vars(self)}, file)


def read_checkpoint(path: Path) -> Checkpoint:
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
        if stored.pop("format_version") <= FORMAT_VERSION:
            settings = stored["settings"]
            settings["preset"] = asdict(Preset.from_dict(settings["preset"]))  # with the default of any newer field
            return Checkpoint(**stored)
    except Exception as error:  # torch raises many kinds for a damaged file
        raise ModelError(f"{path}: not a tpcli checkpoint") from error
    raise ModelError(f"{path}: a newer tpcli wrote this checkpoint; upgrade to resume it")
