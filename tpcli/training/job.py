"""One model's data, from its files to the trained model's folder."""

import copy
import json
import logging
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from tpcli.core import distributed
from tpcli.core.files import encoded, prepare_folder
from tpcli.core.progress import Progress
from tpcli.datasets.cache import Cache
from tpcli.datasets.catalogue import Dataset, Parts
from tpcli.datasets.example import Split
from tpcli.datasets.scoring import score_proposals
from tpcli.model.detector import Detector
from tpcli.model.zoo import LEARNED_FROM, TRAINED_FILE, find_model, learned_from, save_model
from tpcli.training.checkpoint import VALIDATION, run_folder
from tpcli.training.dense import EncoderStage
from tpcli.training.loop import Run
from tpcli.training.recipe import Recipe
from tpcli.training.stages import conclude, fit, fit_dense, is_validated
from tpcli.training.validation import Report, model_f1

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    data: Dataset
    parts: Parts | None  # None where the data set makes its own examples
    cache: Path
    progress: Progress
    start: str | Path | None = None  # the model that training starts from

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
        weights = copy.deepcopy(detector.state_dict()) if before is not None else {}
        if resume:
            run.resume()
        if tune:
            fit_dense(run, self.split(detector, raw=True), EncoderStage)
        split = split if split and not tune else self.split(detector)
        report = fit(run, split)
        if report and before is not None and report.f1 < before:
            log.warning(
                "Fine-tuning lowered the validation F1 from %.3f to %.3f, so the model is saved as it was before",
                before,
                report.f1,
            )
            detector.load_state_dict(weights)
            report = conclude(detector, self.split(detector) if tune else split)
        report = report and replace(report, f1_before=before)
        self.save(detector, split, report, run.folder)
        return report

    def save(self, detector: Detector, split: Split, report: Report | None, folder: Path) -> None:
        if distributed.rank() == 0:
            prepare_folder(folder)
            output, seen = run_folder(folder), learned_from(find_model(self.start)) if self.start else set()
            names = {"dataset": self.data.name, "items": sorted(seen | {example.name for example in split.train})}
            output.write(LEARNED_FROM, encoded(json.dumps(names) + "\n"))
            if report:
                output.write(VALIDATION, encoded(json.dumps(asdict(report)) + "\n"))
            output.make(TRAINED_FILE, lambda path: save_model(detector, path))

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
