"""Cross-validate the scene recipe, and show what each part of it adds.

    python benchmarks/scenes.py DATA OUT

DATA holds scenes/, programmes/ and footage/. Each of three folds leaves out one of BBC, OVSD and RAI and two of the six
labelled programmes, and is scored on those. The programmes are cut into their labelled shots here; each fold's model is
saved in OUT for scenes_from_video.py. Big Buck Bunny is never trained on.
"""

import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from tpcli.core.progress import silent
from tpcli.datasets.example import Example, Mark, Split
from tpcli.datasets.generated.scenes import dataset as scenes
from tpcli.datasets.shot_features import Film, read_films
from tpcli.datasets.source import Source
from tpcli.detection.windows import detect
from tpcli.features.shot_similarity_2 import cue_groups
from tpcli.metrics.scenes import average_precision, spread
from tpcli.model.detector import Detector
from tpcli.model.presets import SCENE
from tpcli.model.zoo import save_model
from tpcli.training.loop import Run
from tpcli.training.recipe import Recipe
from tpcli.training.stages import fit
from tpcli.training.validation import count_hits, f1_at

LABELS = Path(__file__).parents[1] / "labels"
FOLDS = {
    "bbc": ("cricket_broadcast.mp4", "whiteboard_lesson.mp4"),
    "ovsd": ("tech_vlog.mp4", "travel_montage.mp4"),
    "rai": ("programming_essay.mp4", "slides_lecture_jsx.mp4"),
}
MUSIC = "travel_montage.mp4"  # its audio is music from end to end
OLD_DATA = ("features", "simulated")
# The kinds of film that each step trains on, and the groups of cues that it sees.
STEPS = {
    "scene-v1's cues and data": (OLD_DATA, ["version 1"]),
    "+ programmes and assembled films": (scenes.SHARES, ["version 1"]),
    "+ the new picture cues": (scenes.SHARES, ["version 1", "returns", "pixels"]),
    "+ grouping": (scenes.SHARES, ["version 1", "returns", "pixels", "grouping"]),
    "+ audio: scene-v2": (scenes.SHARES, ["version 1", "returns", "pixels", "grouping", "audio", "heard grouping"]),
}
THRESHOLDS = (0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55)


def trained(examples: list[Example], seen: torch.Tensor) -> Detector:
    """A column that is zero throughout training counts for nothing afterwards."""
    has_grouping = seen[-SCENE.backbone.linear_cues :].any()
    backbone = SCENE.backbone if has_grouping else replace(SCENE.backbone, linear_cues=0)
    detector = Recipe().start(replace(SCENE, backbone=backbone))
    with tempfile.TemporaryDirectory() as folder:
        fit(Run(detector, Path(folder), 0, silent), Split([replace(e, cues=e.cues[:] * seen) for e in examples]))
    return detector


def pooled_ap(detector: Detector, films: list[Film], deviation: float = 0.3) -> float:
    scores = []
    for film in films:
        found = [(p.position, p.score) for p in detect(detector, film.example(detector.preset).cues)]
        scores.append(spread(found, film.starts.shape[1], deviation)[1:])
    return average_precision(np.concatenate(scores), np.concatenate([film.starts[0, 1:] for film in films]))


def tally(times: list[float], sure: list[float], maybe: list[float]) -> Counter:
    """A boundary hits within three seconds. One that hits a doubtful start counts neither way."""
    hits, either = (count_hits(times, [Mark(time) for time in true], 3).hits for true in (sure, sure + maybe))
    return Counter(hits=hits, true=len(sure), false=len(times) - max(hits, either))


def f1(counts: Counter) -> float:
    return 200 * counts["hits"] / (counts["hits"] + counts["true"] + counts["false"])


def tallies(detector: Detector, film: Film, audio: torch.Tensor | None) -> dict[float, Counter]:
    found = detect(detector, film._replace(shots=film.shots._replace(audio=audio)).example(SCENE).cues)
    times = (film.shots.seconds.cumsum(0) - film.shots.seconds).numpy()
    sure, maybe = times[film.starts[0]].tolist(), times[film.starts[1] & ~film.starts[0]].tolist()
    return {t: tally([times[round(p.position)] for p in found if p.score >= t], sure, maybe) for t in THRESHOLDS}


def main(data: Path, out: Path) -> None:
    labels = (data / "scenes/movienet318-labels.tar.xz", LABELS / "programmes.json", LABELS / "footage-breaks.json")
    source = Source((data / "programmes", data / "footage"), ("big_buck_bunny",), labels)
    _, library, movies = scenes.read_material(source, SCENE, silent)
    sets = {name: read_films(Source((data / "scenes" / name,))) for name in FOLDS}
    music = next(film.shots.audio for film in library.programmes if film.name == MUSIC)
    groups = cue_groups(library.programmes[0].shots)
    aps, counts = defaultdict(list), defaultdict(lambda: defaultdict(Counter))
    out.mkdir(parents=True, exist_ok=True)
    for fold, names in FOLDS.items():
        films = [film for name in FOLDS if name != fold for film in sets[name] if film.name != "big_buck_bunny"]
        kept = library._replace(programmes=[film for film in library.programmes if film.name not in names])
        kinds = scenes.make_examples(scenes.Material(films, kept, movies), SCENE, 0, silent)
        for step, (used, cues) in STEPS.items():
            seen = torch.cat([torch.full(columns.shape[1:], float(name in cues)) for name, columns in groups.items()])
            detector = trained(scenes.weighted({kind: kinds[kind] for kind in used}), seen)
            aps[step].append(pooled_ap(detector, sets[fold]))
            for film in (film for film in library.programmes if film.name in names):
                heard = {step: film.shots.audio}
                if "audio" in cues:
                    looped = music[torch.arange(len(film.shots.audio)) % len(music)]
                    heard |= {"scene-v2, silent": None, "scene-v2, under one music track": looped}
                for row, audio in heard.items():
                    for threshold, own in tallies(detector, film, audio).items():
                        counts[row][threshold] += own
        examples = [film.example(SCENE) for film in sets[fold] if film.name != "big_buck_bunny"]
        found = [(detect(detector, example.cues), example.marks) for example in examples]
        print(f"{fold}: scene-v2's F1 on the exact shot", *(f"{f1_at(found, t, 0.5):.3f}" for t in THRESHOLDS))
        save_model(detector, out / f"{fold}.safetensors")
    print(f"{'':36}AP on {', '.join(FOLDS)}; the programmes' pooled F1 at thresholds", *THRESHOLDS)
    for row, by_threshold in counts.items():
        print(f"{row:36}", *(f"{ap:.3f}" for ap in aps[row]), ";", *(f"{f1(c):.1f}" for c in by_threshold.values()))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
