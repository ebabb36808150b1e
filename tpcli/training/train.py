"""Training a model on a data set, from its files to a folder that `segment` and `eval` take."""

import copy
import logging
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from tpcli.core import distributed
from tpcli.core.errors import DatasetError, ModelError, OutputError
from tpcli.core.files import prepare_folder
from tpcli.core.progress import Progress, silent
from tpcli.datasets import LEVELS
from tpcli.datasets.catalogue import Dataset, Parts
from tpcli.datasets.features import read_features
from tpcli.datasets.media import medium
from tpcli.datasets.source import Source
from tpcli.model.detector import Detector
from tpcli.model.devices import choose_device, watching_gpu
from tpcli.model.presets import READY_FEATURES, Preset
from tpcli.training import all_levels, checkpoint, forecast
from tpcli.training.job import Job
from tpcli.training.loop import Run
from tpcli.training.recipe import Recipe
from tpcli.training.stages import conclude
from tpcli.training.validation import Report

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    folder: Path
    preset: Preset
    reports: dict[str, Report | None]  # by subfolder, for a fold or a level; a lone model's has an empty name


@watching_gpu()
def train(
    dataset: str,
    source: Source,
    out: Path | None = None,
    recipe: Recipe | None = None,
    *,
    resume: bool = False,
    device: str = "auto",
    progress: Progress = silent,
) -> Trained:
    """Write the model, a checkpoint, a log and its plot into `out`; under cross-validation, into a folder a fold."""
    recipe, where = recipe or Recipe(), choose_device(device)
    named = recipe.named_preset()
    if named and named.level == "all":
        folder, preset = _place(out, recipe.with_changes(named), recipe, resume)
        run = Run(recipe.start(preset, source.seed).to(where), folder, source.seed, progress)
        return _train_all_levels(run, dataset, source, recipe, resume)
    data = Dataset(dataset, source, recipe.level, named.level if named else None)
    folder, preset = _place(out, recipe.preset_for(dataset, data.level), recipe, resume)
    folds: dict[str, Parts | None] = {"": None} if data.maker(preset) else {**data.parts()}
    if parts := next(iter(folds.values())):
        preset = _fitted_to(parts, preset, source, recipe)
    for fold in folds:
        checkpoint.claim_run_folder(folder / fold)
    if parts and parts.train and not any(medium(item, preset) for item in parts.train):
        wanted = "features" if preset.sees == "features" else "video or keyframes"
        raise DatasetError(f"none of the {len(parts.train)} for training has its {wanted}; {data.expected}")
    tune = _tunes_encoder(preset, recipe, where)
    start, reports = recipe.start(preset, source.seed, source.encoder), {}
    prepare_folder(folder)
    if parts and distributed.launched_first():
        forecast.announce(copy.deepcopy(start).to(where), parts, folder, tune)
    with distributed.process_group(where):
        for fold, parts in folds.items():
            if fold:
                log.info("Training the model that is to be scored on %s", fold)
            prepare_folder(folder / fold)
            job = Job(data, parts, source.cache or folder / "cache", progress, recipe.model)
            run = Run(copy.deepcopy(start).to(where), folder / fold, source.seed, progress, job.identity(recipe, tune))
            reports[fold] = job.run(run, resume, tune, compare=bool(recipe.model and not recipe.preset))
    return Trained(folder, preset, reports)


def _train_all_levels(run: Run, dataset: str, source: Source, recipe: Recipe, resume: bool) -> Trained:
    """One run on every level of the data set. Each level's part of the model gets a folder."""
    preset, jobs, splits, reports = run.detector.preset, {}, {}, {}
    if recipe.level or recipe.tune_encoder or source.features:
        raise ModelError(f"{preset.name} reads every level's cues; leave out --level, --features and --tune-encoder")
    if len(LEVELS[dataset]) < 2:
        raise DatasetError(f"{dataset} has labels at one level, and {preset.name} needs several")
    checkpoint.claim_run_folder(run.folder, LEVELS[dataset])
    for level in LEVELS[dataset]:
        data = Dataset(dataset, source, level)
        parts = None if data.maker(all_levels.at_level(preset, level)) else data.parts()[""]
        jobs[level] = Job(data, parts, source.cache or run.folder / "cache", run.progress)
    prepare_folder(run.folder)
    with distributed.process_group(run.detector.device):
        run.state.settings["data"] = " ".join(job.identity(recipe, False) for job in jobs.values())
        if resume:
            run.resume()
        for level, job in jobs.items():
            splits[level] = job.split(Detector(all_levels.at_level(preset, level), level).to(run.detector.device))
        models = all_levels.fit_levels(run, {level: split.train for level, split in splits.items()})
        for level, model in models.items():
            reports[level] = conclude(model, splits[level])
            jobs[level].save(model, splits[level], reports[level], run.folder / level)
    return Trained(run.folder, preset, reports)


def _place(out: Path | None, preset: Preset, recipe: Recipe, resume: bool) -> tuple[Path, Preset]:
    """The run's folder and preset. A resumed run keeps the one that it began with, though the defaults have changed."""
    folder = out or Path("runs", preset.name)
    checkpoints = [*folder.glob(checkpoint.FILE), *sorted(folder.glob(f"fold?/{checkpoint.FILE}"))]
    if checkpoints and not resume:
        raise OutputError(f"{folder}: it holds an earlier run; pass --resume, or another --out")
    if checkpoints:
        begun = Preset.from_dict(checkpoint.read_checkpoint(checkpoints[0]).settings["preset"])
        preset = recipe.with_changes(begun) if begun.name == preset.name or not recipe.preset else preset
    return folder, preset


def _fitted_to(parts: Parts, preset: Preset, source: Source, recipe: Recipe) -> Preset:
    """Take ready features where they are asked for, or where a paper preset has nothing else."""
    with_features = [item.features for item in parts.train if item.features]
    pictured = any(item.video or item.keyframes for item in parts.train)
    if source.features and not with_features:
        example = parts.train[0].id if parts.train else "<id>"
        raise DatasetError(f"{source.features}: it has no features of the training data, such as {example}.npy")
    if recipe.model and source.features and preset.sees != "features":
        raise ModelError(f"{recipe.model}: it does not take ready features; leave out --features")
    if recipe.model or not (source.features or (with_features and not pictured and preset.sees == "pictures")):
        return preset
    width = read_features(with_features[0]).shape[1]
    log.info("Training on ready features, %d wide, such as %s", width, with_features[0])
    return replace(preset, sees="features", extractor=READY_FEATURES, cue_width=width)


def _tunes_encoder(preset: Preset, recipe: Recipe, device: torch.device) -> bool:
    if preset.sees != "pictures":
        if recipe.tune_encoder:
            raise ModelError("--tune-encoder: this model has no image encoder of its own")
        return False
    if recipe.tune_encoder is None and device.type != "cuda":
        log.info("No GPU is in use, so the ResNet-50 image encoder stays frozen; the layers above it are trained")
    return device.type == "cuda" if recipe.tune_encoder is None else recipe.tune_encoder
