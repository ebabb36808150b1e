"""Scoring a model, or a file of predictions, on a data set by its official rule."""

import logging
import statistics
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from tpcli.core.errors import DatasetError, ModelError
from tpcli.core.progress import Progress, silent
from tpcli.core.settings import check_threshold
from tpcli.datasets.cache import Cache
from tpcli.datasets.catalogue import Dataset
from tpcli.datasets.published.download import some_of
from tpcli.datasets.published.item import Item, Scores, Task
from tpcli.datasets.published.predictions import UNLISTED, pair_up, read_predictions
from tpcli.datasets.scoring import predictions_of, score_proposals
from tpcli.datasets.source import Source
from tpcli.detection.windows import detect
from tpcli.evaluation.listed_predictions import is_listed, read_listed
from tpcli.evaluation.videos import VideoScore, score_video
from tpcli.model.devices import choose_device, watching_gpu
from tpcli.model.zoo import DEFAULT_MODELS, LEARNED_FROM, find_model, learned_from, load_model, read_preset

# The published sets whose labels a bundled model learned from.
BUNDLED_LEARNED_FROM = dict.fromkeys(
    ("scene-v1", "scene-v2", "scene-v3"), ("bbc", "ovsd", "rai", "movienet", "moviescenes")
)

log = logging.getLogger(__name__)


class Scored(NamedTuple):
    videos: list[VideoScore]
    scores: Scores
    missing: set[str]
    trained_on: set[str]


@dataclass(frozen=True)
class Evaluation:
    split: str
    items: int  # that were scored
    scores: Scores  # under cross-validation, the means over the folds
    deviations: dict[str, float] = field(default_factory=dict)  # between the folds
    paper: dict[str, float] = field(default_factory=dict)  # the paper's own figures, on its own split and models
    videos: list[VideoScore] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # labelled, but with no readable video or no predictions
    trained_on: list[str] = field(default_factory=list)  # scored, though the model learned from their labels
    other_split: str | None = None  # that was scored for want of the one with published figures


@watching_gpu()
def evaluate(
    dataset: str,
    source: Source,
    *,
    level: str | None = None,
    split: str | None = None,
    model: str | Path | None = None,
    predictions: Path | None = None,
    threshold: float | None = None,
    device: str = "auto",
    progress: Progress = silent,
) -> Evaluation:
    """With neither `model` nor `predictions`, the level's bundled model is scored."""
    if predictions and (model or threshold is not None):
        raise ModelError("predictions are scored as given; leave out --model and --threshold")
    check_threshold(threshold)
    has_folds = model is not None and (Path(model) / "fold0").is_dir()
    hint = read_preset(find_model(Path(model, "fold0") if has_folds else model)).level if model else None
    data = Dataset(dataset, source, level, hint)
    if not (task := data.task):
        raise DatasetError(f"{dataset} has no test split; train reports its score on edits that it holds back")
    name, groups = _groups(data, task, split, given=predictions is not None)
    if predictions:
        results = _score_file(task, groups, predictions, data.level)
    else:
        with tempfile.TemporaryDirectory() as temporary:
            scorer = _ModelScorer(data, task, Path(temporary), threshold, device, progress)
            model = model or DEFAULT_MODELS[data.level]
            own = {fold: Path(model, fold) for fold in data.folds if has_folds}
            results = [scorer(own.get(fold, model), items) for fold, items in groups.items()]
    videos, scores, missing, seen = zip(*results, strict=True)
    columns = {
        key: [s.figures[key] for s in scores] for key in scores[0].figures if all(key in s.figures for s in scores)
    }
    means = replace(scores[0], figures={key: statistics.fmean(values) for key, values in columns.items()})
    deviations = {key: statistics.stdev(values) for key, values in columns.items() if len(values) > 1}
    each = [video for group in videos for video in group]
    absent, trained_on = (sorted(set().union(*names)) for names in (missing, seen))
    other_split = None if split or data.folds or name == task.test else name
    return Evaluation(name, len(each), means, deviations, dict(task.paper), each, absent, trained_on, other_split)


def _groups(data: Dataset, task: Task, split: str | None, given: bool) -> tuple[str, dict[str, list[Item]]]:
    """What is scored, in words, and its items by fold or split. A model is never given the training split unasked."""
    if data.folds and not split:
        folds = {fold: data.read(fold) for fold in data.folds}
        kept = {item.id for item in data.without_excluded([item for items in folds.values() for item in items])}
        groups = {fold: own for fold, items in folds.items() if (own := [i for i in items if i.id in kept])}
        return f"{len(groups)} folds", groups
    second = "all" if given else task.validation or task.test
    split, items = data.read_first([split] if split else list(dict.fromkeys([task.test, second])))
    return split, {split.lower(): data.without_excluded(items)}


def _score_file(task: Task, groups: dict[str, list[Item]], path: Path, level: str) -> list[Scored]:
    every = [item for items in groups.values() for item in items]
    paired = pair_up(every, read_listed(path, every, level) if is_listed(path) else read_predictions(path))
    found = {item.id: own for item, own in paired}
    scores = [task.score(items, {item.id: found[item.id] for item in items}) for items in groups.values()]
    videos = [[score_video(item, found[item.id]) for item in items] for items in groups.values()]
    missing = {item.id for item, own in paired if own is UNLISTED}
    return [Scored(*group, missing, set()) for group in zip(videos, scores, strict=True)]


@dataclass(frozen=True)
class _ModelScorer:
    data: Dataset
    task: Task
    spare: Path  # for the cache, where there is no other
    threshold: float | None
    device: str
    progress: Progress

    def __call__(self, model: str | Path, items: list[Item]) -> Scored:
        path, source = find_model(model), self.data.source
        detector = load_model(path).to(choose_device(self.device))
        preset = detector.preset if self.threshold is None else replace(detector.preset, threshold=self.threshold)
        if preset.level != self.data.level:
            raise ModelError(f"{model}: it is for {preset.level}s, and {self.data.name} has {self.data.level}s")
        if source.features and preset.sees != "features":
            raise ModelError(f"{model}: it does not take ready features; leave out --features")
        seen = self._seen(path, items)
        left_by_training = (place / "cache" for place in path.absolute().parents[:2] if (place / "cache").is_dir())
        folder = source.cache or (next(left_by_training, None) if path.with_name(LEARNED_FROM).exists() else None)
        films = Cache(folder or self.spare, detector, source, self.progress).describe(items, "test", self.task.expected)
        found = []
        for film in films:
            found.append(detect(detector, film.example.cues))
            self.progress("Finding boundaries", len(found), len(films))
        pairs = zip(films, found, strict=True)
        videos = [score_video(film.item, predictions_of(film, own, preset.threshold)) for film, own in pairs]
        scored = {film.item.id for film in films}
        missing = {item.id for item in items} - scored
        return Scored(videos, score_proposals(self.task, films, found, preset), missing, seen & scored)

    def _seen(self, model: Path, items: list[Item]) -> set[str]:
        names = {item.id for item in items}
        if self.data.name in BUNDLED_LEARNED_FROM.get(model.stem, ()):
            log.warning(
                "%s learned from %s's labels, so this is no test of it; see its card", model.stem, self.data.name
            )
            return names
        if seen := learned_from(model) & names:
            log.warning("the model learned from %d of these, so this is no test of it: %s", len(seen), some_of(seen))
        return seen
