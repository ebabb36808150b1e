"""`rai`: ten Italian broadcasts. Their shots and their scenes are separate downloads."""

from pathlib import Path

from tpcli.datasets.published.download import Download
from tpcli.datasets.published.item import Item, Task
from tpcli.datasets.published.reading import read_spans
from tpcli.datasets.published.scenes import framed_items, score_scenes
from tpcli.datasets.published.shots import between, score_shots, shot_item
from tpcli.datasets.published.splits import UNSPLIT, check_split

EXPECTED_SHOTS = "download AImageLab's RAI shot detection set into it, as <id>.mp4 with <id>_gt.txt or gt_<id>.txt"
EXPECTED_SCENES = "download AImageLab's RAI scene detection set into it, as scenes_1.txt to scenes_10.txt and videos/"
VIDEOS = 10


def read_shots(root: Path, split: str) -> list[Item]:
    check_split(split, UNSPLIT)
    download = Download(root, EXPECTED_SHOTS)
    if not (files := download.find(r"([^_]+)(?:_.*)?_gt\.txt") or download.find(r"gt_(.+)\.txt")):
        raise download.lacks("no shot labels (scenes_<n>.txt goes with --level scene)")
    videos = {name.split("_")[0].split(".")[0]: path for name, path in download.videos.items()}
    return [shot_item(name, between(read_spans(path)), videos.get(name.lower())) for name, path in files.items()]


def read_scenes(root: Path, split: str) -> list[Item]:
    check_split(split, UNSPLIT)
    download = Download(root, EXPECTED_SCENES)
    files = {int(number): path for number, path in download.find(r"scenes_(\d+)\.txt").items()}
    videos = {int(name): path for name, path in download.videos.items() if name.isdecimal() and int(name) <= VIDEOS}
    if not videos and len(download.videos) == VIDEOS:  # only a whole set says which video is the n-th
        videos = {number: download.videos[name] for number, name in enumerate(sorted(download.videos), 1)}
    return framed_items(download, [(str(number), files[number], videos.get(number)) for number in sorted(files)])


TASKS = {
    "shot": Task(read_shots, score_shots, UNSPLIT, ("all",), None, "all", EXPECTED_SHOTS),
    "scene": Task(read_scenes, score_scenes, UNSPLIT, ("all",), None, "all", EXPECTED_SCENES),
}
