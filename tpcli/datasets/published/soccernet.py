"""`soccernet`: SoccerNet-v2's camera changes. An item is one half of a game, named like `league/season/game/1`."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tpcli.datasets.published.download import Download
from tpcli.datasets.published.item import Item, Label, Predictions, Scores, Task
from tpcli.datasets.published.predictions import Found, pair_up
from tpcli.datasets.published.reading import expecting, finite, read_json
from tpcli.datasets.published.splits import EmptySplitError, check_split, select
from tpcli.metrics.soccernet import TYPES, Half, boundary_map

SPLITS = ("train", "valid", "test", "all")
EXPECTED = (
    "with the SoccerNet package (soccer-net.org), download Labels-cameras.json and 1_224p.mkv, 2_224p.mkv or "
    "1_ResNET_TF2_PCA512.npy, 2_ResNET_TF2_PCA512.npy into <league>/<season>/<game>/ there, and copy in that "
    "package's SoccerNetCameraChanges{Train,Valid,Test}.json"
)
KINDS = dict(zip(TYPES, ("cut", "dissolve", "wipe"), strict=True))
GAME_TIME = re.compile(r"\s*([12])\s*-\s*(\d+):(\d\d)\s*")
RATE = 2  # rows a second of the grid that is scored
VIDEOS = ("_224p", "_720p", "", "_HQ")
FEATURES = {  # rows a second, by name, in order of preference
    "ResNET_TF2_PCA512": 2,
    "ResNET_TF2": 2,
    "ResNET_5fps_TF2_PCA512": 5,
    "ResNET_5fps_TF2": 5,
    "ResNET_25fps_TF2": 25,
}


class Change(NamedTuple):
    half: int
    second: int  # as the game's clock shows it, which is what the official scoring goes by
    time: float
    type: str


def read(root: Path, split: str) -> list[Item]:
    split, download = check_split(split, SPLITS), Download(root, EXPECTED)
    games = {path.absolute().parent.name: path for path in download.files if path.name.lower() == "labels-cameras.json"}
    if not games:
        raise download.lacks("no Labels-cameras.json")
    listed = None
    if path := download.first(rf"SoccerNetCameraChanges{split}\.json"):
        with expecting(path, "games by league and season"):
            listed = {str(game) for league in read_json(path).values() for season in league.values() for game in season}
    elif split != "all" and download.first(r"SoccerNetCameraChanges\w+\.json"):
        raise download.lacks(f"no SoccerNetCameraChanges{split.title()}.json", EmptySplitError)
    return [half for game in select(download, split, games, listed) for half in _read_game(games[game])]


def _read_game(path: Path) -> list[Item]:
    with expecting(path, "SoccerNet's camera changes"):
        entries = read_json(path)["annotations"]
        changes = [_change(entry) for entry in entries if str(entry["change_type"]).lower() in KINDS]
    return [_half(path.parent, half, [change for change in changes if change.half == half]) for half in (1, 2)]


def _change(entry: dict[str, str]) -> Change:
    if not (clock := GAME_TIME.fullmatch(entry["gameTime"])):
        raise ValueError(f"{entry['gameTime']!r} is not a time like '1 - 05:11'")
    second = 60 * int(clock[2]) + int(clock[3])
    time = finite(entry["position"]) / 1000 if entry.get("position") else second
    return Change(int(clock[1]), second, time, entry["change_type"].lower())


def _half(folder: Path, half: int, changes: list[Change]) -> Item:
    videos = (folder / f"{half}{size}{suffix}" for size in VIDEOS for suffix in (".mkv", ".mp4"))
    ready = ((folder / f"{half}_{name}.npy", rate) for name, rate in FEATURES.items())
    features, rate = next(((path, rate) for path, rate in ready if path.is_file()), (None, None))
    games = ["/".join(folder.absolute().parts[-depth:]) for depth in (3, 2, 1)]
    return Item(
        f"{games[0]}/{half}",
        "second",
        sorted(Label(change.time, 0, KINDS[change.type]) for change in changes),
        changes,
        video=next((path for path in videos if path.is_file()), None),
        features=features,
        feature_rate=rate,
        aliases=tuple(f"{game}/{half}{end}" for game in games for end in (*VIDEOS, *(f"_{name}" for name in FEATURES))),
    )


def score(items: Sequence[Item], predictions: Predictions) -> Scores:
    figures = boundary_map([_on_grid(item, found) for item, found in pair_up(items, predictions)], RATE)
    return Scores(
        {"map": figures["all"]} | {f"map_{kind}": figures[kind] for kind in TYPES},
        f"within one row either way, at {RATE} rows a second, after suppression; every score counts",
        {"map": "mAP", "map_abrupt": "Abrupt", "map_smooth": "Fading", "map_logo": "Logo"},
    )


def _on_grid(item: Item, found: Found) -> Half:
    """The official loader puts a label one row before its second. Predictions move with them."""
    rows, truth, scores = _count_rows(item), {}, dict[int, float]()
    for change in item.truth:
        row = RATE * change.second - 1
        truth[min(row, rows - 1) % rows if rows else max(row, 0)] = change.type  # officially, 00:00 wraps to the end
    for time, value in found:
        if time >= 0:
            row = max(math.floor(RATE * time) - 1, 0)
            scores[row] = max(value, scores.get(row, 0))
    return Half(truth, scores)


def _count_rows(item: Item) -> int | None:
    """The grid is as long as the half's features. The labels do not say."""
    if not item.features or item.feature_rate != RATE:
        return None
    try:
        return len(np.load(item.features, mmap_mode="r"))
    except (OSError, ValueError, TypeError, EOFError):
        return None  # scoring needs only the labels


PAPER = {"map": 0.819, "map_abrupt": 0.824, "map_smooth": 0.830, "map_logo": 0.788}
TASKS = {"shot": Task(read, score, SPLITS, ("train",), "valid", "test", EXPECTED, PAPER)}
