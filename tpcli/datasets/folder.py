"""`folder`: a user's videos, each with a corrected CSV, EDL or record beside it, or with one events.json for all."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tpcli.core.errors import DatasetError
from tpcli.core.record import Boundary, Record, Segment
from tpcli.datasets.label_files import Author, find_labels, true_boundaries
from tpcli.datasets.published.download import some_of
from tpcli.datasets.published.events import Ratings, f1_scores
from tpcli.datasets.published.item import Item, Label, Predictions, Scores, Task
from tpcli.datasets.published.predictions import HARD, hard, pair_up
from tpcli.datasets.published.reading import expecting, finite, read_bytes
from tpcli.datasets.published.scenes import first_and_last, score_scenes, with_shots
from tpcli.datasets.published.shots import Transitions, score_shots
from tpcli.datasets.published.splits import check_split
from tpcli.datasets.source import Source
from tpcli.metrics.events import timed_clip
from tpcli.video.file import VideoFile
from tpcli.video.folders import find_videos

EVENTS = "events.json"
SHAPE = 'JSON like {"clip.mp4": {"boundaries": [seconds, ...]}}'
EXPECTED = f"it needs videos, each with a CSV, an EDL or a record of its name beside it, or {EVENTS} with {SHAPE}"
UNCORRECTED = (
    "are a model's own output, which no person has corrected, so they can neither test nor teach a model; "
    "edit the CSV, or check them in the review page and save its record beside the video"
)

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
    items, unlabelled, uncorrected = list[Item](), list[str](), list[str]()
    for video in find_videos(root):
        name = video.relative_to(root).as_posix()
        if video.name in listed:
            items.append(_listed_item(name, video, listed[video.name]))
            continue
        author, record = find_labels(video, level)
        if record:
            items += _items(name, video, record, level)
        else:
            (uncorrected if author == Author.MODEL else unlabelled).append(name)
    if uncorrected and not items:
        raise DatasetError(f"{root}: the {level}s of {some_of(uncorrected)} {UNCORRECTED}")
    if uncorrected:
        log.warning(
            "%d videos are left out: the %ss of %s %s", len(uncorrected), level, some_of(uncorrected), UNCORRECTED
        )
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


def _items(name: str, video: Path, record: Record, level: str) -> Iterator[Item]:
    """What a list leaves out was not checked, so each run of kept shots or events is an item of its own."""
    boundaries = true_boundaries(record.levels[level])
    for whole in _runs(record, level):
        inside = [b for b in boundaries if whole.start_frame < b.frame < whole.end_frame]
        if level == "scene":
            item = _scenes(inside, whole, _corrected_shots(video, whole))
        else:
            item = _shots(inside, whole) if level == "shot" else _events(inside, whole, float(record.video.rate))
        is_part = whole.end_frame - whole.start_frame < record.video.frames
        part = (whole.start, whole.end) if is_part else None
        yield replace(item, id=f"{name}@{whole.start_frame}" if is_part else name, video=video, part=part)


def _runs(record: Record, level: str) -> list[Segment]:
    """The runs of segments that are kept. Scenes need their context, so theirs goes from the first to the last."""
    runs: list[Segment] = []
    for segment, _ in record.openings(level):
        if runs and (level == "scene" or runs[-1].end_frame == segment.start_frame):
            runs[-1] = replace(runs[-1], end_frame=segment.end_frame, end=segment.end)
        else:
            runs.append(segment)
    return runs


def _corrected_shots(video: Path, whole: Segment) -> list[Boundary] | None:
    """A person's shot boundaries inside these scenes, if they were checked from end to end."""
    _, record = find_labels(video, "shot", bare_lists=False)
    if record is None:
        return None
    runs = _runs(record, "shot")
    if not runs or runs[0].start_frame > whole.start_frame or runs[-1].end_frame < whole.end_frame:
        log.warning("%s: its corrected shots cover less than its scenes, so shots are detected instead", video)
        return None
    return [b for b in true_boundaries(record.levels["shot"]) if whole.start_frame < b.frame < whole.end_frame]


def _scenes(boundaries: list[Boundary], whole: Segment, shots: list[Boundary] | None) -> Item:
    frames = range(whole.start_frame, whole.end_frame)
    item = Item("", "shot", [], scenes=first_and_last([(b.frame, b.frame) for b in boundaries], frames))
    return item if shots is None else with_shots(item, first_and_last([b.span for b in shots], frames))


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
