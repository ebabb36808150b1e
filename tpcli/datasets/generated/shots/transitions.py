"""Gradual transitions. Each mixes the overlapping pictures of an old and a new shot, both [frames, 36, 64, 3]."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from tpcli.datasets.generated.chance import Dice
from tpcli.datasets.generated.shots.camera import HEIGHT, WIDTH
from tpcli.datasets.generated.shots.disturbances import X, Y, graphic, paint

LONGEST_REST = 60  # frames of flat colour inside one fade; a longer rest is a blank shot


def dissolve(dice: Dice, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    share = dice.ramp(len(old))[:, None, None, None]
    style = dice.pick({"plain": 8, "film": 1, "additive": 1})
    if style == "film":  # mixed as light rather than as code values
        return np.sqrt(old**2 * (1 - share) + new**2 * share)
    mixed = old + (new - old) * share
    return mixed * (1 + 2.4 * share * (1 - share)) if style == "additive" else mixed


def fade(dice: Dice, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Out to a flat colour, perhaps a rest there, and in again. Either half may be a cut."""
    count = len(old)
    rest = min(LONGEST_REST, int(count * dice.pick({0.0: 4, dice.uniform(0, 0.65): 6})))
    out = round((count - rest) * dice.pick({dice.uniform(0.35, 0.65): 7, 0.0: 1.2, 1.0: 1.8}))
    if count < 10 and dice.chance(0.2):  # too short to be a shot of its own
        rest, out = count, 0
    colour = dice.pick({0: 78, 255: 16, dice.uniform(10, 200): 6})
    shown = np.concatenate([dice.ramp(out)[::-1], np.zeros(rest, np.float32), dice.ramp(count - rest - out)])
    pictures, shown = np.concatenate([old[:out], new[out:]]), shown[:, None, None, None]
    if dice.chance(0.15):  # by exposure, so that the highlights or the shadows go last
        return np.clip(pictures + (1 - shown) * (255 if colour > 128 else -pictures.max()), 0, 255)
    return colour + (pictures - colour) * shown


def wipe(dice: Dice, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Each pixel changes over at its own moment, given by a pattern."""
    angle = dice.choice((0, np.pi / 2, dice.uniform(0, np.pi)))
    line = X * np.cos(angle) + Y * np.sin(angle)
    blocks = dice.noise(dice.length(1, 9), dice.length(3, 16))
    patterns = [
        *[line] * 6,
        np.abs(line),  # barn doors
        np.hypot(X, Y * 0.56),  # iris
        np.maximum(np.abs(X), np.abs(Y)),  # box
        np.arctan2(X, Y),  # clock
        (line * dice.uniform(1, 5)) % 1,  # blinds
        *[cv2.resize(blocks, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)] * 2,
        cv2.resize(blocks, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC),
    ]
    moment = dice.choice(patterns) * dice.sign()
    moment, soft = (moment - moment.min()) / np.ptp(moment), dice.scale(0.02, 0.6)
    done = dice.ramp(len(old))[:, None, None]
    if len(old) < 16 and dice.chance(0.3):  # a few pieces come first, and the rest all at once
        done = done * dice.uniform(0.3, 0.7)
    share = np.clip((done * (1 + soft) - moment) / soft, 0, 1).astype(np.float32)
    pictures = old + (new - old) * share[..., None]
    if dice.chance(0.25):  # a coloured edge, or the back of a turning page
        paint(pictures, dice.colour(), np.minimum(1, 8 * share * (1 - share)))
    return pictures


def logo_wipe(dice: Dice, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """A graphic covers the old shot and uncovers the new, as around a replay."""
    card = np.full_like(old[0], dice.colour())
    paint(card, *graphic(dice, card))
    cards = np.stack([_zoomed(card, zoom) for zoom in np.linspace(1, dice.scale(1, 1.6), len(old))])
    edge, move = max(2, int(len(old) * dice.uniform(0.2, 0.5))), dice.choice((wipe, wipe, slide, zoom))
    cards[:edge], cards[-edge:] = move(dice, old[:edge], cards[:edge]), move(dice, cards[-edge:], new[-edge:])
    return cards


def slide(dice: Dice, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The new shot pushes the old one out or covers it, or the old one slides off."""
    axis, flip = dice.pick({2: 2, 1: 1}), dice.chance(0.5)
    old_moves, new_moves = dice.choice([(True, True), (True, True), (False, True), (True, False)])
    old, new = (np.moveaxis(pictures, axis, 1)[:, :: -1 if flip else 1] for pictures in (old, new))
    size, pictures = old.shape[1], np.empty_like(old)
    for index, share in enumerate(dice.ramp(len(old))):
        come = int(np.clip(share * size, 1, size - 1))
        pictures[index, :-come] = old[index, come:] if old_moves else old[index, :-come]
        pictures[index, -come:] = new[index, :come] if new_moves else new[index, -come:]
    return np.moveaxis(pictures[:, :: -1 if flip else 1], 1, axis)


def zoom(dice: Dice, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The new shot grows over the old, or the old shrinks away."""
    backwards, spin = dice.chance(0.4), dice.choice((0, 0, dice.uniform(-180, 180)))
    under, over = (new[::-1].copy(), old[::-1]) if backwards else (old.copy(), new)
    for picture, inset, share in zip(under, over, dice.ramp(len(old)), strict=True):
        matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), spin * (1 - float(share)), 0.1 + 0.9 * float(share))
        cover = cv2.warpAffine(np.ones_like(X), matrix, (WIDTH, HEIGHT))
        paint(picture, cv2.warpAffine(inset, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE), cover)
    return under[::-1] if backwards else under


def blur_through(dice: Dice, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The old shot blurs, streaks or rushes at the lens, and the new one settles from the same."""
    across, down = dice.choice([(4, 4), (9, 0.1), (0.1, 6), (1.5, 1.5)])
    rush, sharpness, pictures = dice.choice((0, 0, 1.5)), dice.scale(1, 8), np.empty_like(old)
    for index, share in enumerate(dice.ramp(len(old)).tolist()):
        depth, mix = 1 - abs(2 * share - 1), min(1, max(0, (share - 0.5) * sharpness + 0.5))
        picture = _zoomed(old[index] * (1 - mix) + new[index] * mix, 1 + rush * depth**2)
        pictures[index] = cv2.GaussianBlur(picture, (0, 0), across * depth + 0.01, sigmaY=down * depth + 0.01)
    return pictures


def _zoomed(picture: np.ndarray, factor: float) -> np.ndarray:
    return cv2.warpAffine(picture, cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 0, factor), (WIDTH, HEIGHT))


class Transition(NamedTuple):
    kind: str
    mix: Callable[[Dice, np.ndarray, np.ndarray], np.ndarray]
    shortest: int  # frames
    longest: int


# Each transition with how often it is drawn, among these.
TRANSITIONS = {
    Transition("dissolve", dissolve, 1, 8): 10,
    Transition("dissolve", dissolve, 8, 64): 36,
    Transition("dissolve", dissolve, 64, 150): 2.5,
    Transition("dissolve", dissolve, 150, 230): 2,
    Transition("fade", fade, 4, 16): 7,
    Transition("fade", fade, 16, 100): 20,
    Transition("fade", fade, 100, 180): 2,
    Transition("wipe", wipe, 4, 40): 12,
    Transition("wipe", wipe, 30, 110): 11,
    Transition("wipe", logo_wipe, 10, 45): 3,
    Transition("other", slide, 5, 30): 3.5,
    Transition("other", zoom, 6, 30): 2,
    Transition("other", blur_through, 4, 30): 4,
}
