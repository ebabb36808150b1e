"""What a whole reel shares, across its edits: its light, a grade, bars, a logo, and noise."""

import cv2
import numpy as np

from tpcli.datasets.generated.chance import Dice
from tpcli.datasets.generated.shots.camera import HEIGHT, WIDTH
from tpcli.datasets.generated.shots.disturbances import captions, flashes, graphic, paint


def finish(dice: Dice, pictures: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return the reel as uint8 frames."""
    if dice.chance(0.05):
        _strobe(dice, pictures)
    if dice.chance(0.08):  # flashes fall anywhere, cuts included
        for _ in range(dice.randint(2, 12)):
            flashes(dice, pictures, other)
    pictures = _grade(dice, pictures)
    if dice.chance(0.06):
        pictures = _worn(dice, pictures)
    if dice.chance(0.25):
        pictures = _box(dice, pictures, other)
    if dice.chance(0.12):
        paint(pictures, *graphic(dice, other))
    if dice.chance(0.08):
        captions(dice, pictures, other)  # subtitles run across cuts
    if dice.chance(0.4):  # each keyframe redraws a still picture a little differently
        period, strength = dice.length(12, 250), dice.scale(0.3, 2.5)
        for start in range(0, len(pictures), period):
            pictures[start : start + period] += cv2.resize(dice.noise(18, 32), (WIDTH, HEIGHT))[..., None] * strength
    if dice.chance(0.3):
        grain = dice.noise(32, HEIGHT, WIDTH, 1) * dice.scale(0.3, 3)
        pictures += grain[dice.choices(range(32), k=len(pictures))]
    return np.clip(pictures + 0.5, 0, 255).astype(np.uint8)


def with_own_look(dice: Dice, pictures: np.ndarray, other: np.ndarray) -> np.ndarray:
    """In a compilation each shot has its own grade, bars and logo, and those take part in its transitions."""
    if dice.chance(0.3):
        pictures = _grade(dice, pictures)
    if dice.chance(0.35):
        pictures = _box(dice, pictures, other)
    if dice.chance(0.25):
        paint(pictures, *graphic(dice, other))
    return pictures.clip(0, 255)


def _strobe(dice: Dice, pictures: np.ndarray) -> None:
    """Stage lights or a beacon: a regular beat of bright frames among dim ones."""
    period = dice.scale(2, 14)
    phase = (np.arange(len(pictures)) + dice.uniform(0, period)) % period
    lit = phase < max(1, period * dice.uniform(0, 0.5))
    pictures[~lit] *= dice.uniform(0.25, 1)
    tint = np.abs(1 + dice.noise(3) * dice.choice((0, 0.3)))
    pictures[lit] = np.minimum(pictures[lit] * dice.uniform(1.1, 2.2) * tint + dice.uniform(0, 60), 255)


def _worn(dice: Dice, pictures: np.ndarray) -> np.ndarray:
    """Old film or tape: every frame has its own exposure and its own place in the gate, and some have dirt."""
    gains = np.exp(dice.noise(len(pictures)) * dice.scale(0.02, 0.25))
    shifts = dice.noise(len(pictures), 2) * [dice.scale(0.02, 0.3), dice.scale(0.05, 0.6)]
    dirty = dice.scale(0.005, 0.4)
    for picture, gain, (x, y) in zip(pictures, gains, shifts, strict=True):
        matrix = np.array([[1, 0, x], [0, 1, y]])
        picture[:] = cv2.warpAffine(picture, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE) * gain
        if dice.chance(dirty):
            top, left = dice.randrange(HEIGHT), dice.randrange(WIDTH)
            picture[top : top + dice.length(1, 12), left : left + dice.length(1, 3)] *= dice.scale(0.3, 2)
    return pictures


def _grade(dice: Dice, pictures: np.ndarray) -> np.ndarray:
    """One palette for every shot, so that colour alone does not give a cut away."""
    saturation = dice.pick({1.0: 6, 0.0: 1, dice.uniform(0.1, 0.6): 2, 1.4: 1})
    matrix = saturation * np.eye(3) + (1 - saturation) / 3
    if dice.chance(0.25):
        matrix *= np.array([[dice.uniform(0.45, 1.1)] for _ in range(3)])
    if dice.chance(0.2):
        matrix *= dice.scale(0.07, 0.8)
    lift = np.full((3, 1), dice.pick({0.0: 8, dice.uniform(0, 40): 2}))
    return cv2.transform(pictures.reshape(-1, WIDTH, 3), np.hstack([matrix, lift])).reshape(pictures.shape)


def _box(dice: Dice, pictures: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Letterbox, pillarbox, or a picture set in a still frame."""
    top, left = dice.choice([(dice.randint(2, 6), 0), (dice.randint(3, 5), 0), (0, 8), (0, 21), (4, 7)])
    boxed = np.empty_like(pictures)
    boxed[:] = other if dice.chance(0.12) else 0
    for frame, picture in zip(boxed, pictures, strict=True):
        frame[top : HEIGHT - top, left : WIDTH - left] = cv2.resize(picture, (WIDTH - 2 * left, HEIGHT - 2 * top))
    return boxed
