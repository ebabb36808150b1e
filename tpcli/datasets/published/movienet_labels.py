"""The four forms in which MovieNet's scene labels are published. Each gives a film's 0 or 1 for every shot."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tpcli.core.errors import DatasetError
from tpcli.datasets.published.download import Download
from tpcli.datasets.published.pickles import load_plain
from tpcli.datasets.published.reading import expecting, read_json, read_lines, read_rows

MOST_SHOTS = 100_000


class Labels(NamedTuple):
    endings: np.ndarray
    shots: np.ndarray | None = None  # where the same file has them
    features: Path | None = None


def find_labels(download: Download) -> dict[str, Callable[[], Labels]]:
    """For each labelled film, a function that reads it. The first form that is present is the one used."""
    if files := download.find(r"(.+)\.txt", r"label318|labels?"):
        return {film: partial(_read_scene318, path) for film, path in files.items()}
    if repack := _read_repack(download):
        return {film: partial(Labels, endings) for film, (_, endings) in repack.items()}
    if full := {film: _read_full(path) for film, path in download.find(r"(tt\d+)\.json", "annotations?").items()}:
        return {film: partial(Labels, endings) for film, endings in full.items() if endings is not None}
    # MovieNet's cast and action features have the same names.
    files = download.find(r"(tt\d+)\.pkl", r"(?!.*_feat$).*")
    return {film: partial(_read_release, path) for film, path in files.items()}


def repack_split(download: Download, split: str) -> list[str] | None:
    """The films in one of BaSSL's files, or None if the download is not that repack."""
    repack = _read_repack(download)
    return [film for film, (part, _) in repack.items() if part == split] if repack else None


def _endings(path: Path, rows: list[tuple[int, int]]) -> np.ndarray:
    """An uncertain boundary, -1, counts as a boundary, as it does in published figures."""
    for expected, (shot, label) in enumerate(rows := sorted(set(rows))):
        if shot != expected:
            cause = f"shot {expected} has no label" if shot > expected else f"shot {shot} is negative or has two labels"
            raise DatasetError(f"{path}: {cause}")
        if label not in (-1, 0, 1):
            raise DatasetError(f"{path}: shot {shot} has the label {label}; expected 0, 1 or -1")
    return np.array([abs(label) for _, label in rows])


def _read_scene318(path: Path) -> Labels:
    return Labels(_endings(path, [(shot, label) for shot, label in read_rows(path, "a shot and its label", (2,))]))


def _read_repack(download: Download) -> dict[str, tuple[str, np.ndarray]]:
    """BaSSL's files, one for each split, with a line for each shot."""
    films: dict[str, tuple[str, np.ndarray]] = {}
    for split, path in download.find(r"anno\.(train|val|test)\.ndjson").items():
        rows: dict[str, list[tuple[int, int]]] = {}
        with expecting(path, "a JSON object for each shot"):
            for shot in map(json.loads, filter(str.strip, read_lines(path))):
                rows.setdefault(str(shot["video_id"]), []).append((int(shot["shot_id"]), int(shot["boundary_label"])))
        films |= {film: (split.lower(), _endings(path, labels)) for film, labels in rows.items()}
    return films


def _read_full(path: Path) -> np.ndarray | None:
    """A film in the full MovieNet release, where most have no scenes. A range of shots excludes its end."""
    with expecting(path, "a MovieNet annotation"):
        if not (ends := [int(scene["shot"][1]) for scene in read_json(path).get("scene") or ()]):
            return None
        if max(ends) > MOST_SHOTS:
            raise ValueError(f"a film may have {MOST_SHOTS:,} shots")
        return np.isin(np.arange(1, max(ends)), ends)


def _read_release(path: Path) -> Labels:
    """A film of the MovieScenes feature release. Its features are `load_plain(path)["place"]`."""
    with expecting(path, "a film of the MovieScenes feature release"):
        film = load_plain(path)
        last = np.array(film["shot_end_frame"], int).ravel()
        shots = np.stack([np.append(0, last[:-1] + 1), last], 1)
        endings = np.array(film["scene_transition_boundary_ground_truth"], int).ravel() != 0
        return Labels(endings, shots, path if "place" in film else None)
