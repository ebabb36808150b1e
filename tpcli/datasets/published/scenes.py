"""What the scene sets share. An item's truth has a 0 or 1 for each labelled shot, 1 where a scene ends with it."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np

from tpcli.core.errors import DatasetError
from tpcli.core.record_json import read_record
from tpcli.datasets.published.download import Download, plain_name, some_of
from tpcli.datasets.published.item import Item, Label, Predictions, Scores
from tpcli.datasets.published.predictions import HARD, Found, nearest_whole, pair_up
from tpcli.datasets.published.reading import SPAN, checked_spans, read_rows, read_spans
from tpcli.metrics.scenes import average_precision, exact_recall, full_cover_iou, mean_iou, recall_at_3s

TITLES = {
    "ap": "AP",
    "miou": "mIoU",
    "recall_at_3s": "Recall at 3 s",
    "recall": "Recall on the exact shot",
    "ap_per_film": "AP, mean over films",
    "miou_full_cover": "mIoU with the final scene",
}


def with_endings(item: Item, endings: np.ndarray, shots: np.ndarray | None) -> Item:
    """Label an item from its 0 or 1 for each shot. The film's own end is no boundary to train on."""
    inner = endings if shots is None else endings[: len(shots) - 1]
    labels = [Label(int(shot)) for shot in np.flatnonzero(inner)]
    return replace(item, labels=labels, truth=endings.astype(int), shots=shots)


def with_shots(item: Item, shots: np.ndarray) -> Item:
    """Move each change of scene to the nearest change of shot. `shots` is [shots, 2], first and last frames."""
    assert item.scenes is not None
    endings = np.zeros(len(shots) - 1, int)
    if len(endings):
        wanted, offered = ((spans[:-1, 1] + spans[1:, 0]) / 2 for spans in (item.scenes, shots))  # a gap's middle
        endings[abs(wanted[:, None] - offered).argmin(1)] = 1
    return with_endings(item, endings, shots)


def first_and_last(transitions: Sequence[tuple[int, int]], frames: range) -> np.ndarray:
    """[segments, 2], counted from the start of `frames`. A transition's own frames are in neither segment."""
    edges = np.clip(
        [frames.start, *(edge for span in transitions for edge in span), frames.stop], frames.start, frames.stop
    )
    return edges.reshape(-1, 2) - frames.start - [0, 1]


def without_saved_shots(item: Item) -> Item:
    """A record that lies beside a video serves `--predictions`. A model's score must not depend on it."""
    return replace(item, labels=[], truth=None, shots=None, shots_from_record=False) if item.shots_from_record else item


def framed_items(download: Download, films: Sequence[tuple[str, Path, Path | None]]) -> list[Item]:
    """Films, each a name, a file of scenes in frames and a video, mapped onto any shots that are saved for them."""
    patterns = (r"(.+)\.tpcli\.json", r"shots_(.+)\.txt", r"(.+)_shots\.txt")
    saved = {plain_name(name): path for pattern in patterns for name, path in download.find(pattern).items()}
    items = []
    for name, scenes, video in films:
        item = Item(name, "shot", [], video=video, scenes=_read_scenes(scenes))
        path = saved.get(plain_name(name)) or (saved.get(plain_name(video.name)) if video else None)
        shots = _saved_shots(path) if path else None
        if path and shots is not None:
            item = replace(with_shots(item, shots), shots_from_record=path.suffix.lower() != ".txt")
        items.append(item)
    if not items:
        raise download.lacks("no scene labels")
    return items


def _read_scenes(path: Path) -> np.ndarray:
    """One of OVSD's changes of scene is mistyped, so that it comes before the start of the scene that it ends."""
    scenes: list[list[int]] = []
    for first, last in read_rows(path, SPAN, (2,)):
        if scenes and scenes[-1][1] + 1 == first <= scenes[-1][0] <= last:
            logging.getLogger(__name__).warning(
                "%s: the change at frame %d is out of order and is left out", path, first
            )
            first = scenes.pop()[0]
        scenes.append([first, last])
    return checked_spans(path, scenes)


def _saved_shots(path: Path) -> np.ndarray | None:
    if path.suffix.lower() == ".txt":
        return read_spans(path)
    if "shot" not in (record := read_record(path)).levels:
        return None
    return np.array([(shot.start_frame, shot.end_frame - 1) for shot in record.segments("shot")])


def score_scenes(items: Sequence[Item], predictions: Predictions) -> Scores:
    log = logging.getLogger(__name__)
    if unmapped := [item.id for item in items if item.truth is None]:
        raise DatasetError(
            f"predictions count shots, but {len(unmapped)} films have none ({some_of(unmapped)}); put in the root "
            "<name>_shots.txt with each shot's first and last frame, or the <name>.tpcli.json that tpcli segment saves"
        )
    films = [(item, _shot_scores(item, found)) for item, found in pair_up(items, predictions)]
    pooled = np.concatenate([scores for _, scores in films]), np.concatenate([item.truth for item in items])
    figures = {
        "ap": average_precision(*pooled),
        "recall": fmean(exact_recall(item.truth, scores > HARD) for item, scores in films),
        "ap_per_film": fmean(average_precision(scores, item.truth) for item, scores in films),
    }
    timed = {item.id: (item.shots, item.truth, scores > HARD) for item, scores in films if item.shots is not None}
    if untimed := {item.id for item in items} - timed.keys():
        log.warning("mIoU and recall at 3 s need shot lists, which %d films lack: %s", len(untimed), some_of(untimed))
    else:
        overlaps = {name: mean_iou(*film) for name, film in timed.items()}
        if undefined := [name for name, overlap in overlaps.items() if overlap is None]:
            log.warning("mIoU leaves out %d films that have no true boundary: %s", len(undefined), some_of(undefined))
        figures["miou"] = fmean([overlap for overlap in overlaps.values() if overlap is not None] or [0])
        figures["recall_at_3s"] = fmean(recall_at_3s(*film) for film in timed.values())
        figures["miou_full_cover"] = fmean(full_cover_iou(*film) for film in timed.values())
    rule = f"AP over every labelled shot; mIoU and recall from scores above {HARD}"
    return Scores({key: figures[key] for key in TITLES if key in figures}, rule, TITLES)


def _shot_scores(item: Item, found: Found) -> np.ndarray:
    """A score for each labelled shot. The film's last shots may be listed, though they have no label."""
    count = len(item.truth) + 1 if item.shots is None else len(item.shots)
    scores = np.zeros(count)
    for position, score in found:
        if not 0 <= (shot := nearest_whole(position)) < count:
            raise DatasetError(f"{item.id}: a prediction is at shot {shot}, but the shots count from 0 to {count - 1}")
        scores[shot] = max(scores[shot], score)
    return scores[: len(item.truth)]
