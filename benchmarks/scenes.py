"""Train the scene preset on two of BBC, OVSD and RAI and score it on the third, three times over.

    python benchmarks/scenes.py FOLDER

FOLDER holds bbc/, ovsd/, rai/ and movienet318-labels.tar.xz. Big Buck Bunny is never trained on.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from tpcli import training
from tpcli.datasets.shot_features import Film, read_films
from tpcli.datasets.source import Source
from tpcli.detection.windows import detect, encode
from tpcli.metrics.scenes import average_precision, spread
from tpcli.model.detector import Detector
from tpcli.model.zoo import find_model, load_model
from tpcli.training.thresholds import best_threshold, f1_at
from tpcli.training.validation import detect_peaks

SETS = ("bbc", "ovsd", "rai")
DEVIATIONS = (0.3, 0.5, 0.8)  # of the Gaussians, in shots; chosen on the training films


def untrained(film: Film) -> np.ndarray:
    """One less the largest cosine between the three shots before a cut and the three after."""
    unit = F.normalize(film.shots.features - film.shots.features.mean(0))
    return np.array([0, *(1 - (unit[max(0, t - 3) : t] @ unit[t : t + 3].T).max() for t in range(1, len(unit)))])


def pooled_ap(scores: list[np.ndarray], films: list[Film]) -> float:
    return average_precision(np.concatenate([s[1:] for s in scores]), np.concatenate([f.starts[0, 1:] for f in films]))


def sparse_ap(find, detector: Detector, train: list[Film], test: list[Film]) -> float:
    def ap(films: list[Film], deviation: float) -> float:
        found = [[(p.position, p.score) for p in find(detector, film.example(detector.preset).cues)] for film in films]
        return pooled_ap(
            [spread(own, f.starts.shape[1], deviation) for own, f in zip(found, films, strict=True)], films
        )

    return ap(test, max(DEVIATIONS, key=lambda deviation: ap(train, deviation)))


def main(folder: Path) -> None:
    unseen = {find: {} for find in (detect, detect_peaks)}
    for held_out in SETS:
        roots = tuple(folder / name for name in SETS if name != held_out)
        exclude = () if held_out == "ovsd" else ("big_buck_bunny",)
        source = Source(roots, exclude, (folder / "movienet318-labels.tar.xz",), validation=0)
        with tempfile.TemporaryDirectory() as out:
            training.train("shot-features", source, Path(out), device="cpu")
            detector = load_model(find_model(out))
        train, test = read_films(source), read_films(Source((folder / held_out,)))
        examples = [film.example(detector.preset) for film in test]
        with torch.no_grad():
            dense = pooled_ap([encode(detector, example.cues)[:, -1].numpy() for example in examples], test)
        perceiver, peaks = (sparse_ap(find, detector, train, test) for find in unseen)
        baseline = pooled_ap([untrained(film) for film in test], test)
        print(f"{held_out} AP {perceiver:.3f}; peaks {peaks:.3f}, dense {dense:.3f}, untrained {baseline:.3f}")
        for find, sets in unseen.items():
            sets[held_out] = [(find(detector, e.cues), e.marks) for e in examples if e.name != "big_buck_bunny"]
    for find, sets in unseen.items():
        others = {name: [film for other in SETS if other != name for film in sets[other]] for name in SETS}
        scores = [f"{name} {f1_at(sets[name], best_threshold(others[name], 0.5), 0.5):.3f}" for name in SETS]
        overall = best_threshold([film for films in sets.values() for film in films], 0.5)
        print(
            f"{find.__name__}: exact-shot F1 at the other two sets' best threshold:",
            *scores,
            f"; best on all {overall}",
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
