"""Which model and threshold serve each level. This needs no torch, so a wrong option is refused at once."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tpcli.core.errors import ModelError
from tpcli.core.record import LEVELS
from tpcli.model.presets import Preset
from tpcli.model.zoo import DEFAULT_MODELS, find_model, read_preset


class Choice(NamedTuple):
    path: Path
    preset: Preset
    threshold: float


def choose_models(level: str, models: Sequence[str | Path], threshold: float | None) -> dict[str, Choice]:
    """Shots are always found, as the other levels nest in them. `threshold` is for the levels asked for."""
    if level not in (*LEVELS, "all"):
        raise ModelError(f"unknown level {level!r}; choose {', '.join(LEVELS)} or all")
    check_threshold(threshold)
    asked = LEVELS if level == "all" else (level,)
    needed = [name for name in LEVELS if name == "shot" or name in asked]
    given: dict[str, Path] = {}
    for path in map(find_model, models):
        own = for_video(path).level
        if own not in needed:
            raise ModelError(f"{path}: this model finds {own}s; use it with --level {own}")
        if own in given:
            raise ModelError(f"{path}: a second model for the {own} level; give one for each")
        given[own] = path
    paths = {name: given.get(name) or find_model(DEFAULT_MODELS[name]) for name in needed}
    choices = {}
    for name, path in paths.items():
        preset = read_preset(path)
        choices[name] = Choice(path, preset, threshold if threshold is not None and name in asked else preset.threshold)
    return choices


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise ModelError(f"the threshold must lie between 0 and 1, not {threshold}")


def for_video(path: Path) -> Preset:
    """The preset of a model that is to be shown a video."""
    if (preset := read_preset(path)).sees == "features":
        raise ModelError(f"{path}: this model takes ready features and cannot see a video; score it with tpcli eval")
    return preset
