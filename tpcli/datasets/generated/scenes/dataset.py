"""`assembled`: scenes from shot features, from labelled programmes, and from films assembled out of real shots."""

from collections.abc import Callable, Container
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tpcli.core.errors import DatasetError
from tpcli.core.progress import Progress
from tpcli.datasets import shot_features
from tpcli.datasets.example import Example, Split
from tpcli.datasets.generated.scenes.genres import Assembler, Movie
from tpcli.datasets.generated.scenes.library import Library, read_library
from tpcli.datasets.generated.simulated_films import read_movienet
from tpcli.datasets.shot_features import Film
from tpcli.datasets.source import Source
from tpcli.model.presets import Preset
from tpcli.video.folders import find_videos

EXPECTED = "it needs videos, and --labels with a tar file of MovieNet's labels; see docs/training.md"

# Each kind of film has a weight in training's batches, and a number of films for each of `Preset.generated`.
SHARES = {
    "features": (0.16, 0),
    "simulated": (0.23, 0.25),
    "story": (0.26, 0.3),
    "dialogue": (0.08, 0.1),
    "presenter": (0.03, 0.08),
    "essay": (0.1, 0.1),
    "tape": (0.08, 0.15),
    "reordered": (0.06, 0.07),
    "programme": (0.1, 0.05),
}


class Material(NamedTuple):
    films: list[Film]  # with features, and no pixels or audio
    library: Library
    movies: list[Movie]


def load(source: Source, preset: Preset, progress: Progress) -> Split:
    material = read_material(source, preset, progress)
    films, held_films = source.hold_back(material.films)
    programmes, held_programmes = source.hold_back(material.library.programmes)
    kept = Material(films, material.library._replace(programmes=programmes), material.movies)
    held = [film.example(preset) for film in held_films + held_programmes]
    return Split(training_examples(kept, preset, source.seed, progress), held)


def read_material(source: Source, preset: Preset, progress: Progress) -> Material:
    if preset.extractor == "shot-similarity/1":
        raise DatasetError(f"{preset.name} cannot use pixels or audio; train it on shot-features")
    found = [file for root in source.roots for file in (*sorted(root.rglob("*.npz")), *find_videos(root))]
    files = source.keep(found, EXPECTED)
    videos = [file for file in files if file.suffix != ".npz"]
    movies = [movie for path in source.labels if path.suffix.lower() != ".json" for movie in read_movienet(path)]
    if not videos or not movies:
        raise DatasetError(f"{source.roots[0]}: {EXPECTED}")
    films = [film for file in files if file.suffix == ".npz" and (film := shot_features.read_film(file))]
    return Material(films, read_library(videos, source, preset, progress), movies)


def training_examples(
    material: Material, preset: Preset, seed: int, progress: Progress, left_out: Container[str] = ()
) -> list[Example]:
    random = np.random.default_rng(seed)
    assembler = Assembler(material.library, material.movies, random)
    makers: dict[str, Callable[[], Film]] = {
        "simulated": lambda: shot_features.simulated(material.movies, random),
        "story": assembler.story,
        "dialogue": assembler.dialogue,
        "presenter": assembler.presenter,
        "essay": assembler.essay,
        "tape": assembler.tape,
    }
    if material.library.programmes:
        makers |= {"reordered": assembler.reordered, "programme": assembler.programme}
    kinds = {"features": shot_features.varied(material.films, preset, random, progress)}
    wanted = [
        kind
        for kind in makers
        if kind not in left_out
        for _ in range(max(1, round(SHARES[kind][1] * preset.generated)))
    ]
    for done, kind in enumerate(wanted, 1):
        kinds.setdefault(kind, []).append(makers[kind]().example(preset))
        progress("Assembling films", done, len(wanted))
    # No batch draws these. The weights on the words are fitted to them.
    spoken = [film for film in material.library.programmes if film.shots.speech]
    return _weighted(kinds) + [replace(film.example(preset), weight=0) for film in spoken]


def _weighted(kinds: dict[str, list[Example]]) -> list[Example]:
    examples = []
    for kind, own in kinds.items():
        positions = sum(len(example.cues) for example in own)
        examples += [replace(example, weight=SHARES[kind][0] / positions) for example in own]
    return examples
