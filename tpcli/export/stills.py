"""Pictures of each segment."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from tpcli.core.errors import VideoError
from tpcli.core.progress import Progress
from tpcli.core.record import Record, Video
from tpcli.export.edits import clear_frames

QUALITY = 92


def write_stills(record: Record, level: str, stem: str, progress: Progress) -> Iterator[tuple[str, bytes]]:
    """The first, middle and last frame outside transitions, at full size, numbered as the clips are."""
    ranges = clear_frames(record, level)
    digits, names = max(3, len(str(len(ranges)))), defaultdict(list)
    for number, frames in enumerate(ranges, 1):
        for place, frame in enumerate((frames[0], frames[len(frames) // 2], frames[-1]), 1):
            names[frame].append(f"{stem}.{level}.stills/{stem}.{level}-{number:0{digits}}-{place}.jpg")
    for done, (frame, content) in enumerate(jpegs(record.video, names, None, QUALITY), 1):
        for name in names[frame]:
            yield name, content
        progress(f"Stills of {record.video.path.name}", done, len(names))


def jpegs(video: Video, frames: Iterable[int], width: int | None, quality: int) -> Iterator[tuple[int, bytes]]:
    import cv2

    from tpcli.video.file import VideoFile

    wanted = set(frames)
    for frame, picture in VideoFile.of(video).pictures_at(wanted, width):
        wanted.discard(frame)
        _, content = cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
        yield frame, content.tobytes()
    if wanted:
        raise VideoError(f"{video.path}: it has no frame {min(wanted)}; segment it again")
