"""The stages of training in their order, each validated after every epoch."""

import logging
import shutil
from dataclasses import replace

from tpcli.core import distributed
from tpcli.core.errors import DatasetError
from tpcli.datasets.example import Split
from tpcli.model.detector import Detector
from tpcli.model.opening_words import WordBackbone
from tpcli.model.word_weights import WordWeightBackbone
from tpcli.training.dense import BackboneStage
from tpcli.training.loop import Run
from tpcli.training.opening_words import fit_opening_words
from tpcli.training.sparse import PerceiverStage
from tpcli.training.validation import Report, headline, peaks_f1, validate
from tpcli.training.word_weights import fit_word_weights

log = logging.getLogger(__name__)


def fit_dense(run: Run, split: Split, kind: type[BackboneStage] = BackboneStage) -> None:
    if not any(example.marks for example in split.train):
        raise DatasetError("the training data has no labelled boundary")
    stage = kind(run.detector, split.train)
    stage.standardise()
    if isinstance(backbone := run.detector.backbone, WordBackbone) and not run.log:  # a resumed run has them
        fit_opening_words(backbone.opening_words, split.train)

    def score() -> tuple[str, float]:
        return "F1 of peaks", peaks_f1(run.detector, split.validation, stage.features)[1]

    run.fit(stage, score if is_validated(split) else None)


def fit_sparse(run: Run, split: Split) -> None:
    folder, detector = run.folder / ".tpcli-encoded", run.detector
    if len(run.entries(PerceiverStage.name)) < detector.preset.perceiver_schedule.epochs:
        stage = PerceiverStage(detector, split.train, folder, run.progress)
        run.fit(stage, (lambda: headline(detector, split)) if is_validated(split) else None)
    distributed.barrier()
    shutil.rmtree(folder, ignore_errors=True)


def fit(run: Run, split: Split) -> Report | None:
    fit_dense(run, split)
    fit_sparse(run, split)
    if isinstance(backbone := run.detector.backbone, WordWeightBackbone):
        fit_word_weights(backbone.word_weights, split.train)
    return conclude(run.detector, split)


def conclude(detector: Detector, split: Split) -> Report | None:
    """With validation films, score the trained model and set its threshold by them."""
    if not is_validated(split):
        log.info(
            "No labelled film was held back: the last epoch is kept, and the threshold of %s", detector.preset.threshold
        )
        return None
    report = validate(detector, split.validation)
    detector.preset = replace(detector.preset, threshold=report.threshold)
    return report


def is_validated(split: Split) -> bool:
    return any(example.marks for example in split.validation)
