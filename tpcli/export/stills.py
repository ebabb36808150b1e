"""Pictures of each segment, in files of their own or on one contact sheet."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import ceil, sqrt
from typing import TYPE_CHECKING

from tpcli.core.errors import OutputError, VideoError
from tpcli.core.names import Named, Names
from tpcli.core.progress import Progress
from tpcli.core.record import Record, Video
from tpcli.export.edits import clear_frames, middle_frames
from tpcli.export.naming import Naming

if TYPE_CHECKING:
    import numpy as np

QUALITY = 92
LONGEST_TILE_SIDE, LONGEST_SHEET_SIDE = 320, 6000  # pixels; tiles shrink so that the sheet keeps within its limit
MOST_TILES = 10_000
MARGIN, CAPTION = 4, 16  # pixels
BACKGROUND, INK = 24, (235, 235, 235)


def write_stills(record: Record, level: str, naming: Naming, progress: Progress) -> Iterator[tuple[str, bytes]]:
    """The first, middle and last frame outside transitions, at full size, numbered as the clips are."""
    stem, ranges = naming.stem, clear_frames(record, level)
    digits, names = max(3, len(str(len(ranges)))), defaultdict(list)
    for number, frames in enumerate(ranges, 1):
        for place, frame in enumerate((frames[0], frames[len(frames) // 2], frames[-1]), 1):
            names[frame].append(f"{stem}.{level}.stills/{stem}.{level}-{number:0{digits}}-{place}.jpg")
    for done, (frame, content) in enumerate(jpegs(record.video, names, None, QUALITY), 1):
        for name in names[frame]:
            yield name, content
        progress(f"Stills of {record.video.path.name}", done, len(names))


def write_still(record: Record, level: str, naming: Naming, progress: Progress) -> Iterator[tuple[str, bytes]]:
    """Each segment's middle frame outside transitions, at full size, named as its clip is."""
    video, segments = record.video, []
    for number, (part, _) in enumerate(record.openings(level), 1):
        timecode = video.counter.label(video.tick(part.start_frame, part.start))
        segments.append(Named(number, range(part.start_frame, part.end_frame), timecode, part.title))
    names = Names(naming.template, naming.stem, level, "jpg").fill(video, segments)
    stills = jpegs(video, middle_frames(record, level), None, QUALITY)
    for done, (name, (_, content)) in enumerate(zip(names, stills, strict=True), 1):
        yield name, content
        progress(f"Stills of {video.path.name}", done, len(names))


def jpegs(video: Video, frames: Iterable[int], width: int | None, quality: int) -> Iterator[tuple[int, bytes]]:
    return ((frame, jpeg(picture, quality)) for frame, picture in pictures(video, frames, width))


def jpeg(picture: "np.ndarray", quality: int) -> bytes:
    import cv2

    _, content = cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return content.tobytes()


def pictures(video: Video, frames: Iterable[int], width: int | None) -> Iterator[tuple[int, "np.ndarray"]]:
    """Each frame's number and its RGB picture, in film order."""
    from tpcli.video.file import VideoFile

    wanted = set(frames)
    for frame, picture in VideoFile.of(video).pictures_at(wanted, width):
        wanted.discard(frame)
        yield frame, picture
    if wanted:
        raise VideoError(f"{video.path}: it has no frame {min(wanted)}; segment it again")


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
