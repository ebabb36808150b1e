"""Films with MovieNet's real scenes and shot lengths and invented features, to teach how scenes are built."""

import tarfile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np
import torch

from tpcli.core.errors import DatasetError
from tpcli.features.shot_similarity import Shots

RATE = 24  # MovieNet states none; its metrics assume this
FEATURES = 96
LARGEST_FILE = 2**20  # bytes; the longest film's list is a tenth of this


def read_movienet(archive: Path) -> list[tuple[np.ndarray, np.ndarray]]:
    """Read `label318/` and `shot_movie318/` in a tar file. Returns each film's shot seconds and scene-start flags."""
    try:
        with tarfile.open(archive) as tar:
            tables = {
                PurePosixPath(member.name).parts[-2:]: np.loadtxt(file, dtype=int, ndmin=2, usecols=(0, 1))
                for member in tar
                if member.name.endswith(".txt") and member.size < LARGEST_FILE and (file := tar.extractfile(member))
            }
    except (OSError, ValueError, tarfile.TarError) as error:
        raise DatasetError(f"{archive}: not a tar file of MovieNet's labels ({str(error).splitlines()[0]})") from error
    films = []
    for (*folder, name), labels in sorted(tables.items()):
        if folder == ["label318"] and (shots := tables.get(("shot_movie318", name))) is not None:
            count = min(len(shots), len(labels) + 1)
            films.append(((shots[:count, 1] - shots[:count, 0] + 1) / RATE, np.append(0, labels[: count - 1, 1]) != 0))
    if not films:
        raise DatasetError(f"{archive}: it holds no film with files in both label318/ and shot_movie318/")
    return films


class Story(NamedTuple):
    """For each shot, the number of each thing that it shows. Places and set-ups recur."""

    scene: np.ndarray
    place: np.ndarray
    setup: np.ndarray
    subject: np.ndarray
    belongs: np.ndarray  # [shots, 1]: how much of its place it shows; little in openers and inserts


def plot_story(starts: np.ndarray, random: np.random.Generator) -> Story:
    count, scene = len(starts), np.cumsum(starts)
    place = _recurring(np.arange(scene[-1] + 1) == 0, random.uniform(0.05, 0.35), random)[scene]
    returns = random.beta(1.2, 1.2, scene[-1] + 1)[scene] * random.uniform(0.2, 1)  # dialogue or montage
    setup = _recurring(starts, returns, random)
    subject = random.integers(random.integers(3, 20), size=count)[setup]
    belongs = np.where(random.random(count) < np.where(starts, 0.3, 0.12), 0.35, 1)[setup, None]
    return Story(scene, place, setup, subject, belongs)


def draw_gradual(starts: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Where a film has dissolves and fades at all, they favour changes of scene."""
    odds = random.choice([0, 0.01, 0.03, 0.1, 0.5]) * np.where(starts, random.uniform(2, 10), 1)
    return random.random(len(starts)) < odds / (1 + odds)


def simulate(seconds: np.ndarray, starts: np.ndarray, random: np.random.Generator) -> Shots:
    """A shot's look is the sum of its place, its camera set-up, its subject and noise. Set-ups recur within a scene."""
    count = len(seconds)
    scene, place, setup, subject, belongs = plot_story(starts, random)

    def look(place_share: float) -> torch.Tensor:
        def each(groups: np.ndarray, low: float, high: float) -> np.ndarray:
            return random.normal(size=(groups.max() + 1, FEATURES))[groups] * random.uniform(low, high)

        drift = np.cumsum(random.normal(size=(count, FEATURES)), 0) * random.uniform(0, 0.06)
        where = each(place, 0.5, 1.1) + each(scene, 0.2, 0.6) + drift
        total = (
            place_share * belongs * where
            + each(setup, 0.6, 1.3)
            + each(subject, 0.3, 1)
            + each(np.arange(count), 0.3, 0.8)
        )
        # Real features vary mostly along a few directions, so unrelated shots often look alike.
        return torch.from_numpy(total * np.arange(2, FEATURES + 2) ** -random.uniform(0.4, 0.8)).float()

    features = look(1.0)
    colours = look(1.1)[:, :24] + features[:, :24] * 0.7
    gradual = draw_gradual(starts, random)
    return Shots(features + 3, (colours + 3).square(), torch.from_numpy(seconds), torch.from_numpy(gradual))


def _recurring(restarts: np.ndarray, returns: np.ndarray | float, random: np.random.Generator) -> np.ndarray:
    """Give each item an identity: its own, or with chance `returns` that of a recent item since the last restart."""
    identity, first = np.arange(len(restarts)), 0
    again, back = random.random(len(restarts)) < returns, 1 + random.geometric(0.55, len(restarts))
    for index, restart in enumerate(restarts):
        first = index if restart else first
        if again[index] and index - back[index] >= first:
            identity[index] = identity[index - back[index]]
    return identity
