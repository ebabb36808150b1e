"""Things that change the picture sharply and are not edits. Each alters a shot's pictures in place.

`other` is a frame from some other take, for whatever has to be painted with a texture.
"""

import string

import cv2
import numpy as np

from tpcli.datasets.generated.chance import Dice
from tpcli.datasets.generated.shots.camera import HEIGHT, WIDTH

Y, X = np.mgrid[-1 : 1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j].astype(np.float32)


def flashes(dice: Dice, pictures: np.ndarray, other: np.ndarray) -> None:
    """Flash bulbs, lightning and strobes."""
    strength = np.zeros(len(pictures) + 20, np.float32)
    start = dice.randrange(len(pictures))
    for _ in range(dice.pick({1: 3, 2: 1, dice.randint(3, 12): 1.5})):
        length = dice.length(1, 8)
        if start + length < len(pictures) - 1 and start > 1:
            strength[start : start + length] = dice.scale(0.3, 2.5) * dice.uniform(0.4, 1) ** np.arange(length)
        start += length + dice.length(1, 12)
    _light(dice, pictures, strength[: len(pictures)])


def light_change(dice: Dice, pictures: np.ndarray, other: np.ndarray) -> None:
    """A lamp switched on or off, a cloud, or the camera's exposure settling."""
    step = dice.step(len(pictures), dice.length(1, 150) - 1)
    step = step if dice.chance(0.5) else 1 - step
    _light(dice, pictures, step * (dice.uniform(0.2, 0.9) if dice.chance(0.5) else -dice.uniform(0.2, 0.7)))


