"""A training run's curves."""

from itertools import groupby
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tpcli.core.files import replacing


def plot_curves(log: list[dict[str, Any]], path: Path) -> None:
    """A column for each stage: its loss above, and its validation figure below."""
    stages = {stage: list(entries) for stage, entries in groupby(log, lambda entry: entry["stage"])}
    keys = ["loss", "validation"] if "validation" in log[0] else ["loss"]
    figure = Figure((4 * len(stages), 2.6 * len(keys)), layout="constrained")
    grid = figure.subplots(len(keys), len(stages), sharex="col", squeeze=False)
    for column, (stage, entries) in zip(grid.T, stages.items(), strict=True):
        column[0].set_title(stage.capitalize())
        column[-1].set_xlabel("Epoch")
        column[-1].xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        for axes, key in zip(column, keys, strict=True):
            axes.plot([entry["epoch"] for entry in entries], [entry.get(key) for entry in entries], marker=".")
            axes.set_ylabel("Loss" if key == "loss" else f"Validation {entries[0].get('measure')}")
    with replacing(path) as temporary:
        figure.savefig(temporary, format="png")
