"""`bbc`: eleven episodes of Planet Earth, with their shots and five annotators' scenes."""

from pathlib import Path

import numpy as np

from tpcli.core.errors import DatasetError
from tpcli.datasets.published.download import Download
from tpcli.datasets.published.item import Item, Task
from tpcli.datasets.published.reading import read_rows, read_spans
from tpcli.datasets.published.scenes import score_scenes, with_endings
from tpcli.datasets.published.shots import between, score_shots, shot_item
from tpcli.datasets.published.splits import UNSPLIT, check_split, select

ANNOTATORS = tuple(f"annotator_{number}" for number in range(5))
SCENE_SPLITS = (*UNSPLIT, *ANNOTATORS)
EXPECTED = (
    "download AImageLab's BBC Planet Earth set into it, as annotations/shots/01_From_Pole_to_Pole.txt, "
    "annotations/scenes/annotator_0/01_From_Pole_to_Pole.txt, videos/bbc_01.mp4 and so on"
)
EPISODE = r"(\d\d)_.*\.txt"


def read_shots(root: Path, split: str) -> list[Item]:
    check_split(split, UNSPLIT)
    episodes = _episodes(Download(root, EXPECTED)).values()
    return [shot_item(item.id, between(shots), item.video, item.aliases) for item, shots in episodes]


def read_scenes(root: Path, split: str) -> list[Item]:
    """The scenes are those of the annotator that the split names, or else of the first."""
    split, download = check_split(split, SCENE_SPLITS), Download(root, EXPECTED)
    episodes = _episodes(download)
    annotators = [split] if split in ANNOTATORS else ANNOTATORS
    if not (files := next(filter(None, (download.find(EPISODE, annotator) for annotator in annotators)), None)):
        raise download.lacks(f"no scenes by {annotators[0]}")
    items = []
    for number in select(download, split, files, episodes):
        item, shots = episodes[number]
        starts = [shot for row in read_rows(files[number], "the shots that start scenes") for shot in row]
        if outside := [shot for shot in starts if not 0 <= shot <= len(shots)]:
            raise DatasetError(
                f"{files[number]}: a scene starts at shot {outside[0]}, but there are {len(shots)} shots"
            )
        items.append(with_endings(item, np.isin(np.arange(1, len(shots)), starts), shots))
    return items


def _episodes(download: Download) -> dict[str, tuple[Item, np.ndarray]]:
    """By number. The Zenodo repack's files hold shots, whatever their names say."""
    original = download.find(EPISODE, "shots")
    if not (files := original or download.find(r"(\d\d)-scenes\.txt")):
        raise download.lacks("no shot lists")
    episodes = {}
    for number, path in sorted(files.items()):
        names = (path.stem, f"bbc_{number}", number)
        name = path.stem if original else f"bbc_{number}"
        episodes[number] = Item(name, "shot", [], video=download.video(*names), aliases=names), read_spans(path)
    return episodes


TASKS = {
    "shot": Task(read_shots, score_shots, UNSPLIT, ("all",), None, "all", EXPECTED),
    "scene": Task(read_scenes, score_scenes, SCENE_SPLITS, ("all",), None, "all", EXPECTED),
}
