"""Films assembled from real shots, cut to MovieNet's lengths of scenes and shots."""

from typing import NamedTuple

import numpy as np
import torch

from tpcli.datasets.generated.scenes.library import Library
from tpcli.datasets.generated.scenes.pool import Pool, rows_of
from tpcli.datasets.generated.scenes.soundtrack import soundtrack
from tpcli.datasets.generated.simulated_films import draw_gradual, plot_story
from tpcli.datasets.shot_features import Film, excerpt
from tpcli.features.audio_cues import TICKS_A_SECOND

LONGEST = 120  # shots

Movie = tuple[np.ndarray, np.ndarray]  # each shot's seconds, and whether a scene starts with it


class Cut(NamedTuple):
    rows: np.ndarray  # as in the pool
    seconds: np.ndarray
    starts: np.ndarray


class Assembler:
    """Each public method makes a film of one genre."""

    def __init__(self, library: Library, movies: list[Movie], random: np.random.Generator) -> None:
        self.pool, self.programmes, self.movies, self.random = Pool(library, random), library.programmes, movies, random
        heard = [film.shots.audio.numpy() for film in library.programmes if film.shots.audio is not None]
        self.tracks = [track - np.quantile(track.mean(1), 0.95).astype(np.float32) - 30 for track in heard]

    def story(self) -> Film:
        seconds, starts = self._movie()
        return self._finished(Cut(self.pool.story(plot_story(starts, self.random)), seconds, starts))

    def dialogue(self) -> Film:
        """Scenes that each cut between two or three set-ups, in turn or not. Half of these films are one scene."""
        random, (seconds, starts) = self.random, self._movie()
        if random.random() < 0.5:
            seconds = seconds[: random.integers(3, 40)]
            starts = np.zeros(len(seconds), bool)
        if random.random() < 0.3:
            seconds = np.full(len(seconds), random.uniform(1, 6))
        shots = []
        for count in _scene_lengths(starts):
            number = random.choice([2, 2, 3])
            setups = self.pool.any(number) if random.random() < 0.5 else self.pool.near(self.pool.any(1)[0], number)
            steps = random.integers(1, number, count) if random.random() < 0.6 else np.ones(count, int)
            shots.append(setups[np.cumsum(steps) % number])
        return self._finished(Cut(self.pool.again(np.concatenate(shots)), seconds, starts))

    def presenter(self) -> Film:
        """Cutaways that return to a presenter, whose own shots have jump cuts. A new scene has a new place."""
        random, (seconds, starts) = self.random, self._movie()
        starts = starts & (random.random(len(starts)) < random.uniform(0, 0.8))
        leaves, comes_back, shots = random.uniform(0.3, 0.9), random.uniform(0.25, 0.8), []
        for count in _scene_lengths(starts):
            host, away = self.pool.any(1)[0], False
            for index, cutaway in enumerate(self.pool.any(count)):
                away = 0 < index < count - 1 and random.random() < (1 - comes_back if away else leaves)
                shots.append(cutaway if away else host)
        return self._finished(Cut(self.pool.again(np.array(shots)), seconds * random.uniform(1, 2.5), starts))

    def essay(self) -> Film:
        """Mostly unrelated pictures under a narrator, many on one backdrop. Few of them start a scene."""
        random, (_, starts) = self.random, self._movie()
        count = len(starts)
        starts = starts & (random.random(count) < random.uniform(0.4, 1))
        subjects = np.cumsum(starts | (random.random(count) < random.uniform(0.6, 0.95)))
        rows, backdrop = self.pool.again(self.pool.any(count + 1)[subjects]), self.pool.rows[self.pool.any(1)]
        on_backdrop = (random.random(count + 1) < random.uniform(0.25, 0.6))[subjects]
        rows += (on_backdrop * random.uniform(0.4, 0.8, count))[:, None] * (backdrop - rows)
        seconds = random.uniform(2, 6) * random.lognormal(0, 0.7, count)
        return self._finished(Cut(rows, seconds, starts), may_be_silent=False)

    def tape(self) -> Film:
        """Unrelated recordings end to end. Most are one shot long."""
        random, several = self.random, self.random.choice([0, 0, 0.15, 0.4])
        counts = [random.integers(2, 5) if random.random() < several else 1 for _ in range(random.integers(3, 25))]
        firsts = self.pool.any(len(counts))
        shots = np.repeat(firsts, np.array(counts))
        starts = np.diff(shots, prepend=shots[0]) != 0
        usual = np.exp(random.uniform(np.log(2.5), np.log(30)))
        seconds = usual * random.lognormal(0, random.choice([0, 0.3, 0.7]), len(shots))
        rows = self.pool.again(shots) if several else self.pool.rows[shots]
        return self._finished(Cut(rows, seconds, starts))

    def reordered(self) -> Film:
        """Scenes of real programmes in a new order, with their own audio. Shots are dropped inside scenes too."""
        random, mixed = self.random, self.random.random() < 0.3
        film, picks = self._programme(), list[tuple[Film, np.ndarray]]()
        for scene in random.permutation(12)[: random.integers(1, 9)]:
            film = self._programme() if mixed else film
            edges = np.unique([0, *np.flatnonzero(film.starts[0]), film.starts.shape[1]])
            if scene < len(edges) - 1 or not picks:
                first, end = edges[scene % (len(edges) - 1) :][:2]
                shots = np.arange(first, min(end, first + random.integers(6, 40)))
                picks.append((film, shots[(random.random(len(shots)) > 0.12) | (shots == first)]))
        return self._joined(picks)

    def programme(self) -> Film:
        """Part of a real programme as it is."""
        film = self._programme()
        shots = np.arange(film.starts.shape[1])
        return self._joined([(film, shots[excerpt(len(shots), LONGEST, self.random)])])._replace(name=film.name)

    def _programme(self) -> Film:
        odds = np.array([film.starts.shape[1] for film in self.programmes]) ** 0.5
        return self.programmes[self.random.choice(len(odds), p=odds / odds.sum())]

    def _movie(self) -> Movie:
        seconds, starts = self.movies[self.random.integers(len(self.movies))]
        part = excerpt(len(seconds), LONGEST, self.random)
        return seconds[part].clip(0.1, 90), np.append(False, starts[part][1:])

    def _joined(self, picks: list[tuple[Film, np.ndarray]]) -> Film:
        rows, seconds, gradual, fades, starts, audio = ([] for _ in range(6))
        for film, chosen in picks:
            shots = film.shots
            assert shots.pixels
            rows.append(rows_of(shots)[chosen])
            seconds.append(shots.seconds.numpy()[chosen])
            gradual.append(shots.gradual.numpy()[chosen])
            fades.append(shots.pixels.fade.numpy()[chosen])
            starts.append(film.starts[:, chosen] | (chosen == chosen[0]))
            if shots.audio is not None:
                edges = np.round(np.append(0, shots.seconds.double().cumsum(0)) * TICKS_A_SECOND).astype(int)
                audio.append([shots.audio[edges[shot] : edges[shot + 1]] for shot in chosen])
        joined = self.pool.shots(*map(np.concatenate, (rows, seconds, gradual, fades)))
        if len(audio) == len(picks) and self.random.random() < 0.75:
            pieces = [piece for own in audio for piece in own]
            lengths = torch.tensor([max(len(piece), 0.1) / TICKS_A_SECOND for piece in pieces])
            joined = joined._replace(audio=torch.cat(pieces), seconds=lengths)
        return Film("assembled", joined, np.concatenate(starts, 1))

    def _finished(self, cut: Cut, may_be_silent: bool = True) -> Film:
        """Add titles and blank shots, transitions, and a soundtrack."""
        random = self.random
        for cards in (self.pool.titles, self.pool.blanks):
            if len(cards) and random.random() < 0.2:
                cut = self._with_cards(cut, cards, opens_scene=cards is self.pool.titles)
        gradual = draw_gradual(cut.starts, random)
        fades = gradual & (random.random(len(gradual)) < np.where(cut.starts, 0.6, 0.12))
        shots = self.pool.shots(cut.rows, cut.seconds, gradual, fades)
        audio = soundtrack(cut.seconds, cut.starts, self.tracks, random, may_be_silent)
        return Film(
            "assembled", shots._replace(audio=None if audio is None else torch.from_numpy(audio)), cut.starts[None]
        )

    def _with_cards(self, cut: Cut, cards: np.ndarray, opens_scene: bool) -> Cut:
        """A title opens its scene, and a blank shot closes the one before. A few lie inside scenes."""
        random = self.random
        odds = np.where(cut.starts, random.uniform(0.15, 0.9), random.uniform(0, 0.02))
        places = np.flatnonzero(random.random(len(odds)) < odds)
        starts = cut.starts.copy()
        starts[places] &= not opens_scene
        return Cut(
            np.insert(cut.rows, places, self.pool.rows[random.choice(cards, len(places))], 0),
            np.insert(cut.seconds, places, random.uniform(0.6, 5, len(places))),
            np.insert(starts, places, cut.starts[places] & opens_scene),
        )


def _scene_lengths(starts: np.ndarray) -> np.ndarray:
    return np.diff([0, *np.flatnonzero(starts), len(starts)])
