"""Cross-validate the scene recipe beside scene-v2's, over several seeds, and show what each part of it adds.

    python benchmarks/scenes.py DATA OUT [SEEDS]

DATA holds scenes/, programmes/ and footage/. Each of three folds leaves out one of BBC, OVSD and RAI and two of the six
labelled programmes, and is scored on those. Each seed assembles its own films, as `train --seed` does. The models are
kept in OUT, and one that is there is not trained again. Big Buck Bunny is never trained on.

A figure is the mean of the seeds. Its interval holds 90% of the figures that resampling the films gives.
"""

import copy
import json
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

import tpcli
from tpcli.core.progress import silent
from tpcli.datasets.example import Mark, Split
from tpcli.datasets.generated.scenes.dataset import Material, read_material, training_examples
from tpcli.datasets.shot_features import Film, read_films
from tpcli.datasets.source import Source
from tpcli.detection.suppression import suppress
from tpcli.detection.windows import Proposal, detect
from tpcli.features.extractors import stream_class
from tpcli.metrics.scenes import average_precision, spread
from tpcli.model.detector import Detector
from tpcli.model.presets import SCENE, Preset
from tpcli.model.zoo import find_model, load_model, read_preset, save_model
from tpcli.training.loop import Run
from tpcli.training.recipe import Recipe
from tpcli.training.stages import fit
from tpcli.training.validation import count_hits, detect_peaks

LABELS = Path(__file__).parents[1] / "labels"
FOLDS = {
    "bbc": ("cricket_broadcast.mp4", "whiteboard_lesson.mp4"),
    "ovsd": ("tech_vlog.mp4", "travel_montage.mp4"),
    "rai": ("programming_essay.mp4", "slides_lecture_jsx.mp4"),
}
BASELINE = "scene-v2's recipe"
THRESHOLDS = (0.25, 0.3, 0.35, 0.4, 0.45, 0.5)
RESAMPLINGS = 400

Scores = np.ndarray  # one for each shot of a film
Measure = Callable[[list[Film], list[Scores], float], float]  # of one seed, at a threshold


def trained(material: Material, preset: Preset, seed: int, path: Path) -> Detector:
    if not path.exists():
        left_out = () if preset is SCENE else ("essay",)  # which scene-v2 did not have
        examples, detector = training_examples(material, preset, seed, silent, left_out), Recipe().start(preset, seed)
        with tempfile.TemporaryDirectory() as folder:
            fit(Run(detector, Path(folder), seed, silent), Split(examples))
        save_model(detector, path)
    return load_model(path)


def every_cut(detector: Detector, cues) -> list[Proposal]:
    """The coherence score as it is. Peaks alone can never find two scenes that start one shot apart."""
    scores = detector.backbone.encode(cues).coherence.sigmoid().tolist()
    return [Proposal(shot, score) for shot, score in enumerate(scores) if shot]


def variants(detector: Detector) -> dict[str, tuple[Detector, Callable]]:
    """The model, and the same less each of its parts."""
    wordless = copy.deepcopy(detector)
    wordless.backbone.word_weights.zero_()
    crowded = copy.deepcopy(wordless)
    crowded.preset = replace(crowded.preset, suppression_reach=0)
    return {
        "scene-v3's recipe, with words": (detector, detect),
        "  its coherence peaks": (detector, detect_peaks),
        "  its coherence score at every cut": (detector, every_cut),
        "scene-v3's recipe, without words": (wordless, detect),
        "  with no soft suppression": (crowded, detect),
    }


def shot_times(film: Film) -> np.ndarray:
    return np.append(0, film.shots.seconds.double().cumsum(0))


def film_scores(detector: Detector, find: Callable, film: Film, cues) -> Scores:
    """As `segment` gives them. For AP, a shot beside a proposal has a little of its score."""
    preset = detector.preset
    found = {round(proposal.position): proposal.score for proposal in find(detector, cues)}
    recordings = stream_class(preset).separate_recordings(cues)
    return spread(suppress(found, shot_times(film), preset, recordings).items(), len(cues), 0.3)


def tally(times: list[float], labels: dict, rate: float) -> tuple[int, int, int]:
    """Hits within three seconds, labelled starts, and false boundaries. One on a doubtful start counts neither way."""
    sure, maybe = ([Mark(frame / rate) for frame in labels[key]] for key in ("scene_starts", "maybe"))
    hits, either = count_hits(times, sure, 3).hits, count_hits(times, sure + maybe, 3).hits
    return hits, len(sure), len(times) - max(hits, either)


def f1(tallies: list[tuple[int, int, int]]) -> float:
    return 200 * sum(hits for hits, _, _ in tallies) / np.sum(tallies)


def agreement(one: np.ndarray, other: np.ndarray) -> float:
    """The share of two lists' boundaries that the other list has too, on the exact shot. It is their F1."""
    return 2 * (one & other).sum() / (one.sum() + other.sum())


def pooled_ap(films: list[Film], scores: list[Scores], threshold: float) -> float:
    labels = np.concatenate([film.starts[0, 1:] for film in films])
    return average_precision(np.concatenate([own[1:] for own in scores]), labels)


def against_annotators(films: list[Film], scores: list[Scores], threshold: float) -> float:
    found = np.concatenate([own[1:] for own in scores]) >= threshold
    return np.mean([agreement(found, labels) for labels in np.hstack([film.starts[:, 1:] for film in films])])


