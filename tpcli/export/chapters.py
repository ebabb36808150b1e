"""Chapters, for ffmpeg, mkvmerge, web players and YouTube."""

import logging
import re
from html import escape
from itertools import pairwise
from math import ceil
from typing import NamedTuple
from xml.etree.ElementTree import Element

from tpcli.core.record import Record
from tpcli.export.naming import segment_name
from tpcli.export.text import add, clock_time, document, fill

FEWEST_CHAPTERS = 3
SHORTEST_CHAPTER = 10  # seconds
LONGEST_DESCRIPTION = 5000  # bytes

log = logging.getLogger(__name__)


class Chapter(NamedTuple):
    title: str
    start: float
    end: float


def list_chapters(record: Record, level: str) -> list[Chapter]:
    """They cover the film: a dropped segment joins the chapter before it, or one named Start."""
    starts = [(segment_name(level, n, part), part.start) for n, (part, _) in enumerate(record.openings(level), 1)]
    if not starts or starts[0][1] > 0:
        starts.insert(0, ("Start", 0.0))
    return [Chapter(title, start, end) for (title, start), (_, end) in pairwise([*starts, ("", record.video.duration)])]


def write_ffmetadata(record: Record, level: str) -> str:
    return ";FFMETADATA1\n" + "".join(
        f"[CHAPTER]\nTIMEBASE=1/1000000\nSTART={round(start * 1e6)}\nEND={round(end * 1e6)}\n"
        f"title={_ffmetadata_value(title)}\n"
        for title, start, end in list_chapters(record, level)
    )


def _ffmetadata_value(text: str) -> str:
    """ffmpeg takes even an escaped backslash at a line's end to continue the line, so a space follows it."""
    return re.sub(r"([=;#\\])", r"\\\1", text) + (" " if text.endswith("\\") else "")


def write_matroska(record: Record, level: str) -> str:
    root = Element("Chapters")
    edition = add(root, "EditionEntry")
    for title, start, end in list_chapters(record, level):
        atom = fill(
            add(edition, "ChapterAtom"), ChapterTimeStart=clock_time(start, 9), ChapterTimeEnd=clock_time(end, 9)
        )
        fill(add(atom, "ChapterDisplay"), ChapterString=title, ChapterLanguage="eng")
    return document(root, 'Chapters SYSTEM "matroskachapters.dtd"')


def write_vtt(record: Record, level: str) -> str:
    """Times are rounded up, since a browser sent to just before a frame shows the frame before."""
    cues = []
    for number, (title, *times) in enumerate(list_chapters(record, level), 1):
        timing = " --> ".join(clock_time(ceil(round(time * 1000, 3)) / 1000) for time in times)
        cues.append(f"{number}\n{timing}\n{escape(title, quote=False)}\n")
    return "\n".join(["WEBVTT\n", *cues])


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
