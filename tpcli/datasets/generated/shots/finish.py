"""What a whole reel shares, across its edits: a grade, bars, a logo and a codec's noise."""

import cv2
import numpy as np

from tpcli.datasets.generated.shots.camera import HEIGHT, WIDTH
from tpcli.datasets.generated.shots.chance import Dice
from tpcli.datasets.generated.shots.disturbances import captions, graphic, paint


def finish(dice: Dice, pictures: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return the reel as uint8 frames."""
    pictures = _grade(dice, pictures)
    if dice.chance(0.25):
        pictures = _box(dice, pictures, other)
    if dice.chance(0.12):
        paint(pictures, *graphic(dice, other))
    if dice.chance(0.08):
        captions(dice, pictures, other)  # subtitles pay no heed to cuts
    if dice.chance(0.4):  # each keyframe redraws a still picture a little differently
        period, strength = dice.length(12, 250), dice.scale(0.3, 2.5)
        for start in range(0, len(pictures), period):
            pictures[start : start + period] += cv2.resize(dice.noise(18, 32), (WIDTH, HEIGHT))[..., None] * strength
    if dice.chance(0.3):
        grain = dice.noise(32, HEIGHT, WIDTH, 1) * dice.scale(0.3, 3)
        pictures += grain[dice.choices(range(32), k=len(pictures))]
    return np.clip(pictures + 0.5, 0, 255).astype(np.uint8)


def _grade(dice: Dice, pictures: np.ndarray) -> np.ndarray:
    """One palette for every shot, so that colour alone does not give a cut away."""
    saturation = dice.pick({1.0: 6, 0.0: 1, dice.uniform(0.1, 0.6): 2, 1.4: 1})
    matrix = saturation * np.eye(3) + (1 - saturation) / 3
    if dice.chance(0.25):
        matrix *= np.array([[dice.uniform(0.45, 1.1)] for _ in range(3)])
    if dice.chance(0.2):
        matrix *= dice.uniform(0.2, 0.8)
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
