"""`ovsd`: IBM's Open Video Scene Detection set, 21 open films with their scenes in frames."""

from pathlib import Path

from tpcli.annotations.download import Download
from tpcli.annotations.item import Item, Task
from tpcli.annotations.scenes import framed_items, score_scenes
from tpcli.annotations.splits import UNSPLIT, check_split

EXPECTED = "download IBM's Open Video Scene Detection set into it, as <name>_scenes.txt with the film <name>.mp4"


def read(root: Path, split: str) -> list[Item]:
    check_split(split, UNSPLIT)
    download = Download(root, EXPECTED)
    files = download.find(r"(.+)_scenes\.txt")
    return framed_items(download, [(name, path, download.video(name)) for name, path in files.items()])


TASKS = {"scene": Task(read, score_scenes, UNSPLIT, ("all",), None, "all", EXPECTED)}
