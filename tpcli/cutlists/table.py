"""CSV cut lists: tpcli's own, PySceneDetect's, and those that people type."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from tpcli.core.errors import RecordError
from tpcli.core.record import FORCED, LEVELS, RANGE
from tpcli.cutlists import cells
from tpcli.cutlists.columns import (
    CLIPS,
    COUNTERS,
    DETAILS,
    ENDS,
    FRAMES,
    LENGTHS,
    MEASURED,
    STARTS,
    TITLES,
    key_of,
    letters,
)
from tpcli.cutlists.entries import Entry, LineError, Moment

SEPARATORS = ",;\t|"
ONLY_OURS = {"number", "frames", "start", "end", *DETAILS}
ONLY_THEIRS = {"scenenumber", "starttimeseconds", "endtimeseconds", "lengthframes", "lengthseconds", "lengthtimecode"}
KINDS = ("cut", "dissolve", "fade", "wipe", "other", "change", RANGE, FORCED)
# In any language: #REF!, #BEZUG!, #NAME?, #DIV/0!, #N/A, #NV; and the marks of a number in too narrow a column.
SPREADSHEET_ERROR = re.compile(r"#[^\sa-z#]+(?: [^\sa-z]+)?[!?]|#[^\W\da-z][/.]?[^\W\da-z]\.?|#[Nn]/[Aa]|#GETTING_DATA")
TOO_NARROW = re.compile("#{2,}")

T = TypeVar("T")


class Table:
    """The rows under a header, with their line numbers."""

    def __init__(self, text: str) -> None:
        line, separator = _find_header(text)
        rows = _rows(text, separator, line)
        _, header = next(rows)
        keys = [key_of(name) for name in header]
        if twice := [key for key in (*STARTS, *ENDS, *LENGTHS, *DETAILS) if keys.count(key) > 1]:
            first, second, *_ = (name for name, key in zip(header, keys, strict=True) if key == twice[0])
            raise LineError(line, f"two columns, {first!r} and {second!r}, mean the same; delete or rename one")
        keys = [key if key not in keys[:place] else f"{key} {place}" for place, key in enumerate(keys)]
        self.names = dict(zip(keys, header, strict=True))
        self.lines: list[int] = []
        self._columns: dict[str, list[str]] = {key: [] for key in keys}
        for line, row in rows:
            named = dict(zip(keys, row, strict=False))
            titled = keys[0] in TITLES and any(re.match(r"\d", named.get(key, "")) for key in STARTS)
            if _is_header(row) or (_is_comment(row) and not titled):
                continue
            if not any(named.get(key) for key in (*STARTS, *ENDS)) and not _is_one_cell(row):
                continue
            if any(row[len(header) :]):
                raise LineError(line, "it has more cells than the header; is a decimal comma outside quotes?")
            if len(header) > 2 and _is_one_cell(row):
                raise LineError(line, f"its cells are not parted by {separator!r}, as the header's are")
            self.lines.append(line)
            for key, column in self._columns.items():
                column.append(named.get(key, ""))

    def texts(self, key: str) -> list[str]:
        return self._columns.get(key) or [""] * len(self.lines)

    def read(self, key: str, parse: Callable[[str], T]) -> list[T | None]:
        """A column's values, with None for an empty cell."""
        values = []
        for line, text in zip(self.lines, self.texts(key), strict=True):
            try:
                values.append(parse(text) if text else None)
            except ValueError as error:
                raise LineError(line, f"{self.names[key]} is {text[:40]!r}, which is {error}") from error
        return values

    def measure(self, keys: tuple[str, ...], first_frame: int = 0) -> list[list[Moment]]:
        """Each row's filled cells, of columns that give one thing in several units."""
        rows = zip(*(self._moments(key, first_frame) for key in keys), strict=True)
        return [[moment for moment in row if moment] for row in rows]

    def _moments(self, key: str, first_frame: int) -> list[Moment | None]:
        name, column = self.names.get(key, key), self.texts(key)
        if key in FRAMES:
            return self.read(key, lambda t: Moment(name, t, "frames", cells.frame_count(t, column) - first_frame))
        if key.endswith("ms"):
            return self.read(key, lambda t: Moment(name, t, "seconds", cells.milliseconds(t, column) / 1000, 0.0005))
        times = self.read(key, lambda text: cells.time(name, text, bare_seconds=not key.endswith("timecode")))
        # A spreadsheet rounds a whole column alike, so one short number among long ones is exact.
        slack = min((time.slack for time in times if time and time.unit == "seconds"), default=0.0)
        return [time and time._replace(slack=slack) for time in times]

    @property
    def from_pyscenedetect(self) -> bool:
        """Both kinds have a start frame. With no other column to tell them apart, spelling and a frame 0 do."""
        names = set(map(letters, self.names.values()))
        if names & (ONLY_OURS | ONLY_THEIRS):
            return bool(names & ONLY_THEIRS) and "0" not in self.texts("startframe")
        return self.names.get("startframe", "").lower() == "start frame" and "0" not in self.texts("startframe")

    def titles(self) -> list[str]:
        """A column of bare numbers counts the rows, unless it is called title."""
        for key in TITLES:
            if any(self.texts(key)) and (key == "title" or not self._has_numbers(key)):
                return [" ".join(text.split()) for text in self.texts(key)]
        return [""] * len(self.lines)

    def unused(self) -> list[str]:
        """The names of the columns that hold times or numbers and are not read."""
        known = {*STARTS, *ENDS, *LENGTHS, *DETAILS, *CLIPS, *MEASURED, "title", "#"} - (
            {"length"} if self.length_is_unclear else set()
        )
        others = (key for key in self.names if key not in known and self._has_numbers(key))
        return [self.names[key] for key in others if not self._counts_rows(key)]

    def _has_numbers(self, key: str) -> bool:
        filled = [text for text in self.texts(key) if text]
        return 2 * sum(bool(re.fullmatch(r"[\d:;.,]+ ?[a-z]{0,3}", text)) for text in filled) > len(filled)

    def _counts_rows(self, key: str) -> bool:
        return bool(COUNTERS.fullmatch(key)) and all(text.isdigit() for text in self.texts(key) if text)

    def length_keys(self) -> tuple[str, ...]:
        """PySceneDetect's length in clock time only repeats its others."""
        spare = {"length": self.length_is_unclear, "lengthtimecode": "lengthframe" in self.names}
        return tuple(key for key in LENGTHS if not spare.get(key))

    @property
    def length_is_unclear(self) -> bool:
        """Beside frame numbers, a length that is a bare number could be frames or seconds."""
        return self.names.keys() & {*STARTS} == {"startframe"} and any(text.isdigit() for text in self.texts("length"))


