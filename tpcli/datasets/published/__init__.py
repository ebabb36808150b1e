"""Published data sets as they are downloaded: their labels, their splits and where their media lie."""

from importlib import import_module
from typing import TYPE_CHECKING

from tpcli.core.errors import DatasetError

if TYPE_CHECKING:
    from tpcli.datasets.published.item import Task

LEVELS: dict[str, tuple[str, ...]] = {
    "soccernet": ("shot",),
    "kinetics-gebd": ("event",),
    "tapos": ("event",),
    "moviescenes": ("scene",),
    "movienet": ("scene",),
    "clipshots": ("shot",),
    "bbc": ("shot", "scene"),
    "rai": ("shot", "scene"),
    "autoshot": ("shot",),
    "ovsd": ("scene",),
}


def find_task(name: str, level: str | None) -> tuple[str, "Task"]:
    """A data set's level and its task. The level may be left out where the set has only one."""
    if name not in LEVELS:
        raise DatasetError(f"{name}: not a published data set; choose from {', '.join(LEVELS)}")
    levels = LEVELS[name]
    options = " or ".join(f"--level {known}" for known in levels)
    if level is None and len(levels) > 1:
        raise DatasetError(f"{name} has labels at several levels; give {options}")
    level = level or levels[0]
    if level not in levels:
        raise DatasetError(f"{name} has no labels at the level {level}; give {options}")
    return level, import_module(f"{__name__}.{name.replace('-', '_')}").TASKS[level]
