"""`autoshot`: the SHOT set of short phone videos. Its 200 test videos have tidy labels; the others do not."""

import logging
import re
from pathlib import Path

import numpy as np

from tpcli.datasets.published.download import Download, some_of
from tpcli.datasets.published.item import Item, Task
from tpcli.datasets.published.pickles import load_plain
from tpcli.datasets.published.reading import expecting, read_json, read_lines, read_spans
from tpcli.datasets.published.shots import Transitions, between, score_shots, shot_item
from tpcli.datasets.published.splits import gather
from tpcli.metrics.shots import Transition

SPLITS = ("train", "test", "all")
EXPECTED = (
    "download gt_scenes_dict_baseline_v2.pickle and kuaishou_v2.txt (github.com/wentaozhu/AutoShot) into it, "
    "with the videos as <id>.mp4"
)
HEADER = re.compile(r"([\w-]+)\.mp4\D*(\d{0,9})", re.IGNORECASE)


def read(root: Path, split: str) -> list[Item]:
    download = Download(root, EXPECTED)
    test = _read_test(download)

    def read_part(part: str) -> list[Item]:
        videos = test if part == "test" else {name: t for name, t in _read_list(download).items() if name not in test}
        return [shot_item(name, truth, download.video(name)) for name, truth in videos.items()]

    return gather(download, split, SPLITS, read_part)


def _read_test(download: Download) -> dict[str, Transitions]:
    if path := download.first(r"gt_scenes_dict.*\.(?:pickle|pkl)", r"gt_scenes_dict.*\.json"):
        with expecting(path, "each video's shots, as first and last frames"):
            stored = (read_json if path.suffix.lower() == ".json" else load_plain)(path)
            videos = {str(name): between(np.array(shots, int)) for name, shots in stored.items()}
    else:  # PySceneDetect's repack
        videos = {name: between(read_spans(path)) for name, path in download.find(r"(.+)\.txt", "annotations").items()}
    # Some videos run one frame past their last shot, and the published figure counts a cut there as a false one.
    return {name: truth._replace(frames=truth.frames + 1) for name, truth in videos.items()}


def _read_list(download: Download) -> dict[str, Transitions]:
    """A line that names a video, then its transitions, typed in many ways. A video's last listing counts."""
    if not (path := download.first(r"kuaishou_v2\.txt")):
        return {}
    videos: dict[str, tuple[list[Transition], int]] = {}
    pairs: list[Transition] = []
    unclear = []
    for line in read_lines(path):
        numbers = [int(number) for number in re.findall(r"\d{1,9}", line)]
        if header := HEADER.search(line):
            pairs = []
            videos[header[1]] = pairs, int(header[2] or 0)
        elif len(numbers) == 2:
            pairs.append((numbers[0], numbers[1]))
        elif numbers and videos:
            unclear.append(repr(line.strip()[:20]))
    if unclear:
        message = "%d lines of %s are not two frames and are left out: %s"
        logging.getLogger(__name__).warning(message, len(unclear), path.name, some_of(unclear))
    return {
        name: Transitions(sorted(pairs), max([frames, *(b + 1 for _, b in pairs)]))
        for name, (pairs, frames) in videos.items()
    }


TASKS = {"shot": Task(read, score_shots, SPLITS, ("train",), None, "test", EXPECTED)}
