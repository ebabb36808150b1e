"""The one training loop."""

import json
import logging
import math
from collections.abc import Callable
from dataclasses import asdict
from importlib.util import find_spec
from io import BytesIO
from itertools import groupby
from pathlib import Path
from random import Random
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from tpcli.core import distributed
from tpcli.core.errors import ModelError
from tpcli.core.files import encoded
from tpcli.core.progress import Progress
from tpcli.model.detector import Detector
from tpcli.model.presets import Schedule
from tpcli.training import checkpoint
from tpcli.training.batches import Draw, Samples, loader
from tpcli.training.checkpoint import CURVES, LOG, Checkpoint, read_checkpoint, run_folder

Validate = Callable[[], tuple[str, float]]  # a figure's name, and its value for the model as it stands


log = logging.getLogger(__name__)


class Stage(Protocol):
    schedule: Schedule
    cover: float  # samples that cover the data once

    @property
    def name(self) -> str: ...

    @property
    def module(self) -> nn.Module: ...

    @property
    def samples(self) -> Samples: ...

    def draw(self, random: Random, batch: int) -> list[Draw]: ...

    def loss(self, module: nn.Module, batch: list[Tensor]) -> Tensor:
        """`module` is the stage's own, or its wrapper for several processes."""


class Run:
    """A training run in its folder. Each epoch has its own seed, so a resumed run ends as an unbroken one does."""

    def __init__(self, detector: Detector, folder: Path, seed: int, progress: Progress, data: str = "") -> None:
        """`data` describes what is trained on."""
        self.detector, self.folder, self.seed, self.progress = detector.eval(), folder, seed, progress
        self.state = Checkpoint({"preset": asdict(detector.preset), "seed": seed, "data": data})
        self.mixed_precision = detector.device.type == "cuda"

    @property
    def log(self) -> list[dict[str, Any]]:
        return self.state.log

    def resume(self) -> None:
        """A run that was killed in its first epoch has no checkpoint, and starts again."""
        if not (path := self.folder / checkpoint.FILE).is_file():
            log.info("%s has no checkpoint yet, so training starts from the beginning", self.folder)
            return
        if (saved := read_checkpoint(path)).settings != self.state.settings:
            raise ModelError(f"{path}: it was made with other settings; resume with the same options")
        self.detector.load_state_dict(saved.weights)
        self.state = saved

    def entries(self, stage: str) -> list[dict[str, Any]]:
        return [entry for entry in self.log if entry["stage"] == stage]

    def fit(self, stage: Stage, validate: Validate | None = None) -> None:
        """Run whatever epochs of the stage are not yet in the log, and end with the weights of the best."""
        schedule, state, device = stage.schedule, self.state, self.detector.device.type
        optimiser = torch.optim.AdamW(
            stage.module.parameters(), schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
        )
        scaler = torch.amp.GradScaler(device, enabled=self.mixed_precision)
        module, first = distributed.in_parallel(stage.module), len(self.entries(stage.name))
        if 0 < first < schedule.epochs:
            optimiser.load_state_dict(state.optimiser)
            if state.scaler:
                scaler.load_state_dict(state.scaler)
        for epoch in range(first, schedule.epochs):
            loss = self._epoch(stage, module, epoch, optimiser, scaler)
            entry = {"stage": stage.name, "epoch": epoch + 1, "loss": loss}
            if validate:
                entry["measure"], entry["validation"] = measure, score = validate()
                if all(score >= earlier["validation"] for earlier in self.entries(stage.name)):
                    state.best = {name: value.to("cpu", copy=True) for name, value in stage.module.state_dict().items()}
            self.log.append(entry)
            scored = f", validation {measure} {score:.3f}" if validate else ""
            log.info("The %s, epoch %d of %d: loss %.4f%s", stage.name, epoch + 1, schedule.epochs, loss, scored)
            state.optimiser, state.scaler = optimiser.state_dict(), scaler.state_dict()
            if epoch + 1 == schedule.epochs:
                stage.module.load_state_dict(state.best or stage.module.state_dict())
                state.best, state.optimiser, state.scaler = {}, {}, {}
            self._save()

    def _epoch(
        self,
        stage: Stage,
        module: nn.Module,
        epoch: int,
        optimiser: torch.optim.Optimizer,
        scaler: torch.amp.GradScaler,
    ) -> float:
        """Returns the mean loss. Several processes share each batch between them."""
        schedule, size = stage.schedule, math.ceil(stage.schedule.batch / distributed.world_size())
        steps = schedule.steps_for(stage.cover)
        random, losses = Random(f"{self.seed} {stage.name} {epoch}{'+' * distributed.rank()}"), []
        torch.manual_seed(random.getrandbits(32))
        batches = loader(stage.samples, (stage.draw(random, size) for _ in range(steps)), self.detector.device)
        stage.module.train()
        for step, batch in enumerate(batches, epoch * steps):
            share = warm_cosine((step + 0.5) / (schedule.epochs * steps)) if schedule.cosine else 1
            optimiser.param_groups[0]["lr"] = schedule.learning_rate * share
            with torch.autocast(self.detector.device.type, torch.float16, enabled=self.mixed_precision):
                loss = stage.loss(module, batch)
            optimiser.zero_grad()
            scaler.scale(loss).backward()
            scaler.unscale_(optimiser)
            nn.utils.clip_grad_norm_(stage.module.parameters(), schedule.clip)
            scaler.step(optimiser)
            scaler.update()
            losses.append(loss.item())
            self.progress(f"Training the {stage.name}", step + 1, schedule.epochs * steps)
        stage.module.eval()
        if not math.isfinite(sum(losses)):
            raise ModelError(f"the {stage.name}'s loss is not finite in epoch {epoch + 1}; try a lower learning rate")
        return sum(losses) / len(losses)

    def _save(self) -> None:
        if distributed.rank() == 0:
            self.state.weights = self.detector.state_dict()
            output = run_folder(self.folder)
            output.make(checkpoint.FILE, self.state.save)
            output.write(LOG, encoded("".join(json.dumps(entry) + "\n" for entry in self.log)))
            output.write(CURVES, plot_curves(self.log))
            send_to_tensorboard(self.log[-1], self.folder / "tensorboard")