def exposure(dice: Dice, pictures: np.ndarray, other: np.ndarray) -> None:
    """The whole picture dims or brightens over seconds, as under a dimmer or an iris, and perhaps recovers."""
    count = len(pictures)
    step = dice.step(count, dice.length(8, max(9, count * 3 // 4)))
    if dice.chance(0.25):
        step = np.abs(step - dice.step(count, dice.length(8, max(9, count // 2))))
    step = (step if dice.chance(0.6) else 1 - step)[:, None, None, None]
    pictures *= 1 + step * (dice.pick({dice.uniform(0.2, 0.7): 3, dice.uniform(1.3, 2.5): 1}) - 1)
    if dice.chance(0.25):
        pictures += step * dice.uniform(-30, 50)


def flicker(dice: Dice, pictures: np.ndarray, other: np.ndarray) -> None:
    wave = cv2.GaussianBlur(dice.noise(len(pictures), 1), (1, 0), 0.1, sigmaY=dice.scale(0.3, 4))[:, 0]
    _light(dice, pictures, np.maximum(wave * dice.scale(0.05, 0.7), -0.7))


def dark_pulses(dice: Dice, pictures: np.ndarray, other: np.ndarray) -> None:
    for start in range(dice.randint(3, 30), len(pictures) - 6, dice.length(6, 90)):
        pictures[start : start + dice.randint(1, 3)] *= dice.uniform(0, 0.6)


def _light(dice: Dice, pictures: np.ndarray, strength: np.ndarray) -> None:
    reach = _blob(dice.uniform(-1, 1), dice.uniform(-1, 1), dice.scale(0.4, 4), dice.scale(0.4, 4), 1.0)[..., None]
    if dice.chance(0.3):  # light falls on some surfaces more than on others
        surfaces = pictures.mean(0) @ dice.noise(3)
        reach = 1 / (1 + np.exp(-3 * (surfaces - surfaces.mean()) / (surfaces.std() + 1)))[..., None]
    tint = 1 + dice.noise(3) * dice.choice((0.05, 0.4))
    lit = np.flatnonzero(strength)
    amount = strength[lit, None, None, None] * (reach * np.abs(tint))
    pictures[lit] = np.clip(pictures[lit] * (1 + amount) + np.maximum(amount, 0) * dice.uniform(0, 130), 0, 255)


def passer_by(dice: Dice, pictures: np.ndarray, other: np.ndarray) -> None:
    """Something crosses close to the lens, and the same view is there behind it."""
    length = min(dice.length(5, 40), len(pictures) - 6)
    start, angle = dice.randint(2, max(2, len(pictures) - length - 3)), dice.choice((0, 0, 1.57)) + dice.gauss(0, 0.3)
    wide, tall, soft = dice.scale(0.3, 1.6), dice.scale(0.8, 4), dice.scale(0.05, 0.5)
    texture = cv2.GaussianBlur(other, (0, 0), dice.scale(0.5, 5)) * dice.uniform(0.1, 1)
    reach = (1.2 + wide * (1 + soft)) * dice.sign()
    along, across = X * np.cos(angle) + Y * np.sin(angle), Y * np.cos(angle) - X * np.sin(angle)
    for index, place in enumerate(np.linspace(-reach, reach, max(length, 0)), start):
        distance = np.hypot((along - place) / wide, across / tall)
        shift = round(place * np.sin(angle) * HEIGHT / 2), round(place * np.cos(angle) * WIDTH / 2)
        paint(pictures[index], np.roll(texture, shift, (0, 1)), np.clip((1 - distance) / soft + 0.5, 0, 1))


def entrance(dice: Dice, pictures: np.ndarray, other: np.ndarray) -> None:
    """Something large comes into view and stays, or leaves. Unlike a wipe, it spares much of the picture."""
    come = dice.step(len(pictures), dice.length(3, 40))
    come = come if dice.chance(0.5) else 1 - come
    wide, tall, soft = dice.uniform(0.3, 0.8), dice.uniform(0.5, 1.4), dice.scale(0.05, 0.3)
    rest = np.array([dice.uniform(-0.8, 0.8), dice.uniform(-0.3, 0.8)])
    away = dice.choice([(1.2 + wide, 0), (1.2 + wide, 0), (0, 1.2 + tall)]) * np.array(dice.sign())
    texture, nears = other * dice.uniform(0.4, 1.1), dice.chance(0.3)
    for picture, share in zip(pictures, come.tolist(), strict=True):
        if share:
            x, y = (rest * share + away * (1 - share)).tolist()
            moved = np.roll(texture, (round(y * HEIGHT / 2), round(x * WIDTH / 2)), (0, 1))
            size = share if nears else 1
            paint(picture, moved, _blob(x, y, wide * size, tall * size, soft))


def fast_subjects(dice: Dice, pictures: np.ndarray, other: np.ndarray) -> None:
    """Shapes that dart about, stop, and come towards the lens."""
    count, hold = len(pictures), dice.pick({1: 7, 2: 1, 3: 1, 4: 1})
    for _ in range(dice.randint(1, 3)):
        steps = cv2.GaussianBlur(dice.noise(count, 3), (1, 0), 0.1, sigmaY=dice.scale(1, 8))
        steps *= np.abs(steps) * dice.scale(0.02, 0.2) / (steps.var() + 1e-6)
        path = np.sin(np.cumsum(steps, 0) * [1, 0.6, 0.5] + dice.noise(3)) * [1.4, 0.8, 0.7]
        size, texture = dice.uniform(0.15, 0.6), other * dice.uniform(0.5, 1) + dice.colour() * dice.uniform(0, 0.4)
        for index in range(count):
            x, y, near = (float(value) for value in path[index // hold * hold])
            moved = np.roll(texture, (round(y * HEIGHT / 2), round(x * WIDTH / 2)), (0, 1))
            paint(pictures[index], moved, _blob(x, y, size * 2**near * 0.7, size * 2**near * 1.6, 0.2))


def captions(dice: Dice, pictures: np.ndarray, other: np.ndarray) -> None:
    """Titles, lower thirds and insets that pop, fade, slide or fly in and out."""
    start, manner = dice.randint(-15, len(pictures) - 1), dice.pick({"pop": 3, "fade": 4, "slide": 1, "fly": 2})
    away = np.array(dice.choice([(WIDTH, 0), (0, HEIGHT)])) * dice.sign()
    while start < len(pictures):
        ink, mask = graphic(dice, other)
        length, ease = dice.length(12, 200), 1 if manner == "pop" else dice.length(4, 45)
        for age, picture in enumerate(pictures[max(start, 0) : max(start + length, 0)], max(-start, 0)):
            shown = min(1, (age + 1) / ease, (length - age) / ease)
            if manner == "fly":
                matrix = np.column_stack([np.eye(2), away * (1 - shown) ** 2])
                paint(picture, *(cv2.warpAffine(layer, matrix, (WIDTH, HEIGHT)) for layer in (ink, mask)))
            else:
                paint(picture, ink, mask * (2 * shown - 1 >= X) if manner == "slide" else mask * shown)
        start += length + dice.choice((0, 10, 200))


def overlay(dice: Dice, pictures: np.ndarray, other: np.ndarray) -> None:
    """A large shape or picture fades, grows or is drawn onto the view, which may go soft or dim behind it."""
    step = dice.step(len(pictures), dice.length(8, 120))
    step = (step if dice.chance(0.7) else 1 - step)[:, None, None]
    x, y, wide, tall = dice.gauss(0, 0.25), dice.gauss(0, 0.25), dice.uniform(0.3, 0.85), dice.uniform(0.25, 0.7)
    across, down = np.abs(X - x) / wide, np.abs(Y - y) / tall
    distance = np.hypot(across, down) if dice.chance(0.6) else np.maximum(across, down)
    ink = other.copy() if dice.chance(0.5) else np.full_like(other, dice.colour())
    if dice.chance(0.5):
        paint(ink, *graphic(dice, other))
    if dice.chance(0.3):
        blur, dim = dice.uniform(0.7, 2), dice.choice((0, dice.uniform(0, 0.5)))
        for picture, share in zip(pictures, step.ravel().tolist(), strict=True):
            picture[:] = cv2.GaussianBlur(picture, (0, 0), blur * min(1, 2 * share) + 0.01) * (1 - dim * share)
    moment = dice.choice([None, None, distance, (1 + dice.sign() * (X - x) / wide) / 2])
    shown = step if moment is None else np.clip((step * 1.1 - moment.clip(0, 1)) * 10, 0, 1)
    paint(pictures, ink, shown * np.clip((1 - distance) * 12, 0, 1))


def graphic(dice: Dice, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lines of text, perhaps on a box or beside an inset picture: the colours, and where they are opaque."""
    text, box = np.zeros((2, HEIGHT * 3, WIDTH * 3), np.uint8)
    size, left, top = dice.scale(0.2, 1.5), dice.randint(0, 70), dice.randint(5, 90)
    for line in range(1, dice.randint(2, 4)):
        words = "".join(dice.choices(string.ascii_letters + " " * 8, k=dice.randint(4, 22)))
        cv2.putText(text, words, (left, top + int(line * 26 * size)), cv2.FONT_HERSHEY_SIMPLEX, size, 255, 2)
    if dice.chance(0.45):
        box[top : top + dice.randint(12, 50), left : left + dice.randint(40, 190)] = dice.randint(150, 255)
    letters, backing = (
        cv2.resize(m, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) / np.float32(255) for m in (text, box)
    )
    colour = dice.choice([dice.colour(), np.full(3, 255, np.float32)])
    ink = other.copy() if dice.chance(0.3) else np.full_like(other, dice.colour())
    paint(ink, colour, np.where(backing > 0, letters, 1))
    return ink, np.maximum(letters, backing)


def panel_change(dice: Dice, pictures: np.ndarray, other: np.ndarray) -> None:
    """A screen, a window or one panel of a split screen changes, while the rest of the view carries on."""
    wide, tall = dice.uniform(0.15, 0.5), dice.uniform(0.2, 0.5)
    x, y = (dice.choice((-1, 1, dice.uniform(-1, 1))) * (1 - half) for half in (wide, tall))
    panel = _blob(x, y, wide, tall, 0.1) if dice.chance(0.3) else (np.abs(X - x) <= wide) & (np.abs(Y - y) <= tall)
    step = dice.step(len(pictures), dice.choice((0, dice.length(3, 40))))
    paint(pictures, other, (step if dice.chance(0.5) else 1 - step)[:, None, None] * panel)


def regrade(dice: Dice, pictures: np.ndarray, other: np.ndarray) -> None:
    """The white balance shifts, or the colour drains, as at dusk in a time lapse."""
    matrix = np.full((3, 3), 1 / 3) if dice.chance(0.4) else np.eye(3)
    matrix *= 1 + dice.noise(3, 1) * dice.scale(0.02, 0.25)
    changed = cv2.transform(pictures.reshape(-1, WIDTH, 3), matrix).reshape(pictures.shape)
    step = dice.step(len(pictures), dice.length(3, 200))
    paint(pictures, changed, (step if dice.chance(0.5) else 1 - step)[:, None, None])


def dusk(dice: Dice, pictures: np.ndarray, other: np.ndarray) -> None:
    """A time lapse, in which sky and land each take on new colours while every shape stays where it is."""
    still = pictures[len(pictures) // 2].mean(2)
    sky = (still - still.mean()) / (still.std() + 1) + Y * dice.gauss(0, 1.5)
    sky = 1 / (1 + np.exp(-dice.uniform(1, 3) * sky))[..., None]
    above, below = (dice.noise(3) * dice.uniform(0.1, 0.55) + dice.uniform(-0.7, 0.2) for _ in range(2))
    step = dice.step(len(pictures), dice.length(20, 300))
    step = (step if dice.chance(0.5) else 1 - step)[:, None, None, None]
    pictures *= 1 + step * np.expm1(sky * above + (1 - sky) * below)


def relit(dice: Dice, pictures: np.ndarray) -> np.ndarray:
    """The same view under the light of another moment, as after a jump cut."""
    reach = _blob(dice.uniform(-1, 1), dice.uniform(-1, 1), dice.scale(0.5, 4), dice.scale(0.4, 4), 1.0)[..., None]
    gain = (dice.noise(1) + dice.noise(3) * dice.uniform(0.2, 1)) * dice.scale(0.04, 0.25)
    return np.clip(pictures * np.exp(gain * reach), 0, 255)


def redraw(dice: Dice, pictures: np.ndarray, other: np.ndarray) -> None:
    """A starved codec lets the picture smear and drift, and each keyframe puts it right."""
    period = dice.length(15, 200)
    for start in range(-dice.randrange(period), len(pictures), period):
        group = pictures[max(start, 0) : start + period]
        if len(group):
            smear = cv2.GaussianBlur(group[-1], (0, 0), dice.uniform(0.3, 0.8)) - group[-1]
            blotches = cv2.resize(dice.noise(dice.randint(9, 36), dice.randint(16, 64)), (WIDTH, HEIGHT))[..., None]
            error = smear + blotches * (1 + np.abs(smear) / 3) * dice.scale(0.5, 3) + dice.noise(3) * dice.scale(0.2, 2)
            group += np.linspace(dice.choice((0, 1)), 1, len(group), dtype=np.float32)[:, None, None, None] * error


def opening(dice: Dice, pictures: np.ndarray) -> None:
    """The first seconds of a recording: it comes up from black or white, or the camera is still settling."""
    count = min(dice.length(4, 120), len(pictures) - 4)
    manner = dice.pick({"fade": 5, "exposure": 2, "lift": 2, "frozen": 1})
    if count < 4:
        return
    if manner == "fade":
        rest, colour = int(count * dice.choice((0, dice.uniform(0, 0.6)))), dice.pick({0: 6, 255: 1})
        pictures[:rest] = colour
        pictures[rest:count] = colour + (pictures[rest:count] - colour) * dice.ramp(count - rest)[:, None, None, None]
    elif manner == "exposure":
        pictures[:count] *= dice.scale(0.25, 2.5) ** dice.ramp(count)[::-1, None, None, None]
    elif manner == "lift":
        away, roll = dice.noise(2) * 25, dice.gauss(0, 15)
        for picture, share in zip(pictures, dice.ramp(count)[::-1].tolist(), strict=False):
            matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), roll * share, 1)
            matrix[:, 2] += away * share
            picture[:] = cv2.warpAffine(picture, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
    else:
        pictures[:count] = pictures[count]


def focus_pull(dice: Dice, pictures: np.ndarray, other: np.ndarray) -> None:
    step = dice.step(len(pictures), dice.length(5, 40))
    for picture, blur in zip(pictures, (step if dice.chance(0.5) else 1 - step) * dice.uniform(0.7, 2.5), strict=True):
        picture[:] = cv2.GaussianBlur(picture, (0, 0), float(blur) + 0.01)


def haze(dice: Dice, pictures: np.ndarray, other: np.ndarray) -> None:
    """Smoke, spray or flare that drifts and churns in front of the view."""
    knots = dice.noise(2 + len(pictures) // dice.length(3, 30), 4 * 6)
    clouds = cv2.resize(knots, (knots.shape[1], len(pictures)), interpolation=cv2.INTER_CUBIC)
    colour, thickness = dice.colour() * 0.3 + dice.uniform(0, 180), dice.uniform(0.15, 0.5)
    for picture, cloud in zip(pictures, clouds, strict=True):
        cover = cv2.resize(cloud.reshape(4, 6), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
        paint(picture, colour, np.clip(cover * thickness + 0.1, 0, 0.9))


def paint(picture: np.ndarray, ink: np.ndarray, opacity: np.ndarray) -> None:
    picture += (ink - picture) * opacity.astype(np.float32, copy=False)[..., None]


def _blob(x: float, y: float, wide: float, tall: float, soft: float) -> np.ndarray:
    return np.clip((1 - np.sqrt(((X - x) / wide) ** 2 + ((Y - y) / tall) ** 2)) / soft + 0.5, 0, 1)


# Each disturbance with the share of shots that get it.
DISTURBANCES = {
    fast_subjects: 0.14,
    entrance: 0.14,
    passer_by: 0.08,
    haze: 0.04,
    focus_pull: 0.03,
    flashes: 0.12,
    light_change: 0.07,
    exposure: 0.08,
    flicker: 0.04,
    dark_pulses: 0.02,
    regrade: 0.06,
    dusk: 0.05,
    overlay: 0.07,
    panel_change: 0.05,
    captions: 0.17,
    redraw: 0.1,
}
