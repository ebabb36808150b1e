"""A training run's curves: as a picture, and for TensorBoard."""

from importlib.util import find_spec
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


def send_to_tensorboard(entry: dict[str, Any], folder: Path) -> None:
    """Add an epoch's figures, if TensorBoard is installed."""
    if not find_spec("tensorboard"):
        return
    from torch.utils.tensorboard import SummaryWriter

    with SummaryWriter(str(folder.absolute())) as writer:  # a relative name could be taken for an address
        writer.add_scalar(f"{entry['stage']}/loss", entry["loss"], entry["epoch"])
        if "validation" in entry:
            writer.add_scalar(f"{entry['stage']}/validation {entry['measure']}", entry["validation"], entry["epoch"])
