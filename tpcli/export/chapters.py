"""Chapters, for ffmpeg, mkvmerge and web players."""

from itertools import pairwise
from math import ceil
from typing import NamedTuple
from xml.etree.ElementTree import Element

from tpcli.core.record import Record
from tpcli.export.markup import add, document, fill
from tpcli.export.text import clock_time


class Chapter(NamedTuple):
    title: str
    start: float
    end: float


def list_chapters(record: Record, level: str) -> list[Chapter]:
    """They cover the film: a dropped segment joins the chapter before it, or one named Start."""
    starts = [(f"{level.title()} {number}", part.start) for number, (part, _) in enumerate(record.openings(level), 1)]
    if not starts or starts[0][1] > 0:
        starts.insert(0, ("Start", 0.0))
    return [Chapter(title, start, end) for (title, start), (_, end) in pairwise([*starts, ("", record.video.duration)])]


def write_ffmetadata(record: Record, level: str) -> str:
    return ";FFMETADATA1\n" + "".join(
        f"[CHAPTER]\nTIMEBASE=1/1000000\nSTART={round(start * 1e6)}\nEND={round(end * 1e6)}\ntitle={title}\n"
        for title, start, end in list_chapters(record, level)
    )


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
    cues = [
        f"{number}\n{' --> '.join(clock_time(ceil(round(time * 1000, 3)) / 1000) for time in times)}\n{title}\n"
        for number, (title, *times) in enumerate(list_chapters(record, level), 1)
    ]
    return "\n".join(["WEBVTT\n", *cues])
