"""Score a shot model beside its own coherence peaks on labelled videos, over a range of thresholds.

    python benchmarks/shots.py FOLDER [MODEL]

FOLDER holds the videos and labels.json: {file: {"transitions": [[last old frame, first new frame, kind]],
"ignore": [[first, last]]}}. A boundary hits a transition if it lies within two frames of it.
"""

import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import torch

from tpcli.detection.windows import Proposal, detect, span
from tpcli.features.extractors import needs_of, open_stream
from tpcli.model.detector import Detector
from tpcli.model.presets import TRANSITION_KINDS
from tpcli.model.zoo import DEFAULT_MODELS, find_model, load_model
from tpcli.training.validation import detect_peaks
from tpcli.video.file import VideoFile
from tpcli.video.source import decoding


def read_cues(video: Path, detector: Detector) -> torch.Tensor:
    stream = open_stream(detector, None)
    with decoding(VideoFile(video), needs_of([detector.preset])) as batches:
        return torch.cat([*(rows for frames in batches for rows in stream.push(frames)), *stream.push([])])


def tally(proposals: list[Proposal], label: dict) -> Counter:
    counts, free = Counter(), {sum(span(proposal)) // 2: proposal for proposal in proposals}
    for last, end, kind in sorted(label["transitions"], key=lambda t: t[1] - t[0]):
        start, group = last + 1, "cuts" if kind == "cut" else "gradual"
        counts["true"] += 1
        if near := [frame for frame in free if start - 2 <= frame <= end + 2]:
            found = free.pop(min(near, key=lambda frame: abs(frame - (start + end) / 2)))
            counts[group] += 1
            named = TRANSITION_KINDS[found.kind].replace("other", "wipe")  # the labels call every effect a wipe
            counts[f"{group} named"] += named == kind
            if group == "gradual":
                first, stop = span(found)
                counts["overlap"] += max(0, min(end, stop) - max(start, first)) / (max(end, stop) - min(start, first))
    counts["false"] = sum(not any(a - 2 <= frame <= b + 2 for a, b in label["ignore"]) for frame in free)
    return counts


def main(folder: Path, model: str = DEFAULT_MODELS["shot"]) -> None:
    detector, labels = load_model(find_model(model)), json.loads((folder / "labels.json").read_text())
    cues = {name: read_cues(folder / name, detector) for name in labels}
    for find in (detect, detect_peaks):
        found = {name: find(detector, rows) for name, rows in cues.items()}
        for threshold in np.arange(2, 19) / 20:
            c = sum((tally([p for p in found[n] if p.score >= threshold], labels[n]) for n in labels), Counter())
            hits = c["cuts"] + c["gradual"]
            line = f"{find.__name__:12} {threshold:.2f}  F1 {200 * hits / (hits + c['true'] + c['false']):.1f}"
            line += f"  cuts {c['cuts']}  gradual {c['gradual']}  false {c['false']}"
            if find is detect:
                line += f"  right kind {c['cuts named']} and {c['gradual named']}"
                line += f"  span IoU {c['overlap'] / max(1, c['gradual']):.2f}"
            print(line)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
