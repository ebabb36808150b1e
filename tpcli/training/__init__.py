"""Training a model on a data set, from its files to a folder that `segment` and `eval` take."""

import json
import logging
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch

from tpcli.core import distributed
from tpcli.core.errors import DatasetError, ModelError, OutputError
from tpcli.core.files import prepare_folder, write_text
from tpcli.core.progress import Progress, silent
from tpcli.datasets.cache import Cache
from tpcli.datasets.catalogue import Dataset, Parts
from tpcli.datasets.example import Split
from tpcli.datasets.features import read_features
from tpcli.datasets.scoring import score_proposals
from tpcli.datasets.source import Source
from tpcli.model.detector import Detector
from tpcli.model.devices import choose_device
from tpcli.model.presets import READY_FEATURES, Preset
from tpcli.model.zoo import LEARNED_FROM, TRAINED_FILE, save_model
from tpcli.training import checkpoint
from tpcli.training.dense import EncoderStage
from tpcli.training.loop import Run
from tpcli.training.recipe import Recipe
from tpcli.training.stages import fit, fit_dense, is_validated
from tpcli.training.validation import Report, model_f1

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    folder: Path
    preset: Preset
    reports: dict[str, Report | None]  # by fold; a set with no folds has one, with an empty name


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
    data = Dataset(dataset, source, recipe.level, named.level if named else None)
    preset = recipe.preset_for(dataset, data.level)
    folder = out or Path("runs", preset.name)
    if resume and (begun := _begun_with(folder)) and begun.name == preset.name and begun.extractor != preset.extractor:
        preset = recipe.with_changes(begun)  # the name has since passed to a preset with a newer extractor
    if not resume and any(
        any(folder.glob(f"{fold}{name}")) for fold in ("", "fold?/") for name in (checkpoint.FILE, TRAINED_FILE)
    ):
        raise OutputError(f"{folder}: it holds an earlier run; pass --resume, or another --out")
    folds: dict[str, Parts | None] = {"": None} if data.maker(preset) else {**data.parts()}
    if parts := next(iter(folds.values())):
        preset = _fitted_to(parts, preset, source, recipe)
    tune = _tunes_encoder(preset, recipe, where)
    reports = {}
    with distributed.process_group(where):
        for fold, parts in folds.items():
            if fold:
                log.info("Training the model that is to be scored on %s", fold)
            prepare_folder(folder / fold)
            job = _Job(data, parts, source.cache or folder / "cache", progress)
            run = Run(
                recipe.start(preset, source.seed, source.encoder).to(where),
                folder / fold,
                source.seed,
                progress,
                job.identity(recipe, tune),
            )
            reports[fold] = job.run(run, resume, tune, compare=bool(recipe.model and not recipe.preset))
    return Trained(folder, preset, reports)


def _begun_with(folder: Path) -> Preset | None:
    """The preset of the run in a folder, if its model sees fixed cues."""
    if not (folder / checkpoint.FILE).is_file():
        return None
    preset = Preset.from_dict(checkpoint.read_checkpoint(folder / checkpoint.FILE).settings["preset"])
    return preset if preset.sees == "cues" else None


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


@dataclass(frozen=True)
class _Job:
    """One model's data."""

    data: Dataset
    parts: Parts | None  # None where the data set makes its own examples
    cache: Path
    progress: Progress

    def identity(self, recipe: Recipe, tune: bool) -> str:
        source = replace(self.data.source, cache=None, encoder=None)
        ids = self.parts and [item.id for item in self.parts.train]
        return json.dumps(
            [self.data.name, asdict(source), ids, recipe.model, tune, distributed.world_size()], default=str
        )

    def run(self, run: Run, resume: bool, tune: bool, compare: bool) -> Report | None:
        detector = run.detector
        split = self.split(detector) if compare else None
        before = model_f1(detector, split.validation)[1] if split and is_validated(split) else None
        if resume:
            run.resume()
        if tune:
            fit_dense(run, self.split(detector, raw=True), EncoderStage)
        split = split if split and not tune else self.split(detector)
        report = fit(run, split)
        report = report and replace(report, f1_before=before)
        if distributed.rank() == 0:
            names = {"dataset": self.data.name, "items": sorted({example.name for example in split.train})}
            write_text(run.folder / LEARNED_FROM, json.dumps(names) + "\n")
            if report:
                write_text(run.folder / "validation.json", json.dumps(asdict(report)) + "\n")
            save_model(detector, run.folder / TRAINED_FILE)
        return report

    def split(self, detector: Detector, raw: bool = False) -> Split:
        preset, task = detector.preset, self.data.task
        if maker := self.data.maker(preset):
            return maker(self.data.source, preset, self.progress)
        assert self.parts and task
        cache = Cache(self.cache, detector, self.data.source, self.progress, raw)
        train = [film.example for film in cache.describe(self.parts.train, "training", task.expected)]
        held = cache.describe(self.parts.validation, "validation", task.expected)
        official = task.paper and preset.fixed_threshold
        return Split(
            train,
            [film.example for film in held],
            (lambda found: score_proposals(task, held, found, preset)) if official else None,
        )
