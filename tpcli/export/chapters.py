"""Chapters, for ffmpeg, mkvmerge, web players and YouTube, and the transcript that they come from."""

import logging
import re
from html import escape
from itertools import pairwise
from math import ceil, inf
from typing import NamedTuple
from xml.etree.ElementTree import Element

from tpcli.core.errors import OutputError
from tpcli.core.record import SHORTEST_CHAPTER, Record
from tpcli.export.naming import segment_name
from tpcli.export.text import add, clock_time, document, fill, one_line

FEWEST_CHAPTERS = 3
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
    """A list that meets YouTube's rules: short chapters are merged, and what merging cannot mend is refused."""
    video, scores = record.video, {b.time: b.score for b in record.levels[level].boundaries}
    slack = min(0.5 / video.rate, 0.49)  # a time that was typed has gone to the nearest frame, perhaps the one before
    whole = [c._replace(start=int(c.start + slack), end=int(c.end + slack)) for c in list_chapters(record, level)]
    chapters = _without_short(whole, [scores.get(chapter.start, 0) for chapter in list_chapters(record, level)])
    # YouTube takes no angle brackets in a description.
    text = "".join(f"{_clock(int(c.start))} {c.title}\n" for c in chapters).translate(
        str.maketrans("<>", "\u2039\u203a")
    )
    if len(chapters) < FEWEST_CHAPTERS:
        rule = f"YouTube needs {FEWEST_CHAPTERS} chapters of at least {SHORTEST_CHAPTER} s"
        advice = f"try --count {FEWEST_CHAPTERS} --min-length {SHORTEST_CHAPTER}s"
        if video.duration < FEWEST_CHAPTERS * SHORTEST_CHAPTER:
            advice = f"the video lasts only {video.duration:.0f} s"
        raise OutputError(f"{video.path}: {rule}, and its {level}s make {len(chapters)}; {advice}")
    if (size := len(text.encode())) > LONGEST_DESCRIPTION:
        rule = f"YouTube takes a description of {LONGEST_DESCRIPTION} bytes"
        raise OutputError(f"{video.path}: {rule}, and this list has {size}; try a lower --count")
    if merged := len(whole) - len(chapters):
        log.warning("%s: YouTube needs %d s for a chapter, so %d were merged", video.path, SHORTEST_CHAPTER, merged)
    return text


def _without_short(chapters: list[Chapter], scores: list[float]) -> list[Chapter]:
    """A short chapter loses the weaker of its two boundaries. The merged one has the title of its longest part."""
    starts, kept = [*(chapter.start for chapter in chapters), chapters[-1].end], [0]
    strengths = [inf, *scores[1:], inf]
    for number in range(1, len(starts)):
        if starts[number] - starts[kept[-1]] >= SHORTEST_CHAPTER or strengths[number] == strengths[kept[-1]] == inf:
            kept.append(number)
        elif strengths[number] > strengths[kept[-1]]:
            kept[-1] = number
    return [
        Chapter(max(chapters[first:last], key=lambda part: part.end - part.start).title, starts[first], starts[last])
        for first, last in pairwise(kept)
    ]


def write_transcript(record: Record, level: str) -> str:
    """The words as SRT."""
    if record.transcript is None:
        raise OutputError(f"{record.video.path}: its record has no words; run tpcli segment with --format transcript")
    return "".join(
        f"{number}\n{clock_time(start)} --> {clock_time(end)}\n".replace(".", ",") + f"{one_line(text)}\n\n"
        for number, (start, end, text) in enumerate(record.transcript.captions, 1)
    )


def _clock(seconds: int) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    return f"{hours}:{minutes:02}:{seconds % 60:02}" if hours else f"{minutes}:{seconds % 60:02}"
