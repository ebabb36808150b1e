"""`kinetics-gebd`: event boundaries that several raters marked in ten-second Kinetics clips."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from tpcli.datasets.published.download import Download, some_of
from tpcli.datasets.published.events import Ratings, f1_scores, paper_row
from tpcli.datasets.published.item import Item, Label, Predictions, Scores, Task
from tpcli.datasets.published.pickles import load_plain
from tpcli.datasets.published.predictions import HARD, hard, pair_up
from tpcli.datasets.published.reading import expecting, finite, positive
from tpcli.datasets.published.splits import gather
from tpcli.metrics.events import LEAST_AGREEMENT, timed_clip

SPLITS = ("train", "val", "all")
EXPECTED = (
    "download k400_train_raw_annotation.pkl and k400_val_raw_annotation.pkl (github.com/StanLei52/GEBD) into it, "
    "with the Kinetics-400 clips as <class>/<id>_<start>_<end>.mp4"
)
FIELDS = {"fps", "num_frames", "video_duration", "f1_consis", "f1_consis_avg", "substages_timestamps"}
FEWEST_RATERS = 3
FEATURE_STRIDE = 3  # frames to a row of the authors' features
MARGIN = 0.3  # seconds


def read(root: Path, split: str) -> list[Item]:
    download = Download(root, EXPECTED)
    features = download.find(r"([\w-]+)(?:\.pt|\.pth|\.npy)?")
    by_id = {path.stem.rsplit("_", 2)[0]: path for path in download.videos.values()}

    def with_media(item: Item) -> Item:
        ready = features.get(item.id)
        video = download.video(*item.aliases, item.id) or by_id.get(item.id)
        return replace(
            item, video=video, features=ready, feature_rate=item.truth.rate / FEATURE_STRIDE if ready else None
        )

    return [with_media(item) for item in gather(download, split, SPLITS, lambda part: _read_part(download, part))]


def _read_part(download: Download, part: str) -> list[Item]:
    derived = download.first(rf"k400_mr345_{part}_min_change_duration0\.3\.pkl")
    if not (path := derived or download.first(rf"k400_{part}_raw_annotation\.pkl")):
        return []
    with expecting(path, "Kinetics-GEBD's labels by clip id"):
        clips = load_plain(path)
        if not derived:
            usable = {name: _derive(clip) for name, clip in clips.items() if _is_complete(clip)}
            if others := clips.keys() - usable.keys():
                message = "%d clips in %s have under %d raters or lack a field, and are left out: %s"
                logging.getLogger(__name__).warning(message, len(others), path.name, FEWEST_RATERS, some_of(others))
            clips = usable
        return [_item(str(name), clip) for name, clip in clips.items()]


def _is_complete(clip: Mapping[str, Any]) -> bool:
    return all(clip.get(field) is not None for field in FIELDS) and len(clip["substages_timestamps"]) >= FEWEST_RATERS


def _derive(clip: Mapping[str, Any]) -> dict[str, Any]:
    raters = [derive_boundaries(marks, clip["video_duration"]) for marks in clip["substages_timestamps"]]
    return {**clip, "substages_timestamps": raters}


def _item(name: str, clip: Mapping[str, Any]) -> Item:
    raters = [[finite(time) for time in rater] for rater in clip["substages_timestamps"]]
    agreements = list(clip.get("f1_consis", [1]))
    best = raters[agreements.index(max(agreements))]
    truth = Ratings(raters, positive(clip["video_duration"]), positive(clip["fps"]), float(clip["f1_consis_avg"]))
    video = PurePosixPath(clip.get("path_video") or name)
    return Item(name, "second", [Label(time) for time in best], truth, aliases=(video.name, str(video)))


def score(items: Sequence[Item], predictions: Predictions) -> Scores:
    clips = [
        timed_clip(item.truth.raters, hard(found), item.truth.duration, item.truth.agreement)
        for item, found in pair_up(items, predictions)
    ]
    return f1_scores(
        clips,
        f"within a share of each clip's length, against its best-matching rater; scores above {HARD}; "
        f"clips with agreement under {LEAST_AGREEMENT} are skipped",
    )


PAPER = paper_row(74.8, 82.8, 85.2, 86.6, 87.4, 87.9, 88.3, 88.7, 89.0, 89.2, 86.0)
TASKS = {"event": Task(read, score, SPLITS, ("train",), "val", "val", EXPECTED, PAPER)}


def derive_boundaries(marks: Iterable[Mapping[str, Any]], duration: float) -> list[float]:
    events, changes, ranges = [], [], list[tuple[float, float]]()
    for mark in marks:
        start, end, kind = finite(mark["start_time"]), finite(mark["end_time"]), mark["label"].split(" ")[0]
        if not MARGIN <= (middle := (start + end) / 2) <= duration - MARGIN:
            continue
        if kind == "EventChange":
            events.append(middle)
        elif kind != "ShotChangeGradualRange:":
            changes.append(middle)
        elif ranges and ranges[-1][1] >= start:
            ranges[-1] = (ranges[-1][0], max(ranges[-1][1], end))
        else:
            ranges.append((start, end))
    events, changes = _spaced(_outside(events, ranges)), _spaced(_outside(changes, ranges))
    # The last immediate change is never compared.
    events = [event for event in events if all(abs(event - change) > 2 * MARGIN for change in changes[:-1])]
    return sorted([*events, *changes, *((start + end) / 2 for start, end in ranges)])


def _outside(times: list[float], ranges: list[tuple[float, float]]) -> list[float]:
    """Drop the marks in or beside a gradual change, except that the one after a dropped mark is not checked."""
    kept, dropped = [], False
    for time in times:
        dropped = not dropped and any(start - MARGIN <= time <= end + MARGIN for start, end in ranges)
        if not dropped:
            kept.append(time)
    return kept


def _spaced(times: list[float]) -> list[float]:
    kept: list[float] = []
    for time in sorted(times):
        if not kept or time - kept[-1] > 2 * MARGIN:
            kept.append(time)
    return kept
