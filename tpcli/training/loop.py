"""The one training loop, with its checkpoint."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from random import Random
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from tpcli.errors import ModelError
from tpcli.files import replacing, write_text
from tpcli.model.detector import Detector
from tpcli.model.presets import Schedule
from tpcli.progress import Progress

CHECKPOINT_VERSION = 1


class Stage(Protocol):
    name: str
    schedule: Schedule

    @property
    def module(self) -> nn.Module: ...

    def loss(self, random: Random) -> Tensor: ...


class Run:
    """A training run in its folder. Each epoch has its own seed, so a resumed run ends as an unbroken one does."""

    def __init__(self, detector: Detector, folder: Path, seed: int, progress: Progress, data: str = "") -> None:
        """`data` describes what is trained on, so that a run is not resumed on something else."""
        self.detector, self.folder, self.seed, self.progress = detector, folder, seed, progress
        self._settings = {
            "format_version": CHECKPOINT_VERSION,
            "preset": asdict(detector.preset),
            "seed": seed,
            "data": data,
        }
        self.checkpoint = folder / "checkpoint.pt"
        self.log: list[dict[str, Any]] = []  # an entry for each finished epoch
        self._optimiser_state: dict[str, Any] = {}

    def resume(self) -> None:
        if not self.checkpoint.is_file():
            raise ModelError(f"{self.checkpoint}: there is no checkpoint to resume from")
        try:
            saved = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
            settings = saved["settings"]
        except Exception as error:  # torch raises many kinds for a damaged file
            raise ModelError(f"{self.checkpoint}: not a tpcli checkpoint") from error
        if settings != self._settings:
            raise ModelError(f"{self.checkpoint}: it was made with other settings; resume with the same options")
        self.detector.load_state_dict(saved["weights"])
        self.log, self._optimiser_state = saved["log"], saved["optimiser"]

    def fit(self, stage: Stage) -> None:
        """Run whatever epochs of the stage are not yet in the log."""
        schedule, parameters = stage.schedule, list(stage.module.parameters())
        optimiser = torch.optim.AdamW(
            parameters, schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
        )
        first = sum(entry["stage"] == stage.name for entry in self.log)
        if 0 < first < schedule.epochs:
            optimiser.load_state_dict(self._optimiser_state)
        total = schedule.epochs * schedule.steps
        stage.module.train()
        for epoch in range(first, schedule.epochs):
            random, losses = Random(f"{self.seed} {stage.name} {epoch}"), []
            torch.manual_seed(random.getrandbits(32))
            for step in range(epoch * schedule.steps, (epoch + 1) * schedule.steps):
                optimiser.param_groups[0]["lr"] = schedule.learning_rate * warm_cosine((step + 0.5) / total)
                loss = stage.loss(random)
                optimiser.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
                optimiser.step()
                losses.append(loss.item())
                self.progress(f"Training the {stage.name}", step + 1, total)
            self.log.append({"stage": stage.name, "epoch": epoch + 1, "loss": sum(losses) / len(losses)})
            self._save(optimiser)
        stage.module.eval()

    def _save(self, optimiser: torch.optim.Optimizer) -> None:
        state = {"weights": self.detector.state_dict(), "optimiser": optimiser.state_dict(), "log": self.log}
        with replacing(self.checkpoint) as temporary, temporary.open("wb") as file:
            torch.save(state | {"settings": self._settings}, file)
        write_text(self.folder / "log.jsonl", "".join(json.dumps(entry) + "\n" for entry in self.log))


def warm_cosine(done: float) -> float:
    """The share of the full learning rate: up over the first 4% of a stage, then down along a cosine."""
    return min(done / 0.04, (1 + math.cos(math.pi * done)) / 2)
