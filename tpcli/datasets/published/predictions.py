"""The `--predictions` file, and pairing its ids with a data set's items."""

import json
import logging
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tpcli.core.errors import DatasetError
from tpcli.datasets.published.download import plain_name, some_of
from tpcli.datasets.published.item import Item, Predictions
from tpcli.datasets.published.reading import expecting, read_bytes

SHAPE = 'JSON like {"video id": [[position, score], ...]}'
HARD = 0.5  # a prediction counts as made when its score is above this
FURTHEST = 1e9  # position

Found = Sequence[tuple[float, float]]
UNLISTED: Found = []  # what an item is paired with if the predictions do not name it


def read_predictions(path: Path) -> Predictions:
    with expecting(path, SHAPE):
        stored = json.loads(read_bytes(path), object_pairs_hook=_without_repeats)
        if not isinstance(stored, dict):
            raise ValueError("it is not an object")
        for name, entries in stored.items():
            if not isinstance(entries, list):
                raise ValueError(f"{name!r} has no list")
        return {name: [_prediction(name, entry) for entry in entries] for name, entries in stored.items()}


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ValueError(f"{name!r} is listed {count} times")
    return dict(pairs)


def _prediction(name: str, entry: Any) -> tuple[float, float]:
    if not (isinstance(entry, list) and len(entry) == 2 and all(type(value) in (int, float) for value in entry)):
        raise ValueError(f"{name!r} has {json.dumps(entry)[:40]}, which is not two numbers")
    position, score = entry
    if not abs(position) <= FURTHEST:
        raise ValueError(f"{name!r} has the position {position}")
    if not 0 <= score <= 1:
        raise ValueError(f"{name!r} has the score {score}, which is not from 0 to 1")
    return float(position), float(score)


def pair_up(items: Sequence[Item], predictions: Predictions) -> list[tuple[Item, Found]]:
    """Each item with its predictions, which may name it by its id, an alias or its video's file name."""
    log = logging.getLogger(__name__)
    if not items:
        raise DatasetError("there are no labelled videos to score")
    ids = {item.id for item in items}
    owners: dict[str, set[str]] = {}
    for item in items:
        for name in (item.id, *item.aliases, *([item.video.name] if item.video and not item.part else [])):
            owners.setdefault(plain_name(name), set()).add(item.id)
    given: dict[str, str] = {}  # the predictions' name, by item id
    for name in predictions:
        if len(matches := {name} if name in ids else owners.get(plain_name(name), set())) == 1:
            (owner,) = matches
            if given.setdefault(owner, name) != name:
                raise DatasetError(f"the predictions list {owner} twice, as {given[owner]!r} and as {name!r}")
    if strangers := predictions.keys() - given.values():
        if not given:
            example = min(strangers)
            raise DatasetError(
                f"no id in the predictions is in this split: they are like {example!r}, not {min(ids)!r}"
            )
        log.warning("%d predicted ids are not in this split and are ignored: %s", len(strangers), some_of(strangers))
    if unlisted := ids - given.keys():
        log.warning("%d of %d have no predictions and count as missed: %s", len(unlisted), len(ids), some_of(unlisted))
    return [(item, predictions[given[item.id]] if item.id in given else UNLISTED) for item in items]


def hard(found: Found) -> list[float]:
    """The positions of the predictions that count as made, in the order given."""
    return [position for position, score in found if score > HARD]


def nearest_whole(position: float) -> int:
    return math.floor(position + 0.5)
