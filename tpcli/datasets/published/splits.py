"""Choosing the part of a data set that a split's name stands for."""

import logging
from collections.abc import Callable, Collection, Sequence

from tpcli.core.errors import DatasetError
from tpcli.datasets.published.download import Download, some_of
from tpcli.datasets.published.item import Item

UNSPLIT = ("test", "all")  # of a set that is published whole, for testing
VALIDATION = ("val", "valid", "validation")


class EmptySplitError(DatasetError):
    """The root has labels, but none in the split asked for."""


def check_split(split: str, splits: Sequence[str]) -> str:
    """The data set's own name for a split."""
    asked = split.lower()
    for known in splits:
        if asked == known or (asked in VALIDATION and known in VALIDATION):
            return known
    raise DatasetError(f"there is no split {split!r}; choose from {', '.join(splits)}")


def gather(download: Download, split: str, splits: Sequence[str], read: Callable[[str], list[Item]]) -> list[Item]:
    """Read a set that has a file for each split. `all` is every split that is there."""
    split = check_split(split, splits)
    parts = [name for name in splits if name != "all"] if split == "all" else [split]
    items = {item.id: item for part in parts for item in read(part)}
    if items:
        return list(items.values())
    if others := [name for name in splits if name not in (*parts, "all") and read(name)]:
        raise download.lacks(f"no labels for the split {split}, only for {' and '.join(others)}", EmptySplitError)
    raise download.lacks("no labels")


def select(download: Download, split: str, labelled: Collection[str], listed: Collection[str] | None) -> list[str]:
    """The labelled films or games that a split lists, or all of them, to train on, if no list came with them."""
    log = logging.getLogger(__name__)
    if not labelled:
        raise download.lacks("no labels")
    if listed is None:
        if split not in ("train", "all"):
            cause = f"it has no list of splits, so no video is kept out of training for {split}"
            raise EmptySplitError(f"{download.root}: {cause}; add the data set's own list, or give eval --split all")
        return sorted(labelled)
    if not (chosen := sorted(set(listed) & set(labelled))):
        raise download.lacks(f"none of the {len(labelled)} labelled is listed for {split}; try all", EmptySplitError)
    if absent := set(listed) - set(labelled):
        log.warning("%d listed for %s have no labels and are left out: %s", len(absent), split, some_of(absent))
    return chosen
