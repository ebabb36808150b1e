"""Every real shot of a library in one table, from which the pictures of new films are drawn."""

import numpy as np
import torch

from tpcli.datasets.generated.scenes.library import Library
from tpcli.datasets.generated.simulated_films import Story
from tpcli.features.shot_similarity import Pixels, Shots

PLAIN = 0.6  # of a picture, in a title or a graphic


class Pool:
    """A shot's row is the features of its first, mean and last pictures, its hues, how plain it is, and how blank."""

    def __init__(self, library: Library, random: np.random.Generator) -> None:
        recordings = [*library.clips, *(film.shots for film in library.programmes)]
        self.rows, self.random = np.concatenate([rows_of(shots) for shots in recordings]), random
        self.width = recordings[0].features.shape[1]
        sizes = [len(shots.seconds) for shots in recordings]
        self._recording, odds = np.repeat(np.arange(len(sizes)), sizes), np.repeat(np.power(sizes, -0.6), sizes)
        self.blanks = np.flatnonzero(self.rows[:, -1] > 0.9)
        self.titles = np.flatnonzero((self.rows[:, -2] > PLAIN) & (self.rows[:, -1] == 0))
        odds[self.blanks] = 0
        odds[self.titles] /= 4
        self._odds, self._mean = np.cumsum(odds / odds.sum()), np.average(self.rows, 0, odds)

    def any(self, count: int) -> np.ndarray:
        """The numbers of some shots. A programme's many do not crowd out the clips."""
        return np.searchsorted(self._odds, self.random.random(count)).clip(max=len(self.rows) - 1)

    def near(self, shot: int, count: int) -> np.ndarray:
        """Shots that lie close to one in its own recording, or in the next by name."""
        return (shot + self.random.permutation(np.arange(-count, count + 1))[:count]) % len(self.rows)

    def again(self, shots: np.ndarray) -> np.ndarray:
        """Rows for these shots. One that is shown twice is not quite the same."""
        stray = self.random.uniform(0, 0.3) * self.random.random((len(shots), 1))
        rows = self.rows[shots]
        rows[:, :-2] += (stray * (self.rows[self.any(len(shots))] - rows))[:, :-2]
        return rows

    def story(self, story: Story) -> np.ndarray:
        """Rows that blend real shots, which stand for the film's look, and each place, scene, set-up and subject."""
        uniform, count = self.random.uniform, len(story.scene)
        parts = [
            (story.place, uniform(0.5, 1.1) * story.belongs),
            (story.scene, uniform(0.2, 0.6) * story.belongs),
            (story.setup, uniform(0.6, 1.3)),
            (story.subject, uniform(0.3, 1)),
            (np.arange(count), uniform(0.25, 0.8)),
        ]
        variety = np.exp(uniform(np.log(0.4), np.log(1.1)))  # a film's shots are more alike than unrelated ones
        scale = variety / np.sqrt(sum(np.max(weight) ** 2 for _, weight in parts))
        look = self._mean + (self.rows[self.any(1)] - self._mean) * np.sqrt(max(0, 1 - variety**2))
        for groups, weight in parts:
            look = look + scale * weight * (self.rows[self.any(groups.max() + 1)[groups]] - self._mean)
        look[:, -2:] = self.rows[self.any(count)[story.setup], -2:] * [uniform(0.3, 1), 0]
        return look.clip(min=0).astype(np.float32)

    def shots(self, rows: np.ndarray, seconds: np.ndarray, gradual: np.ndarray, fades: np.ndarray) -> Shots:
        sizes = [self.width] * 3 + [rows.shape[1] - 3 * self.width - 2, 1, 1]
        first, mean, last, hues, plain, blank = torch.from_numpy(rows).split(sizes, 1)
        pixels = Pixels(first, last, plain[:, 0], blank[:, 0], torch.from_numpy(fades).float())
        return Shots(mean, hues, torch.from_numpy(seconds).float(), torch.from_numpy(gradual), pixels)


def rows_of(shots: Shots) -> np.ndarray:
    assert shots.pixels and shots.hues is not None
    first, last, plain, blank, _ = shots.pixels
    return torch.cat([first, shots.features, last, shots.hues, plain[:, None], blank[:, None]], 1).numpy()
