"""Pictures of each segment, in files of their own or on one contact sheet."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import ceil, sqrt
from typing import TYPE_CHECKING

from tpcli.core.errors import OutputError, VideoError
from tpcli.core.names import Named, Names
from tpcli.core.progress import Progress
from tpcli.core.record import Record, Video
from tpcli.export.edits import clear_frames
from tpcli.export.naming import Naming

if TYPE_CHECKING:
    import numpy as np

QUALITY = 92
LONGEST_TILE_SIDE, LONGEST_SHEET_SIDE = 320, 6000  # pixels; tiles shrink so that the sheet keeps within its limit
MOST_TILES = 10_000
MARGIN, CAPTION = 4, 16  # pixels
BACKGROUND, INK = 24, (235, 235, 235)
MOST_CHOICES = 8  # shots of a scene from which its still is chosen
BRIEF_SHOT = 1.0  # seconds
NEARBY_SCENES = 10  # on each side, from whose pictures a still should differ
DISTINCT = 0.5  # the distance between colour histograms, from 0 to 1, at which pictures plainly show different things


def write_stills(record: Record, level: str, naming: Naming, progress: Progress) -> Iterator[tuple[str, bytes]]:
    """The first, middle and last frame outside transitions, at full size, numbered as the clips are."""
    stem, ranges = naming.stem, clear_frames(record, level)
    digits, names = max(3, len(str(len(ranges)))), defaultdict(list)
    for number, frames in enumerate(ranges, 1):
        for place, frame in enumerate((frames[0], _middle(frames), frames[-1]), 1):
            names[frame].append(f"{stem}.{level}.stills/{stem}.{level}-{number:0{digits}}-{place}.jpg")
    for done, (frame, content) in enumerate(jpegs(record.video, names, None, QUALITY), 1):
        for name in names[frame]:
            yield name, content
        progress(f"Stills of {record.video.path.name}", done, len(names))


def write_still(record: Record, level: str, naming: Naming, progress: Progress) -> Iterator[tuple[str, bytes]]:
    """The frame that stands for each segment, at full size, named as its clip is."""
    video, segments = record.video, []
    for number, (part, _) in enumerate(record.openings(level), 1):
        timecode = video.counter.label(video.tick(part.start_frame, part.start))
        segments.append(Named(number, range(part.start_frame, part.end_frame), timecode, part.title))
    names = Names(naming.template, naming.stem, level, "jpg").fill(video, segments)
    stills = jpegs(video, still_frames(record, level), None, QUALITY)
    for done, (name, (_, content)) in enumerate(zip(names, stills, strict=True), 1):
        yield name, content
        progress(f"Stills of {video.path.name}", done, len(names))


def still_frames(record: Record, level: str) -> list[int]:
    """The one frame that stands for each segment.

    It is the middle of a shot or an event. For a scene or a chapter, it is the middle of a long shot that looks unlike
    those of the others, so that a presenter who appears throughout does not stand for them all.
    """
    ranges = clear_frames(record, level)
    if level in ("shot", "event") or "shot" not in record.levels or len(ranges) < 2:
        return [_middle(frames) for frames in ranges]
    choices = [_shots_to_choose_from(record, frames) for frames in ranges]
    if all(len(shots) == 1 for shots in choices):
        return [_middle(shot) for (shot,) in choices]
    frames = [_middle(shot) for shots in choices for shot in shots]
    colours = {frame: _colours(picture) for frame, picture in pictures(record.video, frames, 64)}
    stills = []
    for place, shots in enumerate(choices):
        nearby = [*choices[max(0, place - NEARBY_SCENES) : place], *choices[place + 1 : place + 1 + NEARBY_SCENES]]
        others = [colours[_middle(shot)] for other in nearby for shot in other]
        likenesses = [max(colours[_middle(shot)] @ other for other in others) for shot in shots]
        scores = [
            min(DISTINCT, sqrt(max(1e-4, 1 - likeness))) * len(shot) ** 0.1
            for shot, likeness in zip(shots, likenesses, strict=True)
        ]
        stills.append(_middle(shots[scores.index(max(scores))]))
    return stills


def _middle(frames: Sequence[int]) -> int:
    return frames[len(frames) // 2]


def _shots_to_choose_from(record: Record, frames: range) -> list[range]:
    """Some of the shots in these frames, evenly spread and without their transitions. None is blank or brief."""
    cuts = record.levels["shot"].boundaries
    first, last = (bisect_right(cuts, frame, key=lambda cut: cut.frame) for frame in (frames[0], frames[-1]))
    spans = [(frames.start, frames.start), *(cut.span for cut in cuts[first:last]), (frames.stop, frames.stop)]
    shots = [range(start, end) for (_, start), (end, _) in pairwise(spans) if start < end]
    shots = [shot for shot in shots if not (record.content and record.content.is_blank(shot.start, shot.stop))]
    shots = [shot for shot in shots if len(shot) >= BRIEF_SHOT * record.video.rate] or shots or [frames]
    if len(shots) <= MOST_CHOICES:
        return shots
    # In pairs, since at an even step they could all show one side of a dialogue.
    firsts = [int((index + 1) * len(shots) / MOST_CHOICES - 1) for index in range(0, MOST_CHOICES, 2)]
    return [shot for first in firsts for shot in shots[first : first + 2]]


def _colours(picture: "np.ndarray") -> "np.ndarray":
    """The square root of a colour histogram, which is a unit vector. It changes little when a camera moves closer."""
    import cv2

    counts = cv2.calcHist([picture], [0, 1, 2], None, [6] * 3, [0, 256] * 3).ravel()
    return (counts / counts.sum()) ** 0.5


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

    video, frames = record.video, still_frames(record, level)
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
