"""From a data set's name to its level, its items, and the parts to train, validate and test on."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from tpcli.core.errors import DatasetError
from tpcli.core.progress import Progress
from tpcli.datasets import LEVELS, event_clips, folder, shot_features, transcripts
from tpcli.datasets.example import Split
from tpcli.datasets.features import with_features
from tpcli.datasets.generated.scenes import dataset as assembled
from tpcli.datasets.generated.shots import dataset as synthetic
from tpcli.datasets.published.item import Item, Task
from tpcli.datasets.published.moviescenes import FOLDS
from tpcli.datasets.published.splits import EmptySplitError
from tpcli.datasets.published.tasks import find_task
from tpcli.datasets.source import Source
from tpcli.model.presets import Preset

Maker = Callable[[Source, Preset, Progress], Split]
MAKERS: dict[str, Maker] = {
    "synthetic": synthetic.load,
    "assembled": assembled.load,
    "shot-features": shot_features.load,
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Parts:
    train: list[Item]
    validation: list[Item]


class Dataset:
    def __init__(self, name: str, source: Source, level: str | None = None, hint: str | None = None) -> None:
        """`hint` is the level of the model in hand. It decides where the set has several and none is asked for."""
        if name not in LEVELS:
            raise DatasetError(f"unknown data set {name!r}; choose from {', '.join(LEVELS)}")
        if level and level not in LEVELS[name]:
            raise DatasetError(f"{name} has no labels at the level {level}; it has {' and '.join(LEVELS[name])}")
        self.name, self.source = name, source
        level = level or (hint if hint in LEVELS[name] else None)
        self.task: Task | None = None  # generated films have no items, and no rule to score them by
        if name == "folder":
            self.level = level or ("event" if folder.event_files(source) else "shot")
            self.task = folder.folder_task(source, self.level)
        elif name == "transcripts":
            self.level, self.task = "chapter", transcripts.TASK
        elif name in MAKERS:
            self.level, self.task = LEVELS[name][0], shot_features.TASK if name == "shot-features" else None
        else:
            self.level, self.task = find_task(name, level)
        self.expected = self.task.expected if self.task else (assembled if name == "assembled" else synthetic).EXPECTED
        source.require_roots(self.expected)

    @property
    def folds(self) -> tuple[str, ...]:
        return FOLDS if self.name == "moviescenes" else ()

    def maker(self, preset: Preset) -> Maker | None:
        """Some sets make up more training data than they hold. They do so for the fixed cues only."""
        if self.name == "folder":
            replayed = self.level == "event" and preset.sees == "cues" and folder.event_files(self.source)
            return event_clips.load if replayed else None
        maker = MAKERS.get(self.name)
        if maker and (preset.sees != "cues" or self.source.features):
            raise DatasetError(f"{self.name} gives the fixed cues only; train it with the {self.level} preset")
        return maker

    def read(self, *splits: str) -> list[Item]:
        assert self.task
        items = [item for split in splits for root in self.source.roots for item in self.task.read(root, split)]
        if len({item.id for item in items}) < len(items):
            raise DatasetError(f"{self.source.roots[0]}: two of the labelled videos have the same name")
        return [with_features(item, self.source) for item in items]

    def read_first(self, splits: Sequence[str]) -> tuple[str, list[Item]]:
        """The first of these splits that has labels here."""
        for split, instead in pairwise(splits):
            try:
                return split, self.read(split)
            except EmptySplitError:
                log.warning("%s has no labels for the split %s; trying %s", self.source.roots[0], split, instead)
        return splits[-1], self.read(splits[-1])

    def without_excluded(self, items: list[Item]) -> list[Item]:
        return self.source.without_excluded(
            items, lambda item: [Path(item.id), *filter(None, [item.video, item.transcript])]
        )

    def parts(self) -> dict[str, Parts]:
        """What to train on, by fold. A set with no folds has one, with an empty name."""
        assert self.task
        train, validation = self.read(*self.task.train), []
        if self.task.validation:
            try:
                validation = self.read(self.task.validation)
            except EmptySplitError:
                log.warning("%s has no labels for the split %s", self.source.roots[0], self.task.validation)
        trained = {item.id for item in train}
        kept = {item.id for item in self.without_excluded(train + validation)}
        train = [item for item in train if item.id in kept]
        validation = [item for item in validation if item.id in kept and item.id not in trained]
        if not self.folds:
            return {"": Parts(train, validation) if validation else self._hold_back(train)}
        tested = {fold: {item.id for item in self.read(fold)} for fold in self.folds}
        return {fold: self._hold_back([i for i in train if i.id not in ids]) for fold, ids in tested.items() if ids}

    def _hold_back(self, items: list[Item]) -> Parts:
        """By whole videos, since the parts of one look alike."""
        held = set(self.source.hold_back(list(dict.fromkeys(item.video or item.id for item in items)))[1])
        return Parts(*([item for item in items if ((item.video or item.id) in held) == side] for side in (False, True)))
