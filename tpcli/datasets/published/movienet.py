"""`movienet`: the scenes of 318 feature films, which come as three keyframes for each shot."""

from collections.abc import Callable, Mapping
from pathlib import Path

from tpcli.core.errors import DatasetError
from tpcli.datasets.published.download import Download
from tpcli.datasets.published.item import Item, Task
from tpcli.datasets.published.movienet_labels import Labels, find_labels, repack_split
from tpcli.datasets.published.reading import expecting, read_json, read_spans
from tpcli.datasets.published.scenes import score_scenes, with_endings
from tpcli.datasets.published.splits import check_split, select

SPLITS = ("train", "val", "test", "all")
EXPECTED = (
    "download MovieNet's scene318 folder (label318/, shot_movie318/, meta/split318.json; see movienet.github.io) "
    "into it, and unzip the keyframes there as 240P/<film>.tar or 240P/<film>/shot_0000_img_0.jpg"
)


def read(root: Path, split: str) -> list[Item]:
    split, download = check_split(split, SPLITS), Download(root, EXPECTED)
    labels = find_labels(download)
    films = select(download, split, labels, None if split == "all" else _listed(download, split))
    return read_films(download, {film: labels[film] for film in films})


def _listed(download: Download, split: str) -> list[str] | None:
    if not (path := download.first(r"split318\.json", r"movie1K\.split\.v1\.json", r"split\.json")):
        return repack_split(download, split)
    with expecting(path, "a list of films for each split"):
        return [str(film) for film in read_json(path)[split]]


def read_films(download: Download, films: Mapping[str, Callable[[], Labels]]) -> list[Item]:
    """Join each film's labels to its shots and its media."""
    shot_lists = download.find(r"(.+)\.txt", r"shot_movie318|shot_txt|shots?")
    keyframes = download.find(r"(.+)\.tar") | {p.parent.name: p.parent for p in download.numbered if p.suffix == ".jpg"}
    places = {path.parent.name: path.parent for path in download.numbered if path.parent.parent.name == "place_feat"}
    items = []
    for film, read_labels in films.items():
        endings, shots, features = read_labels()
        if shots is None and film in shot_lists:
            shots = read_spans(shot_lists[film])
        if shots is not None and len(endings) > len(shots):
            raise DatasetError(
                f"{features or shot_lists.get(film, film)}: {len(shots)} shots, but {len(endings)} labels"
            )
        video, features = download.video(film), places.get(film, features)
        item = Item(film, "shot", [], video=video, keyframes=keyframes.get(film), features=features)
        items.append(with_endings(item, endings, shots))
    return items


TASKS = {"scene": Task(read, score_scenes, SPLITS, ("train",), "val", "test", EXPECTED, {"ap": 0.533, "miou": 0.532})}
