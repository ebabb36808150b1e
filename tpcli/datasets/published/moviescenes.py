"""`moviescenes`: films in MovieNet's layout. No split was published, so they are dealt into ten folds."""

from pathlib import Path

from tpcli.core.errors import DatasetError
from tpcli.datasets.published import movienet
from tpcli.datasets.published.download import Download
from tpcli.datasets.published.item import Item, Task
from tpcli.datasets.published.movienet_labels import find_labels
from tpcli.datasets.published.reading import cells_of, read_lines
from tpcli.datasets.published.scenes import score_scenes
from tpcli.datasets.published.splits import check_split, select

FOLDS = tuple(f"fold{number}" for number in range(10))
SPLITS = (*FOLDS, "all")
EXPECTED = f"{movienet.EXPECTED}; ids.txt may list the films to use, one a line"


def read(root: Path, split: str) -> list[Item]:
    """With fewer than ten films, the last folds are empty."""
    split, download = check_split(split, SPLITS), Download(root, EXPECTED)
    labels, listed = find_labels(download), None
    if path := download.first(r"(.*[_.-])?ids\.txt", r"moviescenes.*\.txt"):
        words = {word.lower() for line in read_lines(path) for word in cells_of(line)}
        listed = {film for film in labels if film.lower() in words} | {word for word in words if word.startswith("tt")}
        if labels and not listed & labels.keys():
            raise DatasetError(f"{path}: it lists none of the {len(labels)} labelled films, such as {min(labels)}")
    films = select(download, "all", labels, listed)
    if split != "all":
        films = films[FOLDS.index(split) :: len(FOLDS)]
    return movienet.read_films(download, {film: labels[film] for film in films})


TASKS = {"scene": Task(read, score_scenes, SPLITS, ("all",), None, "all", EXPECTED, {"ap": 0.519, "miou": 0.531})}
