"""Chapters, for ffmpeg, mkvmerge and web players."""

import re
from html import escape
from itertools import pairwise
from math import ceil
from typing import NamedTuple
from xml.etree.ElementTree import Element

from tpcli.core.record import Record
from tpcli.export.markup import add, document, fill
from tpcli.export.naming import segment_name
from tpcli.export.text import clock_time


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
