"""A page for checking and correcting a record in a browser: one file, which works offline."""

import json
from base64 import b64encode
from functools import lru_cache
from hashlib import sha256
from heapq import nlargest
from html import escape
from importlib.resources import files
from itertools import pairwise
from string import Template

from tpcli.core.content import MOST
from tpcli.core.errors import OutputError, VideoError
from tpcli.core.record import SUFFIX, Record, Video
from tpcli.export.stills import jpegs
from tpcli.export.text import one_line

SCRIPTS = (
    *("film.js", "cuts.js", "edits.js", "reading.js", "writing.js", "drafts.js", "labels.js"),
    *("player.js", "pictures.js", "timeline.js", "cards.js", "page.js", "files.js", "controls.js"),
)
PROXY_SUFFIX = ".proxy.mp4"
QUALITY = 70
# Up to so many boundaries: the frames kept on each side of one, and their width. This bounds the page's size.
DETAIL = {250: (3, 256), 1000: (2, 192), 4000: (1, 160), 20_000: (1, 96)}
MOST_CANDIDATES = 250  # that get pictures in the page; the rest are drawn from the video


def write_html(record: Record, level: str) -> str:
    """The page holds every level of the record. It opens at `level`, unless its address ends in another's `#name`."""
    video, stored = record.video, record.to_json()
    frames, width = _pictured(record)
    steps, pictures, file_length = _read_video(video, frames, width)
    counter = video.counter
    data = {
        "record": json.loads(stored),
        "digest": sha256(stored.encode()).hexdigest()[:16],
        "level": level,
        "address": video.path.absolute().as_uri(),
        "name": one_line(video.path.name),
        "stem": one_line(video.stem),
        "suffixes": {"record": SUFFIX, "proxy": PROXY_SUFFIX},
        "fileLength": file_length,
        "most": MOST,
        "counter": {"base": counter.base, "dropFrame": counter.drop_frame, "start": counter.start},
        "steps": steps,
        "pictures": pictures,
    }
    return Template(_part("page.html")).substitute(
        title=escape(one_line(video.path.name)),
        style=_part("page.css"),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script="\n".join(map(_part, SCRIPTS)),
    )


def _pictured(record: Record) -> tuple[frozenset[int], int]:
    """The frames that the page holds, and their width: those around each boundary and the strongest candidates."""
    video, levels = record.video, record.levels.values()
    spans = {(b.frame, b.span) for level in levels for b in level.boundaries}
    if len(spans) > max(DETAIL):
        raise OutputError(f"{video.path}: a review page takes {max(DETAIL):,} boundaries, not {len(spans):,}")
    reach, width = next(detail for most, detail in DETAIL.items() if len(spans) <= most)
    frames = {0}
    for middle, (start, end) in spans:
        frames.update((start - 1, end), range(middle - reach, middle + reach))
    candidates = [c for level in levels for c in level.candidates if (c.frame, c.span) not in spans]
    for candidate in nlargest(MOST_CANDIDATES, candidates, key=lambda c: c.score):
        frames.update((candidate.span[0] - 1, candidate.span[1]))
    return frozenset(frame for frame in frames if 0 <= frame < video.frames), width


@lru_cache(maxsize=1)  # the pages of one record's levels share their pictures
def _read_video(video: Video, frames: frozenset[int], width: int) -> tuple[list[int], dict[int, str], float]:
    """Each frame's length in microseconds, the pictures, and the file's length in seconds with its audio."""
    from tpcli.video.audio_file import open_media
    from tpcli.video.file import read_times

    found, times = read_times(video.path, video)
    if found.frames < video.frames:
        raise VideoError(f"{video.path}: it has {found.frames} frames, and its record {video.frames}; segment it again")
    steps = [round((later - earlier) * 1e6) for earlier, later in pairwise(times[: video.frames + 1])]
    stills = () if video.audio_only else jpegs(video, frames, width, QUALITY)
    pictures = {frame: b64encode(content).decode() for frame, content in stills}
    with open_media(video.path) as container:
        return steps, pictures, container.duration / 1e6 if container.duration else video.duration


def _part(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")
