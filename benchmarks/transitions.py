"""Score a shot model's spans beside three that need no perceiver, on videos that hold one transition or none.

    python benchmarks/transitions.py FOLDER OTHER_FOLDER [MODEL]

Each folder holds videos and labels.json: {file: {"group": name, "span": [start, end] or null}}. A video is right if it
gives one boundary whose span overlaps the true one by 0.7 (IoU), or none where there is no transition. Each baseline
takes the settings that suit it best on OTHER_FOLDER.
"""

import json
import sys
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
import torch
from scipy.ndimage import find_objects
from scipy.ndimage import label as label_runs
from scipy.signal import find_peaks, peak_widths
from shots import read_cues

from tpcli.detection.windows import Proposal, detect, distinct, encode_film, span
from tpcli.model.detector import Detector
from tpcli.model.heads import Estimates
from tpcli.model.zoo import DEFAULT_MODELS, find_model, load_model

LEAST_OVERLAP = 0.7
THRESHOLDS = np.arange(1, 10) / 10
RUN_HEIGHTS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
BELL_HEIGHTS = (0.1, 0.25, 0.5)  # the share of a peak's height at which its width is taken
SCALES = np.geomspace(1, 6, 20)  # from that width to a span's


def runs_above(coherence: np.ndarray, height: float) -> list[Proposal]:
    """Each run of frames whose coherence score passes a height is a span."""
    runs = [part for (part,) in find_objects(label_runs(coherence >= height)[0])]
    return [Proposal((r.start + r.stop - 1) / 2, float(coherence[r].max()), r.stop - r.start - 1, 1) for r in runs]


def fitted_bells(coherence: np.ndarray, height: float, scale: float) -> list[Proposal]:
    """The score is trained to be a bell on each transition, whose width is in proportion to the transition's."""
    peaks, _ = find_peaks(coherence, THRESHOLDS[0])
    heights = (coherence[peaks].astype(float), np.zeros_like(peaks), np.full_like(peaks, len(coherence) - 1))
    widths, _, lefts, rights = peak_widths(coherence, peaks, 1 - height, heights)
    rows = zip((lefts + rights) / 2, coherence[peaks], widths * scale, strict=True)
    return distinct([Proposal(*map(float, row), kind=1) for row in rows], len(coherence))


def estimated_spans(detector: Detector, positions: torch.Tensor) -> list[Proposal]:
    """Each position's own estimate of its transition, of which the one with the highest coherence score is kept."""
    own = Estimates.from_columns(positions[:, detector.preset.backbone.width : -1])
    columns = own.frame + (own.after - own.before) / 2, positions[:, -1].sigmoid(), own.before + own.after
    rows = torch.stack(columns, 1)[columns[1] >= THRESHOLDS[0]].tolist()
    return distinct([Proposal(*row, kind=1) for row in rows], int(own.frame.max()) + 1)


def is_right(spans: list[tuple[int, int]], true: list[int] | None) -> bool:
    if true is None or len(spans) != 1:
        return true is None and not spans
    starts, ends = zip(spans[0], true, strict=True)
    return min(ends) - max(starts) >= LEAST_OVERLAP * (max(ends) - min(starts))


def shares(found: dict[str, list[Proposal]], labels: dict, threshold: float) -> dict[str, float]:
    groups = defaultdict(list)
    for name, label in labels.items():
        groups[label["group"]].append(is_right([span(p) for p in found[name] if p.score >= threshold], label["span"]))
    percents = {group: 100 * np.mean(rights) for group, rights in groups.items()}
    return percents | {"mean": np.mean(list(percents.values()))}


def baselines(detector: Detector, cues: dict[str, torch.Tensor], labels: dict) -> dict[str, list[dict[str, float]]]:
    """Each baseline's shares at every one of its settings."""
    encoded = {name: [*map(torch.cat, zip(*encode_film(detector, own), strict=True))] for name, own in cues.items()}
    scores = {name: coherence.sigmoid().numpy() for name, (_, coherence) in encoded.items()}
    ways = {
        "runs": [{name: runs_above(own, height) for name, own in scores.items()} for height in RUN_HEIGHTS],
        "bells": [{n: fitted_bells(own, *rule) for n, own in scores.items()} for rule in product(BELL_HEIGHTS, SCALES)],
    }
    if detector.preset.backbone.slow_cues:
        ways["estimates"] = [{name: estimated_spans(detector, own) for name, (own, _) in encoded.items()}]
    return {way: [shares(found, labels, t) for found, t in product(own, THRESHOLDS)] for way, own in ways.items()}


def read_folder(folder: Path, detector: Detector) -> tuple[dict[str, torch.Tensor], dict]:
    labels = json.loads((folder / "labels.json").read_text())
    return {name: read_cues(folder / name, detector) for name in labels}, labels


def main(folder: Path, other_folder: Path, model: str = DEFAULT_MODELS["shot"]) -> None:
    detector = load_model(find_model(model))
    cues, labels = read_folder(folder, detector)
    found = {name: detect(detector, rows) for name, rows in cues.items()}
    table = {"perceiver": shares(found, labels, detector.preset.threshold)}
    tuning = baselines(detector, *read_folder(other_folder, detector))
    for way, by_setting in baselines(detector, cues, labels).items():
        table[way] = by_setting[np.argmax([own["mean"] for own in tuning[way]])]
    print(" " * 24, *(f"{way:>10}" for way in table))
    for group in table["perceiver"]:
        print(f"{group:24}", *(f"{column[group]:10.1f}" for column in table.values()))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
