"""`tapos`: the steps of Olympic actions. An item is one action, a part of a longer video."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from tpcli.datasets.published.download import Download, some_of
from tpcli.datasets.published.events import Ratings, f1_scores, paper_row
from tpcli.datasets.published.item import Item, Label, Predictions, Scores, Task
from tpcli.datasets.published.pickles import load_plain
from tpcli.datasets.published.predictions import HARD, hard, pair_up
from tpcli.datasets.published.reading import expecting, finite, positive, read_json
from tpcli.datasets.published.splits import gather
from tpcli.metrics.events import framed_clip, timed_clip

SPLITS = ("train", "val", "all")
EXPECTED = (
    "download tapos_annotation.json (sdolivia.github.io/TAPOS) or EfficientGEBD's tapos_gt_train.pkl and "
    "tapos_gt_val.pkl into it, with the videos as <YouTube id>.mp4"
)
NAME = re.compile(r"(.+)_s\d+_(\d+)_(\d+)_(\d+)_(\d+)")  # video, shot, and two times with _ for the decimal point


def read(root: Path, split: str) -> list[Item]:
    download = Download(root, EXPECTED)
    if original := download.first(r"tapos_annotation\.json"):
        return gather(download, split, SPLITS, lambda part: _read_original(download, original, part))
    items = gather(download, split, SPLITS, lambda part: _read_converted(download, part))
    if unsure := [item.id for item in items if item.video and item.part]:
        message = (
            "%d actions are timed from the start of their video, which is wrong unless their shot starts there; "
            "add tapos_annotation.json, which says where shots start, or a clip named after each action: %s"
        )
        logging.getLogger(__name__).warning(message, len(unsure), some_of(unsure))
    return items


def _read_original(download: Download, path: Path, part: str) -> list[Item]:
    items = []
    with expecting(path, "TAPOS's actions by video id"):
        for video, actions in read_json(path).items():
            for key, action in actions.items():
                if action["subset"] == part and len(action["substages"]) > 2:
                    name = f"{video}_{key}"
                    if not (times := _times(name)):
                        raise ValueError(f"{key!r} is not a key like s00004_0_100_7_931")
                    first, *inner, last = map(finite, action["substages"])
                    rate = positive(action["total_frames"]) / positive(times[1] - times[0])
                    truth = Ratings([[(frame - first) / rate for frame in inner]], (last - first) / rate, rate)
                    items.append(_item(download, name, truth, finite(action["shot_timestamps"][0])))
    return items


def _read_converted(download: Download, part: str) -> list[Item]:
    """EfficientGEBD's copy, in Kinetics-GEBD's layout, or that of the GEBD baseline, which has its own keys."""
    if not (path := download.first(rf"tapos_gt_{part}\.pkl", rf"tapos_{part}_anno\.pkl", rf"tapos_gt_{part}.*\.json")):
        return []
    items = []
    with expecting(path, "TAPOS's actions by name"):
        for name, action in (read_json if path.suffix.lower() == ".json" else load_plain)(path).items():
            if "myfps" in action:
                rate, duration = positive(action["myfps"]), action["my_duration"]
                frames = [finite(frame) for frame in action["my_substages_frameidx"]]
                times = [frame / rate for frame in frames if 0 < frame < action["my_num_frames"]]
            else:
                rate, duration = positive(action["fps"]), action["video_duration"]
                times = [finite(time) for time in action["substages_timestamps"][0]]
            if times:
                items.append(_item(download, str(name), Ratings([times], positive(duration), rate), 0))
    return items


def _times(name: str) -> tuple[float, float] | None:
    """The seconds at which an action starts and ends, counted from the start of its shot."""
    match = NAME.fullmatch(name)
    return (float(f"{match[2]}.{match[3]}"), float(f"{match[4]}.{match[5]}")) if match else None


def _item(download: Download, name: str, truth: Ratings, shot_start: float) -> Item:
    labels = [Label(time) for time in truth.raters[0]]
    if (clip := download.video(name)) or not (times := _times(name)):
        return Item(name, "second", labels, truth, clip)
    video = download.video(name.rsplit("_", 5)[0])
    return Item(name, "second", labels, truth, video, (shot_start + times[0], shot_start + times[1]))


def score(items: Sequence[Item], predictions: Predictions) -> Scores:
    framed, timed = [], []
    for item, found in pair_up(items, predictions):
        raters, duration, rate, _ = item.truth
        framed.append(framed_clip(_frames([0, *raters[0], duration], rate), _frames(hard(found), rate)))
        timed.append(timed_clip(raters, hard(found), duration))
    scores = f1_scores(framed, f"within a share of each action's frames; scores above {HARD}")
    figures = scores.figures | {"avg_f1_in_seconds": f1_scores(timed, "").figures["avg_f1"]}
    return Scores(figures, scores.rule, scores.titles | {"avg_f1_in_seconds": "Average F1, by Kinetics-GEBD's rule"})


def _frames(times: Sequence[float], rate: float) -> list[float]:
    """Rounded a little, so that a time made from a frame number gives that number back."""
    return [round(time * rate, 6) for time in times]


PAPER = paper_row(55.2, 66.3, 71.3, 73.8, 75.7, 76.5, 77.4, 77.9, 78.4, 78.8, 73.2)
TASKS = {"event": Task(read, score, SPLITS, ("train",), "val", "val", EXPECTED, PAPER)}
