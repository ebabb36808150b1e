"""Predictions from what `split` reads: a record or a cut list, such as another detector's CSV, or a folder of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath

import numpy as np

from tpcli.core.errors import DatasetError
from tpcli.core.record import SUFFIX, Record
from tpcli.core.record_json import read_record
from tpcli.cutlists import reading as cutlists
from tpcli.datasets.label_files import true_boundaries
from tpcli.datasets.published.item import Item, Predictions
from tpcli.datasets.published.predictions import HARD


def is_listed(path: Path) -> bool:
    return path.is_dir() or path.name.endswith(SUFFIX) or path.suffix.lower() in cutlists.SUFFIXES


def read_listed(path: Path, items: Sequence[Item], level: str) -> Predictions:
    by_video = defaultdict[Path, list[Item]](list)
    for item in items:
        if item.video:
            by_video[item.video].append(item)
    if not by_video:
        raise DatasetError(f"{path}: a list is read against its video, and none of this split's videos is there")
    lists = defaultdict[Path, list[Path]](list)
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file == path or (file.is_file() and is_listed(file) and file.suffix.lower() != ".txt"):  # as a README is
            for video in _videos_of(file, list(by_video), alone=file == path):
                lists[video].append(file)
    if not lists:
        raise DatasetError(
            f"{path}: no list is of a video of this split; name each as its video, such as {min(by_video).stem}.csv"
        )
    predictions: dict[str, list[tuple[float, float]]] = {}
    for video, files in lists.items():
        record = _read(files, video, level)
        predictions |= {item.id: list(_positions(record, level, item)) for item in by_video[video]}
    return predictions


def _videos_of(file: Path, videos: list[Path], alone: bool) -> list[Path]:
    """Those that a list names or else, by the longest match, the one that it is named after, as in `a-Scenes.csv`."""
    is_record = file.name.endswith(SUFFIX)
    names = [read_record(file).video.path.name] if is_record else cutlists.listed_videos(file)
    if wanted := {PureWindowsPath(name).name.casefold() for name in names}:
        return [video for video in videos if video.name.casefold() in wanted]
    name = file.name.casefold()
    fitting = [v for v in videos if name.startswith(tuple(v.stem.casefold() + mark for mark in ".-_ "))]
    if not fitting:
        return videos if alone and len(videos) == 1 else []
    best = [video for video in fitting if len(video.stem) == max(len(other.stem) for other in fitting)]
    if len(best) > 1:
        raise DatasetError(f"{file}: it may be of {best[0]} or of {best[1]}; name the video in a column 'video'")
    return best


def _read(files: list[Path], video: Path, level: str) -> Record:
    """Several files may describe a video, as a record and its exports do, if they agree."""
    records = {f: read_record(f) if f.name.endswith(SUFFIX) else cutlists.read_cut_list(f, video) for f in files}
    own = {file: record for file, record in records.items() if level in record.levels}
    if (
        not own
        and len(files) == 1
        and list(records[files[0]].levels) == ["shot"]
        and not files[0].name.endswith(SUFFIX)
    ):
        (record,) = records.values()  # a list that names no level is read as shots
        return Record(record.video, {level: record.levels["shot"]}, level)
    if not own:
        raise DatasetError(f"{files[0]}: it has no {level}s")
    (first, record), *others = sorted(own.items(), key=lambda pair: not pair[0].name.endswith(SUFFIX))
    for file, other in others:
        if [b.frame for b in other.levels[level].boundaries] != [b.frame for b in record.levels[level].boundaries]:
            raise DatasetError(
                f"{first} and {file}: both list the {level}s of {video.name}, and they differ; move one away"
            )
    return record


def _positions(record: Record, level: str, item: Item) -> Iterator[tuple[float, float]]:
    """Every boundary of a list counts as made, so its score only ranks it among the others."""
    start, end = item.part or (0, record.video.duration)
    first_frame = round(start * record.video.rate)
    for boundary in true_boundaries(record.levels[level]):
        if not start < boundary.time < end:
            continue
        score = float(np.interp(boundary.score, [0, 1], [HARD + 1e-6, 1]))
        if item.unit == "second":
            yield boundary.time - start, score
        elif item.unit == "frame":
            yield from ((frame - first_frame, score) for frame in range(boundary.span[0], boundary.span[1] + 1))
        elif item.shots is not None and len(item.shots) > 1:
            yield int(np.abs(item.shots[1:, 0] - (boundary.frame - first_frame)).argmin()), score
        elif item.truth is not None:
            raise DatasetError(f"{item.id}: its labels count shots and give no frames, so a list cannot be scored")
