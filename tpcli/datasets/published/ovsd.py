"""`ovsd`: IBM's Open Video Scene Detection set, 21 open films with their scenes in frames."""

from pathlib import Path

from tpcli.datasets.published.download import Download
from tpcli.datasets.published.item import Item, Task
from tpcli.datasets.published.scenes import framed_items, score_scenes
from tpcli.datasets.published.splits import UNSPLIT, check_split

EXPECTED = "download IBM's Open Video Scene Detection set into it, as <name>_scenes.txt with the film <name>.mp4"


def read(root: Path, split: str) -> list[Item]:
    check_split(split, UNSPLIT)
    download = Download(root, EXPECTED)
    files = download.find(r"(.+)_scenes\.txt")
    return framed_items(download, [(name, path, download.video(name)) for name, path in files.items()])


TASKS = {"scene": Task(read, score_scenes, UNSPLIT, ("all",), None, "all", EXPECTED)}
