"""Cross-validate the event preset by source, and print what `segment` finds in each clip as JSON Lines.

    python benchmarks/events.py FOLDER [PRESET [SEED]] > found.jsonl

FOLDER holds the clips, events.json and sources.csv. A clip is segmented by a model that saw no label from its source,
at the threshold that is best on the other folds. Scores go to standard error.
"""

import csv
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import tpcli
from tpcli.core.progress import silent
from tpcli.datasets.event_clips import read_clips, training_examples
from tpcli.datasets.example import Mark, Split
from tpcli.datasets.folder import read_event_times
from tpcli.datasets.source import Source
from tpcli.detection.windows import detect
from tpcli.model.presets import PRESETS, Preset
from tpcli.model.zoo import TRAINED_FILE, save_model
from tpcli.training.loop import Run
from tpcli.training.recipe import Recipe
from tpcli.training.stages import fit
from tpcli.training.validation import Counts, best_threshold, count_hits, detect_peaks, f1_at

FOLDS = 4
MORE_LABELS = Path(__file__).parents[1] / "labels" / "footage-events.json"  # for training only


def assign_folds(folder: Path, scored: dict) -> dict[str, int | None]:
    """Deal whole sources into folds of about equal size. A source with no scored clip is in none."""
    with (folder / "sources.csv").open(newline="") as file:
        sources = {row["file"]: row["source"] for row in csv.DictReader(file)}
    sizes, folds = [0] * FOLDS, {}
    for source, clips in Counter(sources[name] for name in scored).most_common():
        folds[source] = sizes.index(min(sizes))
        sizes[folds[source]] += clips
    return {name: folds.get(source) for name, source in sources.items()}


def main(folder: Path, work: Path, preset: Preset, seed: int) -> None:
    labels = read_event_times(folder / "events.json")
    folds, clips = assign_folds(folder, labels), read_clips(Source((folder,), labels=(MORE_LABELS,)), preset, silent)
    examples = training_examples(clips, preset, np.random.default_rng(seed))
    unseen = {find: {} for find in (detect, detect_peaks)}
    for fold in range(FOLDS):
        detector, out = Recipe().start(preset, seed), work / f"fold-{fold}"
        out.mkdir()
        fit(Run(detector, out, seed, silent), Split([e for e in examples if folds[e.name] != fold]))
        save_model(detector, out / TRAINED_FILE)
        for example in (clip.example(preset) for clip in clips if clip.name in labels and folds[clip.name] == fold):
            for find, films in unseen.items():
                films[example.name] = (find(detector, example.cues), example.marks)

    tolerance, thresholds = detector.preset.tolerance, {}
    for find, films in unseen.items():
        others = [[film for name, film in films.items() if folds[name] != fold] for fold in range(FOLDS)]
        thresholds[find] = [best_threshold(group, tolerance) for group in others]
        kept = [
            ([p for p in found if p.score >= thresholds[find][folds[n]]], marks) for n, (found, marks) in films.items()
        ]
        score, overall = f1_at(kept, 0, tolerance), best_threshold(list(films.values()), tolerance)
        print(
            f"{find.__name__} alone: F1 within 0.5 s {100 * score:.1f}; best threshold on all {overall}",
            file=sys.stderr,
        )

    counts, stored = Counts(), json.loads((folder / "events.json").read_text())
    for name, times in labels.items():
        fold = folds[name]
        record = tpcli.segment(folder / name, "event", model=work / f"fold-{fold}", threshold=thresholds[detect][fold])
        found = [boundary.time for boundary in record.levels["event"].boundaries]
        counts += count_hits(found, [Mark(time) for time in times], 0.05 * stored[name]["seconds"])
        print(record.to_json(), end="")
    print(f"segment --level event: F1@0.05 {100 * counts.f1:.1f} ({counts})", file=sys.stderr)


if __name__ == "__main__":
    name, seed = sys.argv[2] if sys.argv[2:] else "event", int(sys.argv[3]) if sys.argv[3:] else 0
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary), PRESETS[name], seed)
