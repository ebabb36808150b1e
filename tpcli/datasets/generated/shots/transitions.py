"""Gradual transitions. Each mixes the overlapping pictures of an old and a new shot, both [frames, 36, 64, 3]."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from tpcli.datasets.generated.chance import Dice
from tpcli.datasets.generated.shots.camera import HEIGHT, WIDTH
from tpcli.datasets.generated.shots.disturbances import X, Y, graphic, paint

LONGEST_REST = 2.2  # seconds of flat colour inside one fade; a longer rest is a blank shot
VISIBLE = 0.025  # of a transition's greatest change; frames nearer than this to a shot belong to that shot


def dissolve(dice: Dice, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    share = dice.ramp(len(old))[:, None, None, None]
    style = dice.pick({"plain": 8, "film": 1, "additive": 1})
    if style == "film":  # mixed as light rather than as code values
        return np.sqrt(old**2 * (1 - share) + new**2 * share)
    mixed = old + (new - old) * share
    return mixed * (1 + 2.4 * share * (1 - share)) if style == "additive" else mixed


def fade(dice: Dice, old: np.ndarray, new: np.ndarray, rate: float = 25) -> np.ndarray:
    """Out to a flat colour, perhaps a rest there, and in again. Either half may be a cut."""
    count = len(old)
    rest = min(int(LONGEST_REST * rate), int(count * dice.pick({0.0: 4, dice.uniform(0, 0.65): 6})))
    halves = {dice.uniform(0.35, 0.65): 5, dice.uniform(0.1, 0.9): 3, 0.0: 1, 1.0: 1.4}
    out = round((count - rest) * dice.pick(halves))
    if count < min(10, 0.4 * rate) and dice.chance(0.2):  # too short to be a shot of its own
        rest, out = count, 0
    colour = dice.pick({0: 72, 255: 22, dice.uniform(10, 200): 6})
    shown = np.concatenate([dice.ramp(out)[::-1], np.zeros(rest, np.float32), dice.ramp(count - rest - out)])
    pictures, shown = np.concatenate([old[:out], new[out:]]), shown[:, None, None, None]
    shown = shown ** dice.pick({1.0: 3, dice.uniform(1, 2): 1})
    if dice.chance(0.15):  # by exposure, so that the highlights or the shadows go last
        return np.clip(pictures + (1 - shown) * (255 if colour > 128 else -pictures.max()), 0, 255)
    return colour + (pictures - colour) * shown


def wipe(dice: Dice, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Each pixel changes over at its own moment, given by a pattern."""
    moment = _pattern(dice, old[0]) * dice.sign()
    moment = (moment - moment.min()) / (np.ptp(moment) + 1e-6)
    soft = dice.pick({0.02: 3, dice.scale(0.02, 0.5): 4, dice.uniform(0.5, 1.3): 2})
    done = dice.ramp(len(old))[:, None, None]
    if len(old) < 16 and dice.chance(0.3):  # a few pieces come first, and the rest all at once
        done = done * dice.uniform(0.3, 0.7)
    share = np.clip((done * (1 + soft) - moment) / soft, 0, 1).astype(np.float32)
    if dice.chance(0.5):
        share = share * share * (3 - 2 * share)
    pictures = old + (new - old) * share[..., None]
    if soft < 0.4 and dice.chance(0.2):  # a coloured edge, or the back of a turning page
        paint(pictures, dice.colour(), np.minimum(1, 8 * share * (1 - share)))
    return pictures