def read_table(text: str) -> tuple[list[Entry], bool, list[str]]:
    """The rows, whether PySceneDetect wrote them, and notes on what was not read."""
    table = Table(text)
    theirs = table.from_pyscenedetect  # its start frames count from 1 and its end frames are inclusive
    starts, ends = table.measure(STARTS, first_frame=int(theirs)), table.measure(ENDS)
    if not all(ends) and table.length_is_unclear:
        name = table.names["length"]
        raise RecordError(f"its column {name!r} may be frames or seconds; call it '{name} (frames)' or '{name} (s)'")
    lengths, titles = table.measure(table.length_keys()), table.titles()
    kinds, blends = table.texts("transition"), table.measure(("transitionframes",))
    scores, levels, videos = table.texts("score"), table.read("level", _level), table.texts("video")
    entries: list[Entry] = []
    for row, line in enumerate(table.lines):
        blend = max(0, int(blends[row][0].value)) if blends[row] else 0
        kind = kinds[row].lower() if kinds[row].lower() in KINDS else "other" if blend else "cut"
        entry = Entry(line, starts[row], ends[row], lengths[row], kind, _score(scores[row]), blend)
        entry.level, entry.video = levels[row] or "", videos[row]
        entry.title = titles[row]
        repeats = "clipstartframe" in table.names and entries and replace(entries[-1], line=line) == entry
        if not repeats:  # a manifest has a row for each of a segment's clips
            entries.append(entry)
    notes = [f"its column {name!r} is not used; if it ends the rows, call it end" for name in table.unused()]
    return entries, theirs, notes


def _find_header(text: str) -> tuple[int, str]:
    """Pass over titles, notes and PySceneDetect's row of cuts. Of several headers, take the last above the rows."""
    header = None
    for number, line in enumerate(text.split("\n"), 1):
        separators = sorted(SEPARATORS, key=line.count, reverse=True)
        if fitting := [separator for separator in separators if _is_header(line.split(separator))]:
            header = number, fitting[0]
        elif header and re.search(r"\d", line):
            break
    if header is None:
        raise RecordError("no header row with start_frame, start or start_timecode; it must be a CSV file")
    return header


def _rows(text: str, separator: str, first: int) -> Iterator[tuple[int, list[str]]]:
    below = io.StringIO(text.split("\n", first - 1)[-1])
    reader, line = csv.reader(below, delimiter=separator, skipinitialspace=True), first
    try:
        for row in reader:
            if any("\n" in cell and cell.count(separator) > 3 for cell in row):
                raise LineError(line, "a quotation mark is not closed")
            yield line, [*map(_unmarked, row)]
            line = first + reader.line_num
    except csv.Error as error:
        raise LineError(line, str(error)) from error


def _unmarked(cell: str) -> str:
    """Without the marks by which a spreadsheet keeps a number or a formula as text."""
    return re.sub(r"^'(?=\s*[-=+@]|[\d:;.,]+$)|^=\"(.*)\"$", r"\1", cell.strip())


def _is_header(row: list[str]) -> bool:
    return not any(re.match(r"\W*\d", cell) for cell in row) and any(key_of(cell) in STARTS for cell in row)


def _is_comment(row: list[str]) -> bool:
    first = next(filter(None, row), "")
    return first.startswith("#") and not (
        SPREADSHEET_ERROR.fullmatch(first) or (TOO_NARROW.fullmatch(first) and any(row[1:]))
    )


def _is_one_cell(row: list[str]) -> bool:
    """Whether a row of numbers was typed with another separator."""
    return bool(row) and not any(row[1:]) and bool(re.match(r"\d*[,;\t| ]+\d[\d.:]*[,;\t| ]+\d", row[0]))


def _level(text: str) -> str:
    if (level := text.lower().removesuffix("s")) not in LEVELS:
        raise ValueError(f"none of {', '.join(LEVELS)}")
    return level


def _score(text: str) -> float:
    """A boundary that has no score was put there by a person."""
    with suppress(ValueError):
        return min(1.0, max(0.0, cells.number(text.rstrip("%"))[0] / (100 if text.endswith("%") else 1)))
    return 1.0
