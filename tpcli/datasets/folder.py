"""`folder`: a user's videos, each with a corrected CSV, EDL or record beside it, or with one events.json for all."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from tpcli import cutlists
from tpcli.core.errors import DatasetError
from tpcli.core.record import SUFFIX, Boundary, Record, Segment
from tpcli.core.record_json import read_record
from tpcli.datasets.published.download import some_of
from tpcli.datasets.published.events import Ratings, f1_scores
from tpcli.datasets.published.item import Item, Label, Predictions, Scores, Task
from tpcli.datasets.published.predictions import HARD, hard, pair_up
from tpcli.datasets.published.reading import expecting, finite, read_bytes
from tpcli.datasets.published.scenes import score_scenes
from tpcli.datasets.published.shots import Transitions, score_shots
from tpcli.datasets.published.splits import check_split
from tpcli.datasets.source import Source
from tpcli.metrics.events import timed_clip
from tpcli.video.file import VideoFile
from tpcli.video.probe import find_videos, fingerprint

EVENTS = "events.json"
SHAPE = 'JSON like {"clip.mp4": {"boundaries": [seconds, ...]}}'
EXPECTED = f"it needs videos, each with a CSV, an EDL or a record of its name beside it, or {EVENTS} with {SHAPE}"

log = logging.getLogger(__name__)


def folder_task(source: Source, level: str) -> Task:
    score = {"shot": score_shots, "event": _score_events, "scene": score_scenes}[level]
    return Task(partial(_read, source, level), score, ("all",), ("all",), None, "all", EXPECTED)


def event_files(source: Source) -> list[Path]:
    return [*(root / EVENTS for root in source.roots if (root / EVENTS).is_file()), *source.labels]


def read_event_times(path: Path) -> dict[str, list[float]]:
    """A boundary is its time in seconds, or a list that starts with it."""
    with expecting(path, SHAPE):
        return {
            name: [finite(entry[0] if isinstance(entry, list) else entry) for entry in clip["boundaries"]]
            for name, clip in json.loads(read_bytes(path)).items()
        }


def _read(source: Source, level: str, root: Path, split: str) -> list[Item]:
    """A video with no labels is left out, not taken for one with no boundary."""
    check_split(split, ("all",))
    files = event_files(source) if level == "event" else []
    listed = {name: times for file in files for name, times in read_event_times(file).items()}
    items, unlabelled = [], []
    for video in find_videos(root):
        name = video.relative_to(root).as_posix()
        if video.name in listed:
            items.append(_listed_item(name, video, listed[video.name]))
        elif record := _labels_beside(video, level):
            items += _items(name, video, record, level)
        else:
            unlabelled.append(name)
    if not items:
        raise DatasetError(f"{root}: no video in it has {level} labels; {EXPECTED}")
    if unlabelled:
        log.warning("%d videos have no %s labels and are left out: %s", len(unlabelled), level, some_of(unlabelled))
    return items


def _listed_item(name: str, video: Path, times: list[float]) -> Item:
    file = VideoFile(video)
    timeline = file.timeline
    truth = Ratings([sorted(times)], timeline.time(len(timeline)), float(file.header.rate))
    return Item(name, "second", [Label(time) for time in sorted(times)], truth, video)


def _labels_beside(video: Path, level: str) -> Record | None:
    """`segment` writes several files at once, so the one that was corrected is the newest."""
    endings = [
        SUFFIX,
        *(f"{part}{suffix}" for part in ("", f".{level}", f".{level}.psd") for suffix in cutlists.SUFFIXES),
    ]
    names = {f"{stem}{ending}".casefold() for stem in (video.stem, video.name) for ending in endings}
    files = [path for path in video.parent.iterdir() if path.name.casefold() in names]
    for path in sorted(files, key=lambda path: (path.stat().st_mtime_ns, path.name), reverse=True):
        record = read_record(path) if path.suffix.lower() == ".json" else cutlists.read_cut_list(path, video)
        if record.video.fingerprint != fingerprint(video):
            raise DatasetError(f"{path}: it was made from another video than {video.name}")
        if path.suffix.lower() != ".json" and path.stem.casefold() in (video.stem.casefold(), video.name.casefold()):
            record = _as_level(record, level)
        if level in record.levels:
            if len(files) > 1:
                log.info("%s: taking its labels from %s, the newest", video.name, path.name)
            return record
    return None


def _as_level(record: Record, level: str) -> Record:
    """A list that names no level is read as shots. Here it is of the level asked for."""
    return replace(record, levels={level: record.levels["shot"]}) if list(record.levels) == ["shot"] else record


def _items(name: str, video: Path, record: Record, level: str) -> Iterator[Item]:
    """What a list leaves out was not checked, so each run of kept shots or events is an item of its own."""
    if level == "scene":
        scenes = np.array([(scene.start_frame, scene.end_frame - 1) for scene in record.segments(level)])
        yield Item(name, "shot", [], video=video, scenes=scenes)
        return
    dropped = set(record.levels[level].dropped)
    for left_out, run in groupby(record.segments(level), lambda segment: segment.start_frame in dropped):
        if not left_out:
            first, *rest = run
            last = rest[-1] if rest else first
            whole = Segment(first.start_frame, last.end_frame, first.start, last.end)
            inside = [b for b in record.levels[level].boundaries if whole.start_frame < b.frame < whole.end_frame]
            item = _shots(inside, whole) if level == "shot" else _events(inside, whole, float(record.video.rate))
            part = (whole.start, whole.end) if dropped else None
            yield replace(item, id=f"{name}@{whole.start_frame}" if dropped else name, video=video, part=part)


def _shots(boundaries: list[Boundary], whole: Segment) -> Item:
    spans = [(b.span[0] - whole.start_frame, b.span[1] - whole.start_frame, b.kind) for b in boundaries]
    truth = Transitions([(start - 1, end) for start, end, _ in spans], whole.end_frame - whole.start_frame)
    return Item("", "frame", [Label((start + end) / 2, end - start, kind) for start, end, kind in spans], truth)


def _events(boundaries: list[Boundary], whole: Segment, rate: float) -> Item:
    times = [boundary.time - whole.start for boundary in boundaries]
    return Item("", "second", [Label(time) for time in times], Ratings([times], whole.end - whole.start, rate))


def _score_events(items: Sequence[Item], predictions: Predictions) -> Scores:
    pairs = pair_up(items, predictions)
    clips = [timed_clip(item.truth.raters, hard(found), item.truth.duration, 1) for item, found in pairs]
    return f1_scores(clips, f"within a share of each video's length; scores above {HARD}")