def _pattern(dice: Dice, picture: np.ndarray) -> np.ndarray:
    angle = dice.choice((0, 0, np.pi / 2, dice.uniform(0, np.pi)))
    line = X * np.cos(angle) + Y * np.sin(angle)
    x, y = (X, Y) if dice.chance(0.7) else (X - dice.uniform(-1, 1), Y - dice.uniform(-1, 1))
    from_side, from_top = 1 + X * dice.sign(), 1 + Y * dice.sign()
    radius, turn = np.hypot(x, y * 0.56), np.arctan2(*dice.sample((x * dice.sign(), y * dice.sign()), 2))
    blocks, blinds = dice.noise(dice.length(2, 9), dice.length(3, 16)), (line * dice.uniform(1, 6)) % 1
    odds_and_patterns = [
        (9, line),
        (2, np.abs(line)),  # barn doors
        (2, radius),  # iris
        (0.5, radius * (1.4 + np.cos(turn * dice.randint(3, 8)) * 0.4)),  # star
        (0.5, np.abs(x) + np.abs(y)),  # diamond
        (1, np.maximum(np.abs(x), np.abs(y))),  # box
        (1.5, np.maximum(from_side, from_top)),  # a box from a corner
        (1, from_side * from_top),  # a curve from a corner
        (2, turn),  # clock
        (1, blinds),
        (1, line + blinds * dice.uniform(0.5, 3)),  # blinds that open one after another
        (2, cv2.resize(blocks, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)),
        (1, cv2.resize(blocks, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)),
        (0.5, picture.mean(2) + 8 * line),  # by brightness
    ]
    odds, patterns = zip(*odds_and_patterns, strict=True)
    return dice.choices(patterns, odds)[0]


