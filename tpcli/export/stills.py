"""Pictures of each segment."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tpcli.core.errors import VideoError
from tpcli.core.names import Named, Names
from tpcli.core.progress import Progress
from tpcli.core.record import Record, Video
from tpcli.export.edits import clear_frames, middle_frames
from tpcli.export.naming import Naming

if TYPE_CHECKING:
    import numpy as np

QUALITY = 92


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