def programmes_f1(labels: dict) -> Measure:
    def measure(films: list[Film], scores: list[Scores], threshold: float) -> float:
        tallies = []
        for film, own in zip(films, scores, strict=True):
            times, listed = shot_times(film), labels[film.name]
            tallies.append(tally(times[:-1][own >= threshold].tolist(), listed, listed["frames"] / times[-1]))
        return f1(tallies)

    return measure


def resampled(measure: Measure, films: list[Film], by_seed: list[dict[str, Scores]], threshold: float) -> np.ndarray:
    """[1 + RESAMPLINGS, seeds]: first on the films as they are. Every row of a table gets the same draws."""
    draws = np.random.default_rng(len(films)).integers(len(films), size=(RESAMPLINGS, len(films)))
    samples = [films, *([films[index] for index in draw] for draw in draws)]
    return np.array([[measure(s, [own[film.name] for film in s], threshold) for own in by_seed] for s in samples])


def show(title: str, rows: dict[str, np.ndarray], digits: int) -> None:
    def with_interval(figures: np.ndarray) -> str:
        low, high = np.quantile(figures[1:].mean(1), [0.05, 0.95])
        return f"{figures[0].mean():.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"

    print(f"\n{title}; its gain over {BASELINE}; each seed")
    for row, figures in rows.items():
        seeds = " ".join(f"{figure:.{digits}f}" for figure in figures[0])
        print(f"{row:36}{with_interval(figures):26}{with_interval(figures - rows[BASELINE]):28}{seeds}")


def report(scores: dict, thresholds: dict[str, float], sets: dict[str, list[Film]], programmes: list[Film]) -> None:
    """`scores` has, for each row of the tables and each seed, those of every film by its name."""

    def table(measure: Measure, films: list[Film]) -> dict[str, np.ndarray]:
        return {row: resampled(measure, films, by_seed, thresholds[row]) for row, by_seed in scores.items()}

    aps = {name: table(pooled_ap, films) for name, films in sets.items()}
    for name, rows in aps.items():
        show(f"AP on {name}", rows, 3)
    show("Mean AP", {row: np.mean([rows[row] for rows in aps.values()], 0) for row in scores}, 3)
    show("F1 on BBC, the mean over its five annotators", table(against_annotators, sets["bbc"]), 3)
    pairs = [agreement(*pair) for pair in combinations(np.hstack([film.starts[:, 1:] for film in sets["bbc"]]), 2)]
    print(f"Two annotators agree at {min(pairs):.3f} to {max(pairs):.3f}, and {np.mean(pairs):.3f} on average")
    measure = programmes_f1(json.loads((LABELS / "programmes.json").read_text()))
    show("The programmes' F1", table(measure, programmes), 1)
    print("\nThe same at thresholds", *THRESHOLDS, "; and the F1 of one seed against another")
    for row, by_seed in scores.items():
        own = [[seed[film.name] for film in programmes] for seed in by_seed]
        sweep = [np.mean([measure(programmes, seed, threshold) for seed in own]) for threshold in THRESHOLDS]
        found = [np.concatenate(seed) >= thresholds[row] for seed in own]
        shares = [agreement(one, other) for one, other in combinations(found, 2)]
        print(f"{row:36}", *(f"{figure:.1f}" for figure in sweep), ";", *(f"{share:.0%}" for share in shares))


def score_scene_v1(data: Path) -> None:
    """The bundled file never saw the programmes. It learned from the three sets, so it has no score on them."""
    tallies = []
    for name, labels in json.loads((LABELS / "programmes.json").read_text()).items():
        record = tpcli.segment(data / "programmes" / name, "scene", model="scene-v1")
        tallies.append(tally([b.time for b in record.levels["scene"].boundaries], labels, float(record.video.rate)))
    print(f"\nscene-v1 as bundled: the programmes' F1 {f1(tallies):.1f}; hits, starts, false", *np.sum(tallies, 0))


def main(data: Path, out: Path, seeds: int) -> None:
    labels = (data / "scenes/movienet318-labels.tar.xz", LABELS / "programmes.json", LABELS / "footage-breaks.json")
    source = Source((data / "programmes", data / "footage"), ("big_buck_bunny",), labels)
    presets = {"v2": read_preset(find_model("scene-v2")), "v3": SCENE}
    materials = {recipe: read_material(source, preset, silent) for recipe, preset in presets.items()}
    sets = {name: read_films(Source((data / "scenes" / name,))) for name in FOLDS}
    sets = {name: [film for film in films if film.name != "big_buck_bunny"] for name, films in sets.items()}
    scores, thresholds = defaultdict(lambda: [{} for _ in range(seeds)]), {}
    out.mkdir(parents=True, exist_ok=True)
    for fold, names in FOLDS.items():
        for recipe, preset in presets.items():
            _, library, movies = materials[recipe]  # each has its own keyframes, of the same shots
            kept = library._replace(programmes=[film for film in library.programmes if film.name not in names])
            material = Material([film for name in FOLDS if name != fold for film in sets[name]], kept, movies)
            unseen = sets[fold] + [film for film in library.programmes if film.name in names]
            cues = {film.name: film.example(preset).cues for film in unseen}
            for seed in range(seeds):
                detector = trained(material, preset, seed, out / f"{recipe}-{fold}-{seed}.safetensors")
                rows = variants(detector) if preset is SCENE else {BASELINE: (detector, detect)}
                for row, (model, find) in rows.items():
                    scores[row][seed] |= {f.name: film_scores(model, find, f, cues[f.name]) for f in unseen}
                    thresholds[row] = preset.threshold
    report(scores, thresholds, sets, library.programmes)
    score_scene_v1(data)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 3)
