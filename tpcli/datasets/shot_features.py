"""`shot-features`: scene labels with a feature vector for each shot, one .npz file a film."""

import logging
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from tpcli.core.errors import DatasetError
from tpcli.core.progress import Progress
from tpcli.datasets.example import Example, Mark, Split
from tpcli.datasets.generated.simulated_films import read_movienet, simulate
from tpcli.datasets.published.item import Item, Task
from tpcli.datasets.published.scenes import score_scenes, with_endings
from tpcli.datasets.published.splits import check_split
from tpcli.datasets.source import Source
from tpcli.features.extractors import stream_class
from tpcli.features.shot_similarity import GRADUAL_FRAMES, HUES, Shots
from tpcli.model.presets import Preset

EXPECTED = "it needs one .npz file a film, with the arrays features (or vgg19), shots and labels; see docs/training.md"
RATE = 25  # frames a second, where a file has no `rate`
VARIANTS = 12
SIMULATED_SHOTS = 300  # in one simulated film


class Film(NamedTuple):
    name: str
    shots: Shots
    starts: np.ndarray  # [raters, shots]: whether a scene starts with the shot
    frames: np.ndarray | None = None  # [shots, 2]: first and last

    def example(self, preset: Preset) -> Example:
        raters = [[Mark(int(shot)) for shot in np.flatnonzero(flags) if shot] for flags in self.starts]
        return Example(self.name, stream_class(preset).cues(self.shots), raters)


def load(source: Source, preset: Preset, progress: Progress) -> Split:
    (originals, held_back), random = source.hold_back(read_films(source)), np.random.default_rng(source.seed)
    train = varied(originals, preset, random, progress)
    if source.labels:
        movies = [movie for archive in source.labels for movie in read_movienet(archive)]
        for done in range(1, preset.generated + 1):
            train.append(simulated(movies, random).example(preset))
            progress("Simulating films", done, preset.generated)
    return Split(train, [film.example(preset) for film in held_back])


def varied(films: list[Film], preset: Preset, random: np.random.Generator, progress: Progress) -> list[Example]:
    examples = []
    for done, film in enumerate(films, 1):
        examples += [film.example(preset), *(vary(film, random).example(preset) for _ in range(VARIANTS))]
        progress("Comparing shots", done, len(films))
    return examples


def simulated(movies: list[tuple[np.ndarray, np.ndarray]], random: np.random.Generator) -> Film:
    seconds, starts = movies[random.integers(len(movies))]
    part = excerpt(len(seconds), SIMULATED_SHOTS, random)
    return Film("simulated", simulate(seconds[part], starts[part], random), starts[None, part])


def read_items(root: Path, split: str) -> list[Item]:
    check_split(split, ("all",))
    return [
        with_endings(Item(film.name, "shot", [], features=file), film.starts[0, 1:], film.frames)
        for file, film in _by_file(Source((root,))).items()
    ]


TASK = Task(read_items, score_scenes, ("all",), ("all",), None, "all", EXPECTED)


def read_films(source: Source) -> list[Film]:
    return list(_by_file(source).values())


def _by_file(source: Source) -> dict[Path, Film]:
    """Read every film that has features. Files with labels alone are passed over, with a warning."""
    files = source.keep([file for root in source.roots for file in sorted(root.rglob("*.npz"))], EXPECTED)
    films = {file: read_film(file) for file in files}
    if lacking := [file.name for file, film in films.items() if film is None]:
        if len(lacking) == len(files):
            raise DatasetError(f"{source.roots[0]}: no file in it has features; {EXPECTED}")
        logging.getLogger(__name__).warning("left out %d files with no features, such as %s", len(lacking), lacking[0])
    return {file: film for file, film in films.items() if film}


def read_film(path: Path) -> Film | None:
    try:
        with np.load(path, allow_pickle=False) as file:
            arrays = {name: array.astype(np.float32) for name, array in file.items()}
    except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise DatasetError(f"{path}: not an .npz file of numeric arrays") from error
    features = arrays.get("features", arrays.get("vgg19"))
    if features is None:
        return None
    count, hues = len(features), arrays.get("hue_hist")
    frames, labels = arrays.get("shots", np.empty(0)), arrays.get("labels_all_annotators", arrays.get("labels"))
    if features.ndim != 2 or frames.shape != (count, 2) or labels is None or labels.shape[-1:] != (count - 1,):
        raise DatasetError(f"{path}: for n shots it needs features (n x any), shots (n x 2) and labels (n - 1)")
    if hues is not None and (hues.ndim != 2 or len(hues) != count or (hues < 0).any()):
        raise DatasetError(f"{path}: hue_hist needs a row of counts for each of the {count} shots")
    seconds = (frames[:, 1] - frames[:, 0] + 1).clip(1) / arrays.get("rate", RATE)
    if not all(np.isfinite(array).all() for array in (*arrays.values(), seconds)):
        raise DatasetError(f"{path}: it holds values that are not finite")
    gradual = np.append(False, frames[1:, 0] - frames[:-1, 1] > GRADUAL_FRAMES)
    colours = None if hues is None else torch.from_numpy(hues[:, :HUES])
    shots = Shots(torch.from_numpy(features), colours, torch.from_numpy(seconds), torch.from_numpy(gradual))
    return Film(path.stem, shots, np.pad(np.atleast_2d(labels) != 0, [(0, 0), (1, 0)]), frames.astype(int))


def vary(film: Film, random: np.random.Generator) -> Film:
    """The film as another encoder might see it, perhaps in part, and with a few shots missing."""
    features, hues, seconds, gradual, *_ = film.shots
    kept = np.arange(len(seconds))[excerpt(len(seconds), len(seconds), random)]
    kept = kept[(random.random(len(kept)) > random.uniform(0, 0.15)) | (kept == kept[0])]
    starts = np.diff(np.cumsum(film.starts, 1)[:, kept], prepend=0) > 0
    features = features[kept].sign() * features[kept].abs() ** random.uniform(0.5, 1.1)
    features = features * torch.from_numpy(random.lognormal(0, 0.5, features.shape[1])).float()
    hues = None if hues is None or random.random() < 0.1 else hues[kept]
    return Film(film.name, Shots(features, hues, seconds[kept] * random.lognormal(0, 0.2), gradual[kept]), starts)


def excerpt(count: int, longest: int, random: np.random.Generator) -> slice:
    """Usually the `longest` run of shots; sometimes a short one, so that short videos are learned too."""
    length = min(count, longest if random.random() < 0.6 else int(np.exp(random.uniform(np.log(3), np.log(120)))))
    start = int(random.integers(count - length + 1))
    return slice(start, start + length)
