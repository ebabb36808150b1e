"""Pictures that no camera took: blank cards, titles, slides and screen recordings."""

import string
from dataclasses import dataclass

import cv2
import numpy as np

from tpcli.datasets.generated.chance import Dice
from tpcli.datasets.generated.shots.camera import HEIGHT, WIDTH
from tpcli.datasets.generated.shots.disturbances import X, Y, captions, graphic, overlay, paint

SCALE = 5  # pages are drawn this many times larger than a thumbnail
PAGE_WIDTH, PAGE_HEIGHT = WIDTH * SCALE, HEIGHT * SCALE
FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_TRIPLEX)


def blank_card(dice: Dice, count: int, coloured: bool = False) -> np.ndarray:
    """Black, white, a tape's blue screen or any other flat colour."""
    colours = [np.full(3, dice.uniform(0, 20)), np.zeros(3), np.full(3, 255), np.array([0, 0, 220]), dice.colour()]
    (colour,) = dice.choices(colours, (1, 1, 1, 1, 10) if coloured else (3, 4, 1, 0.5, 2))
    return np.full((count, HEIGHT, WIDTH, 3), colour, np.float32)


def title_card(dice: Dice, count: int, texture: np.ndarray) -> np.ndarray:
    """Text on a flat colour, often small or dim, to which a second line may come."""
    cards = np.full((count, HEIGHT, WIDTH, 3), dice.choice([0, 0, 0, 255, dice.colour()]), np.float32)
    if dice.chance(0.25):  # a vignette or a gradient
        x, y = dice.noise(2) * dice.choice((0, 1))
        paint(cards, dice.colour() * dice.uniform(0, 1), np.clip(np.hypot(X - x, Y - y) / dice.uniform(1.5, 4), 0, 1))
    ink, mask = graphic(dice, texture)
    paint(cards, ink, mask * dice.uniform(0.4, 1))
    if dice.chance(0.4):
        ink, mask = graphic(dice, texture)
        paint(cards, ink, dice.step(count, dice.length(1, 80))[:, None, None] * mask * dice.uniform(0.3, 0.8))
    return cards


@dataclass(frozen=True)
class Deck:
    """What all the slides of one talk share."""

    template: np.ndarray  # [36, 64, 3]
    ink: np.ndarray
    font: int
    size: float
    left: int
    centred: bool  # as titles and credits are


def choose_deck(dice: Dice, texture: np.ndarray) -> Deck:
    light = dice.chance(0.6)
    paper = np.clip((235 if light else 20) + dice.noise(3) * dice.scale(1, 30), 0, 255)
    template = np.full((HEIGHT, WIDTH, 3), paper, np.float32)
    if dice.chance(0.2):
        template += (cv2.GaussianBlur(texture, (0, 0), dice.scale(1, 8)) - template) * dice.uniform(0.05, 0.35)
    for bar in (template[: dice.randint(1, 6)], template[-dice.randint(1, 4) :], template[:, : dice.randint(1, 9)]):
        if dice.chance(0.3):
            bar[:] = dice.colour()
    ink = np.clip(255 - paper + dice.noise(3) * 25, 0, 255)
    return Deck(template, ink, dice.choice(FONTS), dice.scale(0.22, 0.7), dice.randint(8, 60), dice.chance(0.2))


