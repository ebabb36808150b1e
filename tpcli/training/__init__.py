"""One training path for every level: the backbone on dense labels, then the perceiver, then the threshold."""

import json
import logging
from dataclasses import asdict, dataclass, replace
from importlib import import_module
from pathlib import Path

import torch

from tpcli.datasets import DATASETS
from tpcli.datasets.example import Example, Split
from tpcli.datasets.source import Source
from tpcli.errors import DatasetError, ModelError, OutputError
from tpcli.files import prepare_folder, write_text
from tpcli.metrics.validation import best_threshold, coherence_peaks, f1_at
from tpcli.model.detector import Detector, choose_device
from tpcli.model.presets import PRESETS
from tpcli.model.zoo import TRAINED_FILE, find_model, load_model, save_model
from tpcli.progress import Progress, silent
from tpcli.segmentation.windows import Proposal, detect, encode
from tpcli.training.dense import BackboneStage
from tpcli.training.loop import Run
from tpcli.training.sparse import PerceiverStage

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Report:
    """Scores on the validation films, each at the threshold that is best there."""

    threshold: float
    f1: float
    peaks_threshold: float
    peaks_f1: float


def starting_model(
    dataset: str,
    preset: str | None = None,
    model: str | None = None,
    *,
    epochs: int | None = None,
    generated: int | None = None,
    seed: int = 0,
) -> Detector:
    """A new model of a preset, or a stored one to train further, with any changes to the length of its training."""
    level = DATASETS[dataset].level
    if preset and model:
        raise ModelError("--model brings its own preset; leave out --preset")
    torch.manual_seed(seed)
    detector = load_model(find_model(model)) if model else Detector(PRESETS[preset or level], preset or level)
    chosen = detector.preset
    if chosen.level != level:
        raise ModelError(f"{model or preset}: it is for {chosen.level}s, and the {dataset} data set has {level}s")
    detector.preset = replace(
        chosen,
        backbone_schedule=replace(chosen.backbone_schedule, epochs=epochs or chosen.backbone_schedule.epochs),
        perceiver_schedule=replace(chosen.perceiver_schedule, epochs=epochs or chosen.perceiver_schedule.epochs),
        generated=generated or chosen.generated,
    )
    return detector


def train(
    detector: Detector,
    dataset: str,
    source: Source,
    folder: Path,
    *,
    resume: bool = False,
    device: str = "auto",
    progress: Progress = silent,
) -> Report | None:
    """Train on a data set and write the model, a checkpoint and a log into `folder`."""
    data = json.dumps([dataset, source.roots, source.exclude, source.labels, source.validation], default=str)
    run = Run(detector.to(choose_device(device)), folder, source.seed, progress, data)
    if resume:
        run.resume()
    elif run.checkpoint.exists() or (folder / TRAINED_FILE).exists():
        raise OutputError(f"{folder}: it holds an earlier run; pass --resume, or another --out")
    reader = import_module(DATASETS[dataset].module)
    for root in source.roots:
        if not root.is_dir():
            raise DatasetError(f"{root}: no such folder; {reader.EXPECTED}")
    prepare_folder(folder)
    report = fit(run, reader.load(source, detector.preset, progress))
    save_model(detector, folder / TRAINED_FILE)
    if report:
        write_text(folder / "validation.json", json.dumps(asdict(report)) + "\n")
    return report


def fit(run: Run, split: Split) -> Report | None:
    """Run both stages. With validation films, set the model's threshold by them."""
    detector = run.detector
    if not any(example.marks for example in split.train):
        raise DatasetError("the training data has no labelled boundary")
    detector.backbone.standardise_on([example.cues for example in split.train])
    run.fit(BackboneStage(detector, split.train))
    run.fit(PerceiverStage(detector, split.train, run.progress))
    if not any(example.marks for example in split.validation):
        log.info("No labelled film was held back, so the threshold stays at %s", detector.preset.threshold)
        return None
    report = validate(detector, split.validation)
    detector.preset = replace(detector.preset, threshold=report.threshold)
    return report


def validate(detector: Detector, examples: list[Example]) -> Report:
    figures, tolerance = [], detector.preset.tolerance
    for find in (detect, detect_peaks):
        films = [(find(detector, example.cues), example.marks) for example in examples]
        threshold = best_threshold(films, tolerance)
        figures += [threshold, f1_at(films, threshold, tolerance)]
    return Report(*figures)


@torch.inference_mode()
def detect_peaks(detector: Detector, cues: torch.Tensor) -> list[Proposal]:
    """What the backbone would find with no perceiver."""
    return coherence_peaks(encode(detector, cues)[:, -1].sigmoid().cpu().numpy(), detector.preset.peak_distance)
