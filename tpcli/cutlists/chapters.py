"""Chapters as a cut list: lines such as `0:00 Title`, or those that a video's file holds."""

import re
from pathlib import Path

from tpcli.core.errors import RecordError
from tpcli.cutlists.entries import Entry, LineError, Moment

TIME = r"\d+(?::\d+){1,2}(?:[.,]\d+)?"
DASH = r"[-–—:|•]"  # noqa: RUF001
TIMES = rf"[\[(]?(?P<time>{TIME})(?:\s*{DASH}\s*{TIME})?[\])]?"
TIME_FIRST = re.compile(rf"(?:\d+[.)]\s+|[^\w\[(]*){TIMES}(?![\d:]\d|\d|[ap]m\b)(?:\s*{DASH}(?!\d))?(?P<title>.*)")
TIME_LAST = re.compile(rf"(?P<title>.*?)(?:\s*{DASH})?\s+{TIMES}")


def read_chapter_lines(text: str) -> list[Entry]:
    """A whole description may be pasted: lines that hold no time at their start, or else at their end, are prose."""
    lines = list(enumerate((line.strip() for line in text.split("\n")), 1))
    for pattern in (TIME_FIRST, TIME_LAST):
        if found := [(n, match) for n, line in lines if len(line) < 1000 and (match := pattern.fullmatch(line))]:
            return [_entry(n, match["time"], _seconds(n, match["time"]), match["title"] or "") for n, match in found]
    raise RecordError("it has no line such as '0:00 Title'")


def read_own_chapters(video: Path, origin: float) -> list[Entry]:
    """`origin` is the first frame's time on the file's clock. A chapter runs to the start of the next."""
    from tpcli.video.audio_file import open_media  # late, as it brings the decoder with it

    with open_media(video) as container:
        chapters = [
            (max(0.0, float(chapter["start"] * (chapter["time_base"] or 0)) - origin), chapter["metadata"])
            for chapter in container.chapters()
        ]
    if not chapters:
        raise RecordError("it holds no chapters; to find some, run tpcli segment with --level chapter")
    titles = {start: next((v for key, v in tags.items() if key.lower() == "title"), "") for start, tags in chapters}
    return [_entry(number, f"{start:g} s", start, titles[start]) for number, start in enumerate(sorted(titles), 1)]


def _entry(line: int, text: str, seconds: float, title: str) -> Entry:
    return Entry(line, [Moment("its time", text, "seconds", seconds)], [], kind="change", title=" ".join(title.split()))


def _seconds(line: int, text: str) -> float:
    first, *others = map(float, text.replace(",", ".").split(":"))
    if max(others) >= 60:
        raise LineError(line, f"{text} is no time")
    return sum(part * 60**place for place, part in enumerate(reversed([first, *others])))
