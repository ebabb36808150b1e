"""Soundtracks for assembled films, as spectrograms cut from real ones.

No splice gives a scene away: a spectrogram has no click, and the audio is also spliced and dipped inside scenes.
"""

from itertools import pairwise

import numpy as np

from tpcli.features.audio_cues import BANDS, TICKS_A_SECOND


def soundtrack(
    seconds: np.ndarray,
    starts: np.ndarray,
    tracks: list[np.ndarray],
    random: np.random.Generator,
    may_be_silent: bool = True,
) -> np.ndarray | None:
    """[ticks, bands] in decibels. Some films are silent, and some have one track that is unrelated to the picture."""
    edges = np.round(np.append(0, np.cumsum(seconds)) * TICKS_A_SECOND).astype(int)
    manner = random.choice(["silent", "bed", "follows"], p=[0.2, 0.12, 0.68])
    if (manner == "silent" and may_be_silent) or not tracks:
        return None
    home = tracks[random.integers(len(tracks))]
    if manner == "bed":
        return _passage(home, edges[-1], random)
    cuts = edges[:-1]
    changed = cuts[_some(starts, random.uniform(0.2, 0.9), random.uniform(0, 0.15), random)]
    overlapped = changed + random.normal(0, TICKS_A_SECOND, len(changed)) * (random.random(len(changed)) < 0.4)
    anywhere = random.integers(edges[-1], size=int(seconds.sum() * random.uniform(0, 1 / 25)))
    splices = np.unique(np.r_[0, overlapped, anywhere, edges[-1]].clip(0, edges[-1]).astype(int))
    variety, colouring = random.choice([0, 0.3, 0.8]), random.uniform(0, 1)
    passages = []
    for start, end in pairwise(splices):
        track = tracks[random.integers(len(tracks))] if random.random() < variety else home
        colour = random.normal(0, 3) + np.cumsum(random.normal(0, 1, BANDS))
        passages.append(_passage(track, end - start, random) + np.float32(colouring) * colour.astype(np.float32))
    decibels = np.concatenate(passages)
    if random.random() < 0.4:  # a score, which fills the gaps between words
        decibels = np.maximum(decibels, np.median(decibels, 0) - np.float32(random.uniform(0, 10)))
    paused = cuts[_some(starts, random.uniform(0.45, 0.95), random.uniform(0, 0.08), random)]
    for moment in (*paused, *anywhere[::2]):
        _dip(decibels, moment, random)
    return decibels


def _some(starts: np.ndarray, at_scenes: float, elsewhere: float, random: np.random.Generator) -> np.ndarray:
    return random.random(len(starts)) < np.where(starts, at_scenes, elsewhere)


def _passage(track: np.ndarray, ticks: int, random: np.random.Generator) -> np.ndarray:
    return track[(random.integers(len(track)) + np.arange(ticks)) % len(track)]


def _dip(decibels: np.ndarray, moment: int, random: np.random.Generator) -> None:
    """The audio dies away before the moment, and comes back soon after."""
    lead, lag, depth = np.exp(random.uniform(np.log([0.4, 0.1, 6]), np.log([2.5, 1.5, 30])))
    ticks = np.arange(
        max(0, moment - round(lead * TICKS_A_SECOND)), min(len(decibels), moment + round(lag * TICKS_A_SECOND))
    )
    share = np.interp((ticks - moment) / TICKS_A_SECOND, [-lead, -lead * 0.4, lag * 0.5, lag], [0, 1, 1, 0])
    decibels[ticks] -= (depth * share[:, None]).astype(np.float32)
