"""Editing takes into a short film whose transitions are known to the frame."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from tpcli.datasets.example import Mark
from tpcli.datasets.generated.chance import Dice
from tpcli.datasets.generated.shots import screens
from tpcli.datasets.generated.shots.camera import Setup, choose_setup, film
from tpcli.datasets.generated.shots.disturbances import DISTURBANCES, dusk, exposure, opening, overlay, relit
from tpcli.datasets.generated.shots.finish import finish, with_own_look
from tpcli.datasets.generated.shots.footage import hard_moments
from tpcli.datasets.generated.shots.programmes import Part, excerpt
from tpcli.datasets.generated.shots.transitions import (
    LONGEST_REST,
    TRANSITIONS,
    Transition,
    dissolve,
    fade,
    visible_span,
)
from tpcli.model.presets import TRANSITION_KINDS
from tpcli.video.frames import THUMBNAIL

REEL_FRAMES = 500  # a reel ends with the shot that passes this
LONGEST_TRANSITION = 360  # frames, so that it fits in a reel
SHORTEST_BLANK = 14  # frames; a shorter one between two shots is a fade

# The odds of each kind of shot, in each genre of reel.
GENRES: dict[str, dict[str, float]] = {
    "film": {"camera": 92, "title": 4, "blank": 3.5, "slide": 0.5},
    "montage": {"camera": 91.5, "title": 5, "blank": 1, "slide": 2.5},
    "interview": {"camera": 1},
    "tape": {"camera": 5, "blank": 4, "title": 1},
    "cards": {"blank": 8, "title": 2},
    "talk": {"slide": 12, "camera": 1, "blank": 0.3},
}
GENRE_ODDS = {"film": 37, "montage": 38, "interview": 14, "tape": 2.5, "cards": 1.5, "talk": 7}
# The odds of each frame rate. A montage has long transitions, which cost least to make where every frame is a sample.
RATES, MONTAGE_RATES = {25: 62, 30: 26, 50: 2, 60: 6, 15: 4}, {8: 28, 15: 14, 25: 32, 30: 14, 60: 12}
RELATIONS = {"jump": 20, "reframed": 10, "neighbour": 18, "alike": 24, "any": 28}  # of a take to the one before


@dataclass(frozen=True)
class Style:
    """What holds for a whole reel."""

    genre: str
    rate: float  # frames a second
    gradual_share: float
    pace: float  # scales the shots' lengths
    flurries: bool  # whether it has runs of shots of one to four frames
    step: int  # of the takes' frames; above 1 for a low frame rate
    vertical: bool
    compilation: bool  # whether its shots come from films that look unlike
    deck: screens.Deck


class Reel(NamedTuple):
    frames: np.ndarray  # uint8 [frames, 36, 64, 3]
    marks: list[Mark]
    rate: float


class Shot(NamedTuple):
    kind: str
    take: int
    setup: Setup
    pictures: np.ndarray


class Editor:
    def __init__(
        self,
        takes: list[np.ndarray],
        parts: list[Part] | None = None,
        real_share: float = 0.15,
        genre_odds: dict[str, float] = GENRE_ODDS,
    ) -> None:
        """Where there are `parts` of labelled programmes, `real_share` of the reels are excerpts of them."""
        self.takes, self.parts, self.real_share, self.genre_odds = takes, parts or [], real_share, genre_odds
        looks = np.stack([cv2.resize(t[len(t) // 2], (4, 3), interpolation=cv2.INTER_AREA).ravel() for t in takes])
        self.looks = looks.astype(np.float32)
        self.hard = [hard_moments(take) for take in takes]
        self.weights = [len(take) ** 0.5 * (1.5 if hard else 1) for take, hard in zip(takes, self.hard, strict=True)]

    def make_reel(self, seed: int) -> Reel:
        """The same seed gives the same reel."""
        dice = Dice(seed)
        factor = dice.pick(
            {1.0: 88, 1.2: 3, 1.25: 3, 2.0: 2.5, 2.5: 2, 4.0: 1, 5.0: 0.5}
        )  # as from 24 to 30, 60 or 120
        length, rate = int(REEL_FRAMES / factor), dice.choice((25.0, 30.0)) if factor == 1 else 24.0
        if self.parts and dice.chance(self.real_share):
            pictures, marks = excerpt(dice, self.parts, length)
            if dice.chance(0.5):
                return Reel(*retimed(pictures.astype(np.uint8), marks, factor), rate * factor)
        else:
            style = self._style(dice, factor)
            (pictures, marks), rate = self._edit(dice, style, length), style.rate
        return Reel(*retimed(finish(dice, pictures, self._texture(dice)), marks, factor), rate * factor)

    def _style(self, dice: Dice, factor: float) -> Style:
        genre = dice.pick(self.genre_odds)
        step = dice.length(2, 24) if genre == "film" and factor == 1 and dice.chance(0.09) else 1
        rate = dice.pick(MONTAGE_RATES if genre == "montage" else RATES) if factor == step == 1 else 24 / step
        gradual_share = dice.choice((0.1, 0.35, 0.7)) / step / (3 if genre in ("interview", "talk") else 1)
        return Style(
            genre=genre,
            rate=rate,
            gradual_share=0.85 if genre == "montage" else gradual_share,
            pace=dice.pick({0.35: 1, 1.0: 3, 2.0: 1}) / step**0.6,
            flurries=genre == "film" and step == 1 and dice.chance(0.13),
            step=step,
            vertical=dice.chance(0.12),
            compilation=dice.chance({"montage": 0.4, "film": 0.1, "tape": 0.5}.get(genre, 0)),
            deck=screens.choose_deck(dice, self._texture(dice)),
        )

    def _edit(self, dice: Dice, style: Style, frames: int) -> tuple[np.ndarray, list[Mark]]:
        done: list[np.ndarray] = []
        marks: list[Mark] = []
        length, (transition, overlap) = 0, _choose_transition(dice, style)
        shot = self._shoot(dice, style, None, "any", _shot_length(dice, style, 100) + overlap, overlap)
        pictures = self._disturbed(dice, style, shot)
        while length + len(pictures) < frames or not marks:
            clean = len(pictures) - overlap
            following, next_overlap = _choose_transition(dice, style)
            count = overlap + _shot_length(dice, style, clean) + next_overlap
            old, shot = shot, self._next_shot(dice, style, shot, count, transition, overlap, next_overlap)
            new = self._disturbed(dice, style, shot)
            kind = transition.kind if transition else "cut"
            if kind == "dissolve" and "blank" in (old.kind, shot.kind):
                kind = "fade"
            done.append(pictures[:clean])
            start = end = 0
            if transition:
                mix = partial(fade, rate=style.rate) if transition.mix is fade else transition.mix
                done.append(mix(dice, pictures[clean:], new[:overlap]))
                start, end = visible_span(pictures[clean:], done[-1], new[:overlap])
            marks.append(Mark(length + clean + (start + end) / 2, end - start, TRANSITION_KINDS.index(kind)))
            length, pictures, transition, overlap = length + len(pictures), new[overlap:], following, next_overlap
            if shot.kind == "blank" and transition and transition.kind == "fade":
                transition, overlap = None, 0
        reel = np.concatenate([*done, pictures], dtype=np.float32).clip(0, 255)
        if style.genre == "talk" and dice.chance(0.35):
            screens.with_speaker(dice, reel, dice.choice(self.takes))
        for end_shot in (reel[: len(done[0])], reel[length:][::-1]):
            if style.genre in ("film", "montage", "interview") and dice.chance(0.25):
                opening(dice, end_shot)
        return reel.clip(0, 255, out=reel), marks

    def _next_shot(
        self, dice: Dice, style: Style, old: Shot, count: int, transition: Transition | None, overlap: int, tail: int
    ) -> Shot:
        """Film a shot that a viewer could tell from the old one. Most are made to be hard to tell."""
        for attempt in range(9):
            relation = "jump" if style.genre == "interview" and attempt < 4 else dice.pick(RELATIONS)
            relation = "any" if overlap > 12 and relation in ("jump", "reframed") and dice.chance(0.8) else relation
            relation = "any" if count < 5 or len(old.pictures) < 5 or attempt > 6 else relation
            new = self._shoot(dice, style, old, relation, count, overlap + tail)
            if new.kind == "blank" and transition and transition.kind == "fade":
                continue
            if _visible(old, new, overlap, _least_change(transition, overlap / style.rate)):
                later = relation == "jump" and new.kind == "camera" and dice.chance(0.35)
                return new._replace(pictures=relit(dice, new.pictures)) if later else new
        return self._filmed(dice, style, old, "any", count)

    def _shoot(self, dice: Dice, style: Style, old: Shot | None, relation: str, count: int, blended: int) -> Shot:
        """`blended` of its `count` frames will lie in transitions."""
        kind = dice.pick(GENRES[style.genre]) if count >= SHORTEST_BLANK * max(1, style.rate / 30) else "camera"
        if kind == "camera":
            return self._filmed(dice, style, old, relation, count)
        if kind == "blank":
            count = max(count, blended + int((LONGEST_REST + 0.6) * style.rate)) if blended else count
            pictures = screens.blank_card(dice, count, coloured=style.genre == "cards")
        elif kind == "title":
            pictures = screens.title_card(dice, count, self._texture(dice))
        else:
            pictures = screens.slide(dice, style.deck, count, self._texture(dice))
        take = self._any_take(dice)
        return Shot(kind, take, self._setup(dice, style, take, hectic=False), pictures)

    def _filmed(self, dice: Dice, style: Style, old: Shot | None, relation: str, count: int) -> Shot:
        take = self._related_take(dice, old.take, relation) if old else self._any_take(dice)
        if old and relation == "jump":
            setup = replace(old.setup, moving=old.setup.moving and dice.chance(0.3))
        else:
            setup = self._setup(dice, style, take, old.setup.hectic if old else dice.chance(0.15))
        moment = dice.choice(self.hard[take]) if self.hard[take] and dice.chance(0.5) else None
        pictures = film(dice, setup, count, moment)
        if old and relation == "alike" and old.kind == "camera" and dice.chance(0.5):
            pictures = np.clip(pictures + (old.pictures[-1].mean((0, 1)) - pictures[0].mean((0, 1))), 0, 255)
        if style.compilation and relation not in ("jump", "reframed"):
            pictures = with_own_look(dice, pictures, self._texture(dice))
        return Shot("camera", take, setup, pictures)

    def _setup(self, dice: Dice, style: Style, take: int, hectic: bool) -> Setup:
        setup = choose_setup(dice, self.takes[take], hectic and style.step == 1)
        if style.genre == "interview" or style.step > 1:
            moving = style.step > 1 and dice.chance(0.15)
            setup = replace(setup, zoom=min(setup.zoom, 1.3), x=0, y=0, speed=1, hold=1, moving=moving, hectic=False)
        elif style.rate < 20:
            setup = replace(setup, speed=min(8, setup.speed * 25 / style.rate), hold=1)
        return replace(setup, step=style.step, vertical=style.vertical)

    def _disturbed(self, dice: Dice, style: Style, shot: Shot) -> np.ndarray:
        pictures = shot.pictures.copy()
        if shot.kind == "camera" and len(pictures) > 12:
            for disturb, share in DISTURBANCES.items():
                if dice.chance(share / 2 if style.genre == "interview" or style.step > 1 else share):
                    disturb(dice, pictures, self._texture(dice))
            if style.genre == "montage" and dice.chance(0.2):  # the slow changes that look most like its transitions
                dice.choice((exposure, exposure, dusk, overlay))(dice, pictures, self._texture(dice))
        return pictures.clip(0, 255, out=pictures)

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


def _choose_transition(dice: Dice, style: Style) -> tuple[Transition | None, int]:
    """None is a cut."""
    if not dice.chance(style.gradual_share):
        return None, 0
    transition = dice.pick({transition: odds[style.genre == "montage"] for transition, odds in TRANSITIONS.items()})
    frames = round(dice.scale(transition.shortest, transition.longest) * style.rate)
    return transition, min(max(2 if transition.mix is not dissolve else 1, frames), LONGEST_TRANSITION)


def _shot_length(dice: Dice, style: Style, previous: int) -> int:
    if style.flurries and dice.chance(0.8 if previous < 6 else 0.5):
        return dice.pick({1: 2, 2: 3, 3: 3, 4: 2, 5: 1})
    if style.genre == "montage":
        return max(4, int(min(style.rate, 40) * dice.scale(1, 10)))
    if style.genre != "film":
        return max(SHORTEST_BLANK, int(dice.scale(18, 130)))
    return dice.length(3, 12) if dice.chance(0.06) else max(4, int(style.pace * dice.scale(16, 150)))


def _least_change(transition: Transition | None, seconds: float) -> float:
    """Grey levels. With less between its shots, a wipe or a long dissolve looks like a graphic that comes in."""
    return 12 if transition and (seconds > 1.5 or transition.kind in ("wipe", "other")) else 0


def _visible(old: Shot, new: Shot, overlap: int, least_change: float) -> bool:
    """Whether the edit changes the picture, and, within one take, by clearly more than its own motion does."""
    before, after = old.pictures[: len(old.pictures) - overlap], new.pictures[overlap:]
    difference = np.abs(before[-1] - after[0])
    change, peak = difference.mean(), np.quantile(difference, 0.99)
    if change < least_change:
        return False
    if old.kind != "camera" or new.kind != "camera":
        return peak > 25
    if old.take != new.take or min(len(before), len(after)) < 2:
        return change > (8 if overlap else 6) and old.take != new.take
    motion = max(np.abs(np.diff(side, axis=0)).mean((1, 2, 3)).max() for side in (before[-6:], after[:6]))
    if overlap:
        return change > max(12, motion * min(overlap + 3, 10))
    return change > max(1.2, min(3.5 * motion, motion + 16)) and peak > 14


def retimed(frames: np.ndarray, marks: list[Mark], factor: float) -> tuple[np.ndarray, list[Mark]]:
    """Repeat frames, for a rate `factor` times the old. Boundaries that fall together become one."""
    shown = (np.arange(int(len(frames) * factor)) / factor).astype(int)
    moved: dict[float, Mark] = {}
    for mark in marks:
        start, end = np.searchsorted(shown, [mark.position - mark.width / 2, mark.position + mark.width / 2]).tolist()
        if start > 0 and end < len(shown):
            moved[(start + end) / 2] = Mark((start + end) / 2, end - start, mark.kind if end > start else 0)
    return frames[shown], list(moved.values())
