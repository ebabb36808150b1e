"""Ready features of any width, in place of pictures: a download's own, or a video backbone's."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from tpcli.core.errors import DatasetError, VideoError
from tpcli.datasets.published.item import Item
from tpcli.datasets.published.pickles import load_plain
from tpcli.datasets.source import Source


def with_features(item: Item, source: Source) -> Item:
    """Under `--features DIR`, an item's features are `DIR/<id>.npy`, or else the download's own if they lie in DIR."""
    if source.features is None:
        return item
    if (named := source.features / f"{item.id}.npy").is_file():
        return replace(item, features=named, feature_rate=item.feature_rate if named == item.features else None)
    inside = item.features and item.features.resolve().is_relative_to(source.features.resolve())
    return item if inside else replace(item, features=None)


def read_features(path: Path) -> np.ndarray:
    """[rows, width]. A folder has a file for each shot. No loader here runs code from a file."""
    try:
        if path.is_dir():
            rows = np.stack([np.load(file).ravel() for file in sorted(path.glob("shot_*.npy"))])
        elif path.suffix == ".npy":
            rows = np.load(path, mmap_mode="r")
        elif path.suffix == ".pkl":
            rows = load_plain(path)["place"]
        else:
            rows = torch.load(path, map_location="cpu", weights_only=True).detach().float().numpy()
        rows = np.asarray(rows, np.float32)
        rows = rows[0] if rows.ndim > 2 and len(rows) == 1 else rows
    except Exception as error:  # numpy and torch raise many kinds for a damaged file
        raise VideoError(f"{path}: not an array of features ({type(error).__name__})") from error
    if rows.ndim < 2 or not rows.size or not np.abs(rows).max() < np.finfo(np.float16).max:
        raise VideoError(f"{path}: features must be rows of finite numbers below 65504")
    return rows.reshape(len(rows), -1)


def shot_count(item: Item) -> int:
    return len(item.truth) + 1 if item.shots is None else len(item.shots)


def feature_places(item: Item, rows: int, source: Source, stride: int) -> np.ndarray:
    """Where each row lies, in the item's unit. With no rate given, rows are `stride` frames apart."""
    if item.unit == "shot":
        shots = shot_count(item)
        each = max(1, round(rows / shots))
        if abs(rows / each - shots) > 2:  # two of MovieNet's films have a label too many or too few
            raise VideoError(f"{item.features}: its {rows} rows do not divide among the film's {shots} shots")
        return np.arange(rows) / each - 1
    if item.unit == "frame":
        return np.arange(rows) * stride
    if not (rate := source.feature_rate or item.feature_rate or getattr(item.truth, "rate", 0) / stride):
        raise DatasetError(f"{item.features}: say how many rows it has for each second, with --feature-rate")
    return np.arange(rows) / rate
