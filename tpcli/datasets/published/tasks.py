"""From a published data set's name to its reader and its scoring rule."""

from importlib import import_module

from tpcli.core.errors import DatasetError
from tpcli.datasets.published import LEVELS
from tpcli.datasets.published.item import Task


def find_task(name: str, level: str | None) -> tuple[str, Task]:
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
    return level, import_module(f"{__package__}.{name.replace('-', '_')}").TASKS[level]
