"""`clipshots`: cuts and gradual transitions in short web videos."""

import sys
from pathlib import Path

from tpcli.datasets.published.download import Download
from tpcli.datasets.published.item import Item, Task
from tpcli.datasets.published.reading import expecting, read_json
from tpcli.datasets.published.shots import Transitions, score_shots, shot_item
from tpcli.datasets.published.splits import gather

SPLITS = ("train", "test", "only_gradual", "all")
EXPECTED = (
    "download ClipShots (github.com/Tangshitao/ClipShots) into it, as annotations/<split>.json and "
    "videos/<split>/<name>.mp4"
)


def read(root: Path, split: str) -> list[Item]:
    download = Download(root, EXPECTED)
    return gather(download, split, SPLITS, lambda part: _read_part(download, part))


def _read_part(download: Download, part: str) -> list[Item]:
    if not (path := download.first(rf"{part}\.json")):
        return []
    items = []
    with expecting(path, "transitions for each video"):
        for name, video in read_json(path).items():
            pairs = [(int(a), int(b)) for a, b in video["transitions"]]
            truth = Transitions(pairs, int(video.get("frame_num", sys.maxsize)))
            items.append(shot_item(name.removesuffix(".mp4"), truth, download.video(name)))
    return items


# only_gradual is not trained on: its cuts are not all marked.
TASKS = {"shot": Task(read, score_shots, SPLITS, ("train",), None, "test", EXPECTED)}
