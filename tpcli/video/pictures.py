"""Chosen frames of a video, as a player shows them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from tpcli.video.display import Display
from tpcli.video.index import decode_parts, index_of
from tpcli.video.probe import displayed_size, probe


def pictures_at(
    path: Path, frames: Iterable[int], width: int | None = None, count: int | None = None
) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each frame's number and its uint8 [H, W, RGB] picture, in film order, at most `width` wide.

    Pass `record.video.frames` as `count`, and the frames between them are skipped by seeking rather than decoded.
    """
    header = probe(path)
    display, index = Display(header), index_of(path, header, count) if count else None
    parts = [range(frame, frame + 1) for frame in sorted(set(frames)) if not index or frame < len(index)]
    for image in decode_parts(path, header, parts, index):
        full = displayed_size(image.frame.width, image.frame.height, header.pixel_aspect, header.matrix)
        across = min(width or full[0], full[0])
        yield image.number, display(image.frame, (across, max(1, round(full[1] * across / full[0]))))
