"""Filming a take again: a framing, a pace and a camera move. Pictures are float32 [frames, 36, 64, 3], 0 to 255."""

from dataclasses import dataclass

import cv2
import numpy as np

from tpcli.datasets.generated.chance import Dice
from tpcli.video.frames import THUMBNAIL

WIDTH, HEIGHT = THUMBNAIL
VERTICAL_SHARE = (9 / 16) ** 2  # of a wide picture's width


@dataclass(frozen=True)
class Setup:
    """What stays the same across a jump cut."""

    take: np.ndarray
    zoom: float
    x: float  # the centre of the view, in picture widths and heights from the centre of the take
    y: float
    mirrored: bool
    speed: float
    hold: int  # ticks for which each picture stays, as in cartoons
    moving: bool
    hectic: bool
    step: int = 1  # frames of the take that pass between two pictures, at a low frame rate
    vertical: bool = False  # a narrow view, stretched to the thumbnail as vertical video is


def choose_setup(dice: Dice, take: np.ndarray, hectic: bool) -> Setup:
    """A hectic set-up, as in a fight or a chase, is close, fast and never still."""
    zoom = 1.0 if dice.chance(0.45) and not hectic else dice.scale(1, 2.8)
    room = (1 - 1 / zoom) / 2
    speed = dice.pick({1.0: 55, 0.0: 4, 0.5: 6, dice.uniform(0.6, 1.5): 8, 2.0: 14, 3.0: 7, dice.uniform(4, 8): 4})
    hold = dice.pick({1: 84, 2: 7, 3: 5, 4: 3, 6: 1})
    speed = speed * 2 + 1 if hectic else speed
    x, y = dice.uniform(-room, room), dice.uniform(-room, room)
    return Setup(take, zoom, x, y, dice.chance(0.5), min(speed, 8 / hold), hold, hectic or dice.chance(0.5), hectic)


