"""Chosen frames of a video, as a player shows them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from tpcli.video.frames import _decode


def pictures_at(path: Path, frames: Iterable[int], width: int | None = None) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each frame's number and its uint8 [H, W, RGB] picture, in film order, at most `width` wide."""
    wanted = set(frames)
    for number, (image, _, _) in enumerate(_decode(path, 2**62)):
        if number in wanted:
            wanted.remove(number)
            across = min(width or image.width, image.width)
            down = max(1, round(image.height * across / image.width))
            yield number, image.reformat(across, down, "rgb24", interpolation="AREA").to_ndarray()
        if not wanted:
            return
