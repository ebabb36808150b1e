"""The whole film as one picture, with a thumbnail of each segment."""

from collections.abc import Iterator
from math import ceil, sqrt

from tpcli.core.errors import OutputError
from tpcli.core.progress import Progress
from tpcli.core.record import Record
from tpcli.export.edits import middle_frames
from tpcli.export.naming import Naming
from tpcli.export.stills import QUALITY, jpeg, pictures

LONGEST_TILE_SIDE, LONGEST_SHEET_SIDE = 320, 6000  # pixels; tiles shrink so that the sheet keeps within its limit
MOST_TILES = 10_000
MARGIN, CAPTION = 4, 16  # pixels
BACKGROUND, INK = 24, (235, 235, 235)


def write_contact_sheet(record: Record, level: str, naming: Naming, progress: Progress) -> Iterator[tuple[str, bytes]]:
    """Under each thumbnail are its segment's number and, where there is room, its first timecode."""
    import cv2
    import numpy as np

    from tpcli.video.file import VideoFile

    video, frames = record.video, middle_frames(record, level)
    if not 0 < len(frames) <= MOST_TILES:
        raise OutputError(f"{video.path}: a contact sheet takes from 1 to {MOST_TILES:,} {level}s, not {len(frames):,}")
    columns, header = ceil(sqrt(len(frames))), VideoFile.of(video).header
    scale = min(LONGEST_TILE_SIDE, LONGEST_SHEET_SIDE // columns - MARGIN - CAPTION) / max(header.width, header.height)
    width, height = (max(1, round(side * scale)) for side in (header.width, header.height))
    across, down = width + MARGIN, height + CAPTION + MARGIN
    sheet = np.full((ceil(len(frames) / columns) * down + MARGIN, columns * across + MARGIN, 3), BACKGROUND, np.uint8)
    font = (cv2.FONT_HERSHEY_SIMPLEX, 0.4)
    tiles = zip(record.openings(level), pictures(video, frames, width), strict=True)
    for place, ((segment, _), (_, picture)) in enumerate(tiles):
        left, top = MARGIN + place % columns * across, MARGIN + place // columns * down
        sheet[top : top + height, left : left + width] = cv2.resize(picture, (width, height))
        caption = f"{place + 1}  {video.counter.label(video.tick(segment.start_frame, segment.start))}"
        (caption_width, _), _ = cv2.getTextSize(caption, *font, 1)
        baseline = (left, top + height + CAPTION - 3)
        cv2.putText(sheet, caption if caption_width <= width else str(place + 1), baseline, *font, INK, 1, cv2.LINE_AA)
        progress(f"Contact sheet of {video.path.name}", place + 1, len(frames))
    yield f"{naming.stem}.{level}.sheet.jpg", jpeg(sheet, QUALITY)