def film(dice: Dice, setup: Setup, count: int, moment: int | None) -> np.ndarray:
    """Film `count` pictures, which pass through frame `moment` of the take if one is given."""
    times, path = _times(dice, setup, count, moment), _camera_path(dice, setup, count * setup.step)[:: setup.step]
    if setup.hold > 1 and dice.chance(0.6):
        path = path[np.arange(count) // setup.hold * setup.hold]
    steps = np.gradient(path, axis=0) * dice.uniform(0, 1) / setup.step if count > 1 else path * 0
    pictures = np.empty((count, HEIGHT, WIDTH, 3), np.float32)
    for index, (time, pose, step) in enumerate(zip(times, path, steps, strict=True)):
        smear = min(6, 1 + int(np.abs(step[:3]).max() * WIDTH))  # motion blur
        phases = np.linspace(-0.5, 0.5, smear) if smear > 1 else [0]
        views = [_view(setup.take[time], pose + step * phase, setup.vertical) for phase in phases]
        pictures[index] = views[0] if smear == 1 else np.mean(views, 0, dtype=np.float32)
        if smear == 6:  # so fast that the views would show as six ghosts
            gaps = np.abs(step[:2]) * THUMBNAIL * np.exp(pose[2]) / 5
            pictures[index] = cv2.blur(pictures[index], (1 + int(gaps[0]), 1 + int(gaps[1])))
    if setup.mirrored:
        return cv2.flip(pictures.reshape(-1, WIDTH, 3), 1).reshape(pictures.shape)
    return pictures


def _times(dice: Dice, setup: Setup, count: int, moment: int | None) -> np.ndarray:
    """Which frame of the take each picture shows. A take that runs out plays backwards."""
    steps = np.full(count, setup.speed * setup.step)
    if setup.speed <= 1.5 and dice.chance(0.15):  # dropped frames
        steps[dice.choices(range(count), k=1 + count // 40)] *= dice.choice((2, 2, 3, 4))
    ticks = np.arange(count) // setup.hold * setup.hold
    if dice.chance(0.06):  # a stall, after which playback catches up
        start = dice.randrange(count)
        ticks[start : start + dice.randint(2, 4)] = ticks[start]
    if dice.chance(0.04):  # a freeze that starts or ends
        start = dice.randrange(count)
        steps[start : start + dice.length(5, 60)] = 0
    last = len(setup.take) - 1
    times = np.cumsum(steps)[ticks]
    first = dice.uniform(0, max(last - times[-1], last / 4)) if moment is None else moment - dice.choice(times)
    return last - np.abs(np.floor(times + first).astype(int) % (2 * last) - last)


def _camera_path(dice: Dice, setup: Setup, count: int) -> np.ndarray:
    """[count, 4]: x, y, log zoom and roll."""
    path = np.tile([setup.x, setup.y, np.log(setup.zoom), 0.0], (count, 1))
    if dice.chance(0.08):  # the tripod is knocked
        path += dice.step(count, 0)[:, None] * dice.noise(4) * dice.scale(0.001, 0.01)
    if setup.zoom > 1.6 and dice.chance(0.25):  # whip pans from one subject to another, and perhaps back
        axis, room = dice.pick({0: 3, 1: 1}), (1 - 1 / setup.zoom) * dice.sign()
        swings = sum(_swing(dice, count) for _ in range(dice.pick({1: 3, 2: 1, 3: 1})))
        path[:, axis] = room * (np.abs(swings % 2 - 1) - 0.5)
    if not setup.moving:
        return path
    if dice.chance(0.45):  # a long move from one view to another, which starts and ends as gently as a wipe
        frames = dice.length(20, 240)
        start = dice.randint(-frames // 2, max(0, count - frames // 2))
        travel = dice.noise(3) * dice.choice([(1, 0.1, 0), (0.1, 1, 0), (0.2, 0.2, 1), (1, 0.7, 0.5)])
        travel *= dice.uniform(0.3, 1.2) / np.abs(travel).max() * np.array([1 / setup.zoom, 1 / setup.zoom, 0.7])
        path[:, :3] += -np.cos(np.pi * np.clip((np.arange(count) - start) / frames, 0, 1))[:, None] / 2 * travel
    elif dice.chance(0.7):  # pan, tilt, zoom or roll, steady or wandering
        pace = dice.noise(4) * [1, 0.5, 0.8, 0.2] * [dice.chance(0.6) for _ in range(4)] * dice.scale(0.001, 0.03)
        wander = np.cos(np.arange(count) / dice.scale(6, 200) + dice.uniform(0, 6.3))
        path += np.cumsum(wander[:, None] * pace, 0)
    elif dice.chance(0.5):  # a slow, steady pan or zoom, as over a photograph
        path[:, :3] += np.arange(count)[:, None] * dice.noise(3) * [1, 0.4, 1] * dice.scale(0.0005, 0.006)
    if dice.chance(0.35):  # hand shake
        shake = cv2.GaussianBlur(dice.noise(count, 4), (1, 0), 0.1, sigmaY=dice.scale(0.4, 4))
        path += shake * [1, 1.4, 0.2, 0.5] * dice.scale(0.004, 0.06)
    if dice.chance(0.25):  # whip pan
        path[:, dice.pick({0: 2, 1: 1})] += _swing(dice, count) * dice.sign() * dice.uniform(0.3, 1.6)
    if dice.chance(0.15):  # crash zoom
        swing = _swing(dice, count)
        path[:, 2] += (swing if dice.chance(0.5) else 1 - swing) * dice.uniform(0.3, 1.2)
    path[:, 2] = np.clip(path[:, 2], -0.1, 1.7)
    return path


def _swing(dice: Dice, count: int) -> np.ndarray:
    return (1 - np.cos(np.pi * dice.step(count, dice.length(4, 30)))) / 2


def _view(frame: np.ndarray, pose: np.ndarray, vertical: bool) -> np.ndarray:
    x, y, log_zoom, roll = pose
    height, width = frame.shape[:2]
    scale = width / WIDTH * np.exp(-log_zoom)
    cos, sin = scale * np.cos(roll), scale * np.sin(roll)
    narrow = VERTICAL_SHARE if vertical else 1
    left = (width - 1) / 2 + x * width - narrow * cos * (WIDTH - 1) / 2 + sin * (HEIGHT - 1) / 2
    top = (height - 1) / 2 + y * height - narrow * sin * (WIDTH - 1) / 2 - cos * (HEIGHT - 1) / 2
    matrix = np.array([[narrow * cos, -sin, left], [narrow * sin, cos, top]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(frame, matrix, THUMBNAIL, flags=flags, borderMode=cv2.BORDER_REFLECT)