def slide(dice: Dice, deck: Deck, count: int, texture: np.ndarray) -> np.ndarray:
    """One page. Lines may be added to it, or it may scroll; neither starts a new shot."""
    line_height = int(deck.size * dice.uniform(36, 52)) + 2
    lines = dice.randint(1, 3) if deck.centred else dice.randint(3, max(4, PAGE_HEIGHT // line_height - 1))
    scrolls = not deck.centred and dice.chance(0.3)
    text = _text(dice, deck, lines * 4 if scrolls else lines, line_height)
    manner = "scroll" if scrolls else dice.pick({"still": 5, "bullets": 2, "typing": 1})
    if manner == "scroll":
        travel = _scrolling(dice, count, line_height)
        tall = cv2.resize(text, (WIDTH, len(text)), interpolation=cv2.INTER_AREA)
        masks = np.stack([_shrunk(tall[top : top + PAGE_HEIGHT]) for top in travel.astype(int)])
    else:
        masks = np.tile(_shrunk(text[:PAGE_HEIGHT]), (count, 1, 1))
        if manner != "still" and lines > 2:
            _reveal(dice, masks, line_height / SCALE, lines, typed=manner == "typing")
    pictures = np.tile(deck.template, (count, 1, 1, 1))
    if dice.chance(0.25):
        _inset(dice, pictures, texture[None])
    paint(pictures, deck.ink, masks)
    if count > 12 and dice.chance(0.3):
        dice.choice((captions, overlay))(dice, pictures, texture)
    if dice.chance(0.3):
        _pointer(dice, pictures)
    if dice.chance(0.15):
        _highlight(dice, pictures)
    return pictures


def with_speaker(dice: Dice, pictures: np.ndarray, take: np.ndarray) -> None:
    """A live picture in one corner, which runs on across the slides."""
    last = len(take) - 1
    _inset(dice, pictures, take[last - np.abs(np.arange(len(pictures)) % (2 * last) - last)])


def _scrolling(dice: Dice, count: int, line_height: int) -> np.ndarray:
    """How far the page has moved: in one sweep, steadily as credits do, or by lines as in a terminal."""
    manner, furthest = dice.pick({"sweep": 2, "steady": 1, "steps": 3}), 2 * PAGE_HEIGHT
    if manner == "sweep":
        return dice.step(count, dice.length(4, 80)) * dice.uniform(10, furthest)
    if manner == "steady":
        return np.minimum(np.arange(count) * dice.scale(0.3, 3), furthest)
    moments = np.bincount(dice.choices(range(count), k=1 + count // dice.length(4, 50)), minlength=count)
    return np.minimum(moments.clip(max=1).cumsum() * line_height * dice.pick({1: 3, 2: 1, 3: 1}), furthest)


def _text(dice: Dice, deck: Deck, lines: int, line_height: int) -> np.ndarray:
    page = np.zeros((3 * PAGE_HEIGHT, PAGE_WIDTH), np.uint8)
    top = (PAGE_HEIGHT - lines * line_height) // 2 if deck.centred else 8
    for line in range(lines):
        size = deck.size * (1.4 if line == 0 else 1)
        letters = int((PAGE_WIDTH - deck.left) / (19 * size) * dice.uniform(0.25, 1))
        words = "".join(dice.choices(string.ascii_lowercase + " " * 5, k=max(3, letters)))
        left = (PAGE_WIDTH - cv2.getTextSize(words, deck.font, size, 1)[0][0]) // 2 if deck.centred else deck.left
        cv2.putText(page, words, (left, top + (line + 1) * line_height), deck.font, size, 255, 1, cv2.LINE_AA)
    return page


def _shrunk(text: np.ndarray) -> np.ndarray:
    return cv2.resize(text, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) / np.float32(255)


def _reveal(dice: Dice, masks: np.ndarray, line_height: float, lines: int, typed: bool) -> None:
    """Hide the later lines, each until its moment."""
    later = range(dice.randint(2, lines - 1), lines)
    moments = sorted(dice.choices(range(len(masks)), k=len(later)))
    for line, moment in zip(later, moments, strict=True):
        top = int(2.5 + line * line_height)
        masks[:moment, top:] = 0
        for age, mask in enumerate(masks[moment : moment + WIDTH] if typed else ()):
            mask[top:, age:] = 0


def _inset(dice: Dice, pictures: np.ndarray, shown: np.ndarray) -> None:
    width, height = dice.randint(10, 26), dice.randint(8, 18)
    left, top = dice.choice((WIDTH - width, WIDTH - width - 2, 1)), dice.choice((1, HEIGHT - height - 1))
    small = [cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA) for picture in shown]
    pictures[:, top : top + height, left : left + width] = small


def _pointer(dice: Dice, pictures: np.ndarray) -> None:
    knots = np.abs(dice.noise(2 + len(pictures) // dice.length(5, 60), 2)) % 1
    path = cv2.resize(knots, (2, len(pictures))) * [HEIGHT - 2, WIDTH - 2]
    size, colour = dice.randint(1, 2), dice.colour()
    for picture, (y, x) in zip(pictures, path.astype(int), strict=True):
        picture[y : y + size, x : x + size] = colour


def _highlight(dice: Dice, pictures: np.ndarray) -> None:
    """A selection, a marker pen or a menu, which comes and goes over the page."""
    start, top, left = dice.randrange(len(pictures)), dice.randrange(HEIGHT), dice.randrange(WIDTH // 2)
    part = pictures[
        start : start + dice.length(8, 150), top : top + dice.length(2, 9), left : left + dice.length(8, 40)
    ]
    part += (dice.colour() - part) * dice.uniform(0.2, 0.8)
