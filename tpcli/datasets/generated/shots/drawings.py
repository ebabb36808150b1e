"""Reels that pan steadily across drawings, as animation, slide shows and motion graphics do.

Their shots have much the same colours, and often one move carries on through a transition. So only the transition
itself tells one shot from the next.
"""

import cv2
import numpy as np

from tpcli.datasets.generated.chance import Dice
from tpcli.datasets.generated.shots.camera import Setup
from tpcli.datasets.generated.shots.footage import SHORTEST_TAKE, TAKE_SIZE
from tpcli.datasets.generated.shots.reel import Editor, Shot, Style
from tpcli.video.frames import THUMBNAIL

TEXTURES = 20  # still drawings, for whatever is painted over a shot


class DrawingEditor(Editor):
    def __init__(self) -> None:
        stills = [_drawing(Dice(seed), *TAKE_SIZE)[None].repeat(SHORTEST_TAKE, 0) for seed in range(TEXTURES)]
        super().__init__(stills, genre_odds={"montage": 1})

    def _filmed(self, dice: Dice, style: Style, old: Shot | None, relation: str, count: int) -> Shot:
        """Of the set-up, `x` and `y` are here the move from one frame to the next, in a take's pixels."""
        speed = dice.scale(3, 35) / style.rate * dice.sign()
        x, y = dice.pick({(speed, 0.0): 4, (0.0, speed / 2): 1, (speed, speed * dice.uniform(-0.6, 0.6)): 1})
        setup = Setup(self.takes[0], 1, x, y, mirrored=False, speed=1, hold=1, moving=False, hectic=False)
        if old and old.kind == "camera" and dice.chance(0.7):
            setup = old.setup
        centres = np.arange(count)[:, None] * [setup.x, setup.y]
        centres += np.divide(TAKE_SIZE, 2) - centres.min(0)
        drawing = _drawing(dice, *(centres.max(0) + np.divide(TAKE_SIZE, 2) + 2).astype(int).tolist())
        views = (cv2.getRectSubPix(drawing, TAKE_SIZE, centre) for centre in centres.tolist())
        pictures = np.stack([cv2.resize(view, THUMBNAIL, interpolation=cv2.INTER_AREA) for view in views])
        return Shot("camera", (old.take + 1) % TEXTURES if old else 0, setup, pictures.astype(np.float32))


def _drawing(dice: Dice, width: int, height: int) -> np.ndarray:
    """Discs, polygons and strokes on a wash of colours."""
    patch = dice.randint(14, 60)
    wash = 128 + dice.noise(2 + height // patch, 2 + width // patch, 3) * dice.uniform(25, 70)
    drawing = cv2.resize(wash, (width, height), interpolation=cv2.INTER_CUBIC).clip(0, 255).astype(np.uint8)
    for _ in range(int(width * height / dice.scale(250, 1500))):
        x, y, size, colour = dice.randrange(width), dice.randrange(height), dice.length(3, 14), dice.colour().tolist()
        corners = ((x, y) + dice.noise(dice.randint(3, 6), 2) * size).astype(np.int32)
        shape = dice.pick({"disc": 2, "polygon": 3, "stroke": 1})
        if shape == "disc":
            cv2.circle(drawing, (x, y), size, colour, -1, cv2.LINE_AA)
        elif shape == "polygon":
            cv2.fillConvexPoly(drawing, cv2.convexHull(corners), colour, cv2.LINE_AA)
        else:
            cv2.polylines(drawing, [corners], False, colour, 2, cv2.LINE_AA)
    return drawing
