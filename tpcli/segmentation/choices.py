"""Which model and threshold serve each level. This needs no torch, so a wrong option is refused at once."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tpcli.errors import ModelError
from tpcli.model.zoo import DEFAULT_MODELS, find_model, read_preset
from tpcli.record import LEVELS


class Choice(NamedTuple):
    path: Path
    threshold: float


def choose_models(level: str, models: Sequence[str | Path], threshold: float | None) -> dict[str, Choice]:
    """Shots are always found, as the other levels nest in them. `threshold` is for the levels asked for."""
    if level not in (*LEVELS, "all"):
        raise ModelError(f"unknown level {level!r}; choose {', '.join(LEVELS)} or all")
    if threshold is not None and not 0 <= threshold <= 1:
        raise ModelError(f"the threshold must lie between 0 and 1, not {threshold}")
    asked = LEVELS if level == "all" else (level,)
    needed = [name for name in LEVELS if name == "shot" or name in asked]
    given: dict[str, Path] = {}
    for path in map(find_model, models):
        own = read_preset(path).level
        if own not in needed:
            raise ModelError(f"{path}: this model finds {own}s; use it with --level {own}")
        if own in given:
            raise ModelError(f"{path}: a second model for the {own} level; give one for each")
        given[own] = path
    paths = {name: given.get(name) or find_model(DEFAULT_MODELS[name]) for name in needed}
    return {
        name: Choice(path, threshold if threshold is not None and name in asked else read_preset(path).threshold)
        for name, path in paths.items()
    }