def logo_wipe(dice: Dice, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """A graphic covers the old shot and uncovers the new, as around a replay."""
    card = np.full_like(old[0], dice.colour())
    paint(card, *graphic(dice, card))
    cards = np.stack([_zoomed(card, zoom) for zoom in np.linspace(1, dice.scale(1, 1.6), len(old))])
    edge, move = max(1, int(len(old) * dice.uniform(0.2, 0.5))), dice.choice((wipe, wipe, slide, zoom))
    cards[:edge], cards[-edge:] = move(dice, old[:edge], cards[:edge]), move(dice, cards[-edge:], new[-edge:])
    return cards


def slide(dice: Dice, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """An edge crosses the picture. Each shot stays, moves with the edge, or is squeezed by it."""
    axis, direction = dice.pick({2: 3, 1: 2}), dice.sign()
    manners = {("move", "move"): 8, ("stay", "move"): 1.5, ("move", "stay"): 1.5, ("squeeze", "squeeze"): 1}
    leaving, coming = dice.pick(manners | {("stay", "squeeze"): 0.5, ("squeeze", "stay"): 0.5})
    old, new = (np.moveaxis(pictures, axis, 2)[:, :, ::direction] for pictures in (old, new))
    size, shares = old.shape[2], dice.ramp(len(old))
    smear, pictures = dice.pick({0.0: 4, dice.uniform(0.2, 0.6): 1}) * size / len(old), np.empty_like(old)
    for index, share in enumerate(shares.tolist()):
        edge = size * (1 - share)
        under = _placed(old[index], edge / size if leaving == "squeeze" else 1, (edge - size) * (leaving == "move"))
        over = _placed(new[index], share if coming == "squeeze" else 1, edge * (coming != "stay"))
        paint(under, over, np.clip(np.arange(size) + 1 - edge, 0, 1))
        pictures[index] = cv2.blur(under, (1 + int(smear), 1))
    return np.moveaxis(pictures[:, :, ::direction], 2, axis)


def squeeze(dice: Dice, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """One shot narrows to a line over the other, or the picture turns round like a card."""
    axis, backwards, turns = dice.choice((1, 2)), dice.chance(0.35), dice.chance(0.2)
    over, under = (np.moveaxis(shot, axis, 2) for shot in ((new[::-1], old[::-1]) if backwards else (old, new)))
    size, pictures = over.shape[2], np.zeros_like(under) if turns else under.copy()
    for index, share in enumerate(dice.ramp(len(old)).tolist()):
        scale = abs(np.cos(np.pi * share)) + 1e-3 if turns else 1 - share
        shown = _placed((under if turns and share > 0.5 else over)[index], scale, size * (1 - scale) / 2)
        paint(pictures[index], shown, np.clip(size * scale / 2 + 0.5 - np.abs(np.arange(size) - (size - 1) / 2), 0, 1))
    return np.moveaxis(pictures[::-1] if backwards else pictures, 2, axis)


def _placed(picture: np.ndarray, scale: float, left: float) -> np.ndarray:
    """The picture, narrowed by `scale`, with its left edge at `left`."""
    smooth = cv2.blur(np.ascontiguousarray(picture), (min(9, round(1 / max(scale, 1e-3))), 1))
    matrix = np.array([[scale, 0, left], [0, 1, 0]], float)
    return cv2.warpAffine(smooth, matrix, picture.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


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
    across, down = dice.choice([(4, 4), (9, 0.1), (dice.uniform(3, 14), 0.1), (0.1, 6), (1.5, 1.5)])
    rush, sharpness, pictures = dice.choice((0, 0, 1.5)), max(1, dice.scale(0.6, 8)), np.empty_like(old)
    for index, share in enumerate(dice.ramp(len(old)).tolist()):
        depth, mix = 1 - abs(2 * share - 1), min(1, max(0, (share - 0.5) * sharpness + 0.5))
        picture = _zoomed(old[index] * (1 - mix) + new[index] * mix, 1 + rush * depth**2)
        pictures[index] = cv2.GaussianBlur(picture, (0, 0), across * depth + 0.01, sigmaY=down * depth + 0.01)
    return pictures


def distort(dice: Dice, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The picture breaks into a mosaic, or ripples, while one shot gives way to the other."""
    ripples, strength, waves = dice.chance(0.35), dice.uniform(2, 8), dice.uniform(3, 12)
    sharpness, pictures = dice.pick({1.0: 2, dice.scale(1, 8): 1}), np.empty_like(old)
    for index, share in enumerate(dice.ramp(len(old)).tolist()):
        depth, mix = strength * (1 - abs(2 * share - 1)), min(1, max(0, (share - 0.5) * sharpness + 0.5))
        picture = old[index] * (1 - mix) + new[index] * mix
        if ripples:
            x = (X + 1) * (WIDTH - 1) / 2 + depth * np.sin(waves * Y + 9 * share)
            y = (Y + 1) * (HEIGHT - 1) / 2 + depth / 2 * np.sin(waves * X + 9 * share)
            pictures[index] = cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        else:
            blocks = round(WIDTH / max(1, depth)), round(HEIGHT / max(1, depth))
            mosaic = cv2.resize(picture, blocks, interpolation=cv2.INTER_LINEAR)
            pictures[index] = cv2.resize(mosaic, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST_EXACT)
    return pictures


def _zoomed(picture: np.ndarray, factor: float) -> np.ndarray:
    return cv2.warpAffine(picture, cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 0, factor), (WIDTH, HEIGHT))


def visible_span(old: np.ndarray, mixed: np.ndarray, new: np.ndarray) -> tuple[int, int]:
    """The frames of a transition that a viewer would give to neither shot. An eased one starts unseen."""
    left, to_come = (np.abs(mixed[:, ::2, ::2] - shot[:, ::2, ::2]).mean((1, 2, 3)) for shot in (old, new))
    start = int(np.argmax(left >= VISIBLE * left.max()))
    return start, max(start + 1, len(mixed) - int(np.argmax(to_come[::-1] >= VISIBLE * to_come.max())))


class Transition(NamedTuple):
    kind: str
    mix: Callable[[Dice, np.ndarray, np.ndarray], np.ndarray]
    shortest: float  # seconds
    longest: float


# Each transition with how often it is drawn: in most reels, and in a montage.
TRANSITIONS = {
    Transition("dissolve", dissolve, 0.04, 0.3): (11, 1),
    Transition("dissolve", dissolve, 0.3, 2.5): (32, 14),
    Transition("dissolve", dissolve, 2.5, 10): (2, 20),
    Transition("fade", fade, 0.16, 0.6): (7, 1),
    Transition("fade", fade, 0.6, 3.5): (19, 7),
    Transition("fade", fade, 3.5, 9): (1, 7),
    Transition("wipe", wipe, 0.16, 0.5): (5, 1),
    Transition("wipe", wipe, 0.5, 2.5): (12, 13),
    Transition("wipe", wipe, 2.5, 9): (1, 16),
    Transition("wipe", logo_wipe, 0.5, 2): (3, 1),
    Transition("other", slide, 0.25, 3): (9, 20),
    Transition("other", squeeze, 0.3, 3): (3, 10),
    Transition("other", zoom, 0.25, 2.5): (2, 2),
    Transition("other", blur_through, 0.16, 3.5): (4, 3),
    Transition("other", distort, 0.3, 3.5): (1, 2.5),
}