def warm_cosine(done: float) -> float:
    """The share of the full learning rate: up over the first 4% of a stage, then down along a cosine."""
    return min(done / 0.04, (1 + math.cos(math.pi * done)) / 2)


def plot_curves(log: list[dict[str, Any]]) -> bytes:
    """A column for each stage: its loss above, and its validation figure below."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    stages = {stage: list(entries) for stage, entries in groupby(log, lambda entry: entry["stage"])}
    keys = ["loss", "validation"] if "validation" in log[0] else ["loss"]
    figure = Figure((4 * len(stages), 2.6 * len(keys)), layout="constrained")
    grid = figure.subplots(len(keys), len(stages), sharex="col", squeeze=False)
    for column, (stage, entries) in zip(grid.T, stages.items(), strict=True):
        column[0].set_title(stage.capitalize())
        column[-1].set_xlabel("Epoch")
        column[-1].xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        for axes, key in zip(column, keys, strict=True):
            axes.plot([entry["epoch"] for entry in entries], [entry.get(key) for entry in entries], marker=".")
            axes.set_ylabel("Loss" if key == "loss" else f"Validation {entries[0].get('measure')}")
    figure.savefig(file := BytesIO(), format="png")
    return file.getvalue()


def send_to_tensorboard(entry: dict[str, Any], folder: Path) -> None:
    """Add an epoch's figures, if TensorBoard is installed."""
    if not find_spec("tensorboard"):
        return
    from torch.utils.tensorboard import SummaryWriter

    with SummaryWriter(str(folder.absolute())) as writer:  # a relative name could be taken for an address
        writer.add_scalar(f"{entry['stage']}/loss", entry["loss"], entry["epoch"])
        if "validation" in entry:
            writer.add_scalar(f"{entry['stage']}/validation {entry['measure']}", entry["validation"], entry["epoch"])
