"""A page for checking and correcting a record in a browser: one file, which works offline."""

import json
from base64 import b64encode
from functools import lru_cache
from html import escape
from importlib.resources import files
from itertools import pairwise
from string import Template

from tpcli.core.errors import OutputError, VideoError
from tpcli.core.record import SUFFIX, Record, Video
from tpcli.export.stills import jpegs
from tpcli.export.text import one_line

SCRIPTS = ("film.js", "cuts.js", "player.js", "pictures.js", "timeline.js", "cards.js", "page.js")
QUALITY = 70
# Up to so many boundaries: the frames kept on each side of one, and their width. This bounds the page's size.
DETAIL = {250: (3, 256), 1000: (2, 192), 4000: (1, 160), 20_000: (1, 96)}


def write_html(record: Record, level: str) -> str:
    """The page holds every level of the record, and opens at `level`."""
    video = record.video
    spans = {(b.frame, b.span) for found in record.levels.values() for b in found.boundaries}
    if len(spans) > max(DETAIL):
        raise OutputError(f"{video.path}: a review page takes {max(DETAIL):,} boundaries, not {len(spans):,}")
    reach, width = next(detail for most, detail in DETAIL.items() if len(spans) <= most)
    shown = {0} | {
        frame
        for middle, (start, end) in spans
        for frame in (start - 1, end, *range(middle - reach, middle + reach))
        if 0 <= frame < video.frames
    }
    steps, pictures = _read_video(video, frozenset(shown), width)
    counter = video.counter
    data = {
        "record": json.loads(record.to_json()),
        "level": level,
        "sources": [video.path.absolute().as_uri(), "./" + video.path.absolute().as_uri().rpartition("/")[2]],
        "saveAs": one_line(video.path.stem) + SUFFIX,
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


@lru_cache(maxsize=1)  # the pages of one record's levels share their pictures
def _read_video(video: Video, frames: frozenset[int], width: int) -> tuple[list[int], dict[int, str]]:
    """Each frame's length in microseconds, so that a moved boundary gets its true time, and the pictures."""
    from tpcli.video.frame_times import read_times

    found, times = read_times(video.path, video)
    if found.frames < video.frames:
        raise VideoError(f"{video.path}: it has {found.frames} frames, and its record {video.frames}; segment it again")
    steps = [round((later - earlier) * 1e6) for earlier, later in pairwise(times[: video.frames + 1])]
    return steps, {frame: b64encode(content).decode() for frame, content in jpegs(video, frames, width, QUALITY)}


def _part(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")
