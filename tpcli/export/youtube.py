"""Chapters as lines for a YouTube description."""

import logging

from tpcli.core.record import Record
from tpcli.export.chapters import list_chapters

FEWEST_CHAPTERS = 3
SHORTEST_CHAPTER = 10  # seconds
LONGEST_DESCRIPTION = 5000  # bytes

log = logging.getLogger(__name__)


def write_youtube(record: Record, level: str) -> str:
    """Times are whole seconds, rounded down. A list that breaks YouTube's rules is written, with a warning."""
    chapters = list_chapters(record, level)
    text = "".join(f"{_clock(int(chapter.start))} {chapter.title}\n" for chapter in chapters)
    faults = []
    if len(chapters) < FEWEST_CHAPTERS:
        faults.append(f"needs {FEWEST_CHAPTERS} chapters, and this list has {len(chapters)}; try --count")
    if short := [chapter for chapter in chapters if int(chapter.end) - int(chapter.start) < SHORTEST_CHAPTER]:
        which = f"{len(short)} of these do not, the first at {_clock(int(short[0].start))}"
        faults.append(f"needs chapters to last {SHORTEST_CHAPTER} s, and {which}; try --min-length {SHORTEST_CHAPTER}s")
    if (size := len(text.encode())) > LONGEST_DESCRIPTION:
        faults.append(f"takes a description of {LONGEST_DESCRIPTION} bytes, and this list has {size}; try --count")
    if "<" in text or ">" in text:
        faults.append("takes no < or > in a description, and a title has one")
    for fault in faults:
        log.warning("%s: YouTube %s", record.video.path, fault)
    return text


def _clock(seconds: int) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    return f"{hours}:{minutes:02}:{seconds % 60:02}" if hours else f"{minutes}:{seconds % 60:02}"
