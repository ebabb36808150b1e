"""A run's files, and its state on disk after each epoch."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from tpcli.core.errors import ModelError, OutputError
from tpcli.core.outputs import OutputFolder
from tpcli.model.presets import Preset
from tpcli.model.zoo import LEARNED_FROM, TRAINED_FILE

FORMAT_VERSION = 2  # 2 names the extractor
FILE, LOG, CURVES, VALIDATION = "checkpoint.pt", "log.jsonl", "curves.png", "validation.json"
RUN_FILES = (FILE, LOG, CURVES, VALIDATION, LEARNED_FROM, TRAINED_FILE)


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
        with path.open("wb") as file:
            torch.save({"format_version": FORMAT_VERSION, **vars(self)}, file)


def run_folder(folder: Path) -> OutputFolder:
    return OutputFolder(folder, advice="move it away, or give another --out")


def claim_run_folder(folder: Path, levels: Iterable[str] = ()) -> None:
    """Refuse now what training would lose there. `levels` are the subfolders of a model for all levels."""
    places = [folder, *(folder / level for level in levels)]
    has_checkpoint, has_model = (folder / FILE).exists(), any((place / TRAINED_FILE).exists() for place in places)
    if has_model and not has_checkpoint:
        raise OutputError(f"{folder}: it holds a finished model, and no checkpoint to resume; give another --out")
    is_from_old_release = has_checkpoint and run_folder(folder).last_entry(FILE) is None  # which kept no ledger of runs
    for output, name in product(map(run_folder, places), RUN_FILES):
        if is_from_old_release and (output.folder / name).is_file():
            output.take_over(name)
        output.check(name)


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
