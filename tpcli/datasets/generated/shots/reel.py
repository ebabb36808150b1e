"""Editing takes into a short film whose transitions are known to the frame."""

from dataclasses import replace

import cv2
import numpy as np

from tpcli.datasets.example import Mark
from tpcli.datasets.generated.shots.camera import HEIGHT, WIDTH, Setup, choose_setup, film
from tpcli.datasets.generated.shots.chance import Dice
from tpcli.datasets.generated.shots.disturbances import DISTURBANCES, graphic, paint
from tpcli.datasets.generated.shots.finish import finish
from tpcli.datasets.generated.shots.footage import hard_moments
from tpcli.datasets.generated.shots.transitions import TRANSITIONS, Transition
from tpcli.model.presets import TRANSITION_KINDS
from tpcli.video.frames import THUMBNAIL

REEL_FRAMES = 520  # a reel ends with the shot that passes this


class Editor:
    def __init__(self, takes: list[np.ndarray]) -> None:
        self.takes = takes
        looks = np.stack([cv2.resize(t[len(t) // 2], (4, 3), interpolation=cv2.INTER_AREA).ravel() for t in takes])
        self.looks = looks.astype(np.float32)
        self.hard = [hard_moments(take) for take in takes]
        self.weights = [len(take) ** 0.5 * (1.5 if hard else 1) for take, hard in zip(takes, self.hard, strict=True)]

    def make_reel(self, seed: int) -> tuple[np.ndarray, list[Mark]]:
        """Return uint8 [frames, 36, 64, 3] and its boundaries. The same seed gives the same reel."""
        dice = Dice(seed)
        gradual_share, pace = dice.choice((0.05, 0.25, 0.6)), dice.pick({0.35: 1, 1.0: 3, 2.0: 1})
        index = self._any_take(dice)
        setup = choose_setup(dice, self.takes[index], hectic=dice.chance(0.15))
        done: list[np.ndarray] = []
        marks: list[Mark] = []
        length, (transition, overlap) = 0, _choose_transition(dice, gradual_share)
        shot = self._shoot(dice, index, setup, _shot_length(dice, pace) + overlap)
        while length + len(shot) < REEL_FRAMES:
            following, next_overlap = _choose_transition(dice, gradual_share)
            count = overlap + _shot_length(dice, pace) + next_overlap
            index, setup, new = self._next_shot(dice, index, setup, shot, count, overlap)
            clean = len(shot) - overlap
            done.append(shot[:clean])
            if transition:
                done.append(transition.mix(dice, shot[clean:], new[:overlap]))
            kind = TRANSITION_KINDS.index(transition.kind if transition else "cut")
            marks.append(Mark(length + clean + overlap / 2, overlap, kind))
            length, shot, transition, overlap = length + len(shot), new[overlap:], following, next_overlap
        pictures = np.concatenate([*done, shot], dtype=np.float32).clip(0, 255)
        _fade_end(dice, pictures[: len(done[0]) if done else len(shot)])
        _fade_end(dice, pictures[length:][::-1])
        return finish(dice, pictures, self._texture(dice)), marks

    def _next_shot(
        self, dice: Dice, index: int, setup: Setup, old: np.ndarray, count: int, overlap: int
    ) -> tuple[int, Setup, np.ndarray]:
        """Film a shot that a viewer could tell from the old one. Most are made to be hard to tell."""
        for _ in range(8):
            relation = dice.pick({"jump": 22, "reframed": 10, "neighbour": 18, "alike": 22, "any": 28})
            next_index = self._related_take(dice, index, relation)
            if relation == "jump":
                next_setup = replace(setup, moving=setup.moving and dice.chance(0.3))
            else:
                next_setup = choose_setup(dice, self.takes[next_index], setup.hectic)
            new = self._shoot(dice, next_index, next_setup, count)
            if relation == "alike" and dice.chance(0.5):
                new = np.clip(new + (old.mean((0, 1, 2)) - new.mean((0, 1, 2))), 0, 255)
            if _visible(old[: len(old) - overlap], new[overlap:], overlap, same_take=next_index == index):
                break
        return next_index, next_setup, new

    def _related_take(self, dice: Dice, index: int, relation: str) -> int:
        if relation == "neighbour":  # the next take in a clip, or the next clip by name
            return (index + dice.choice((-2, -1, -1, 1, 1, 2))) % len(self.takes)
        if relation == "alike":
            nearest = np.abs(self.looks - self.looks[index]).sum(1).argsort()
            return int(dice.choice(nearest[1:12].tolist()))
        return self._any_take(dice) if relation == "any" else index

    def _any_take(self, dice: Dice) -> int:
        return dice.choices(range(len(self.takes)), self.weights)[0]

    def _texture(self, dice: Dice) -> np.ndarray:
        take = dice.choice(self.takes)
        return cv2.resize(take[dice.randrange(len(take))], THUMBNAIL).astype(np.float32)

    def _shoot(self, dice: Dice, index: int, setup: Setup, count: int) -> np.ndarray:
        if dice.chance(0.04):
            return _title_card(dice, count, self._texture(dice))
        moment = dice.choice(self.hard[index]) if self.hard[index] and dice.chance(0.5) else None
        pictures = film(dice, setup, count, moment)
        for disturb, share in DISTURBANCES.items():
            if count > 12 and dice.chance(share):
                disturb(dice, pictures, self._texture(dice))
        return pictures.clip(0, 255, out=pictures)


def _title_card(dice: Dice, count: int, texture: np.ndarray) -> np.ndarray:
    """Text on a flat colour, often small or dim, to which a second line may come."""
    cards = np.full((count, HEIGHT, WIDTH, 3), dice.choice([0, 0, 0, 255, dice.colour()]), np.float32)
    ink, mask = graphic(dice, texture)
    paint(cards, ink, mask * dice.uniform(0.4, 1))
    if dice.chance(0.4):
        ink, mask = graphic(dice, texture)
        paint(cards, ink, dice.step(count, dice.length(1, 30))[:, None, None] * mask * dice.uniform(0.3, 0.8))
    return cards


def _choose_transition(dice: Dice, gradual_share: float) -> tuple[Transition | None, int]:
    """None is a cut."""
    if not dice.chance(gradual_share):
        return None, 0
    transition = dice.pick(TRANSITIONS)
    return transition, dice.length(transition.shortest, transition.longest)


def _shot_length(dice: Dice, pace: float) -> int:
    return dice.length(3, 12) if dice.chance(0.06) else max(5, int(pace * dice.scale(16, 150)))


def _visible(old: np.ndarray, new: np.ndarray, overlap: int, same_take: bool) -> bool:
    """Whether the edit changes the picture, and, within one take, by clearly more than its own motion does."""
    difference = np.abs(old[-1] - new[0])
    change = difference.mean()
    if not same_take:
        return change > (10 if overlap else 6)
    motion = max(np.abs(np.diff(side, axis=0)).mean((1, 2, 3)).max() for side in (old[-5:], new[:5]))
    if overlap:
        return change > max(14, motion * min(overlap + 3, 10))
    return change > max(3.5, min(3.5 * motion, motion + 16)) and np.quantile(difference, 0.95) > 20


def _fade_end(dice: Dice, pictures: np.ndarray) -> None:
    """A film may open from black, or close to it, and that parts no two shots."""
    if len(pictures) > 20 and dice.chance(0.15):
        count = dice.randint(4, len(pictures) - 10)
        rest = int(count * dice.choice((0, dice.uniform(0, 0.6))))
        pictures[:rest] = 0
        pictures[rest:count] *= dice.ramp(count - rest)[:, None, None, None]
