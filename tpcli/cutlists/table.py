"""CSV cut lists: tpcli's own, and PySceneDetect's."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

from tpcli.core.errors import RecordError
from tpcli.core.record import LEVELS
from tpcli.cutlists import cells
from tpcli.cutlists.entries import Entry, LineError, Moment

SEPARATORS = ",;\t|"
# Columns, by the letters of their names.
STARTS = ("startframe", "start", "starttimeseconds", "starttime", "starttimecode")
ENDS = ("endframe", "end", "endtimeseconds", "endtime", "endtimecode")
LENGTHS = ("frames", "lengthframes", "lengthseconds")
FRAMES = ("startframe", "endframe", "frames", "lengthframes", "transitionframes")
DETAILS = ("transition", "transitionframes", "score", "level", "video")
ONLY_OURS = {"number", "frames", "start", "end", *DETAILS}
ONLY_THEIRS = {"scenenumber", "starttimeseconds", "endtimeseconds", "lengthframes", "lengthseconds", "lengthtimecode"}
KINDS = ("cut", "dissolve", "fade", "wipe", "other", "change")

T = TypeVar("T")


class Table:
    """The rows under a header, with their line numbers."""

    def __init__(self, text: str) -> None:
        line, separator = _find_header(text)
        rows = _rows(text, separator, line)
        _, header = next(rows)
        keys = [_key(name) for name in header]
        if twice := [key for key in (*STARTS, *ENDS, *LENGTHS, *DETAILS) if keys.count(key) > 1]:
            raise LineError(line, f"two columns are named {header[keys.index(twice[0])]!r}")
        self.names = dict(zip(keys, header, strict=True))
        self.lines: list[int] = []
        self._columns: dict[str, list[str]] = {key: [] for key in keys}
        for line, row in rows:
            named = dict(zip(keys, row, strict=False))
            if _is_header(row) or "".join(row).startswith("#"):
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
        times = self.read(key, lambda text: cells.time(name, text, bare_seconds=not key.endswith("timecode")))
        # A spreadsheet rounds a whole column alike, so one short number among long ones is exact.
        slack = min((time.slack for time in times if time and time.unit == "seconds"), default=0.0)
        return [time and time._replace(slack=slack) for time in times]

    @property
    def from_pyscenedetect(self) -> bool:
        """Both kinds have a start frame. With no other column to tell them apart, spelling and a frame 0 do."""
        if self.names.keys() & (ONLY_OURS | ONLY_THEIRS):
            return bool(self.names.keys() & ONLY_THEIRS)
        return " " in self.names.get("startframe", "") and "0" not in self.texts("startframe")


def read_table(text: str) -> tuple[list[Entry], bool]:
    """The rows, and whether PySceneDetect wrote them."""
    table = Table(text)
    theirs = table.from_pyscenedetect  # its start frames count from 1 and its end frames are inclusive
    starts, ends, lengths = table.measure(STARTS, first_frame=int(theirs)), table.measure(ENDS), table.measure(LENGTHS)
    kinds, blends = table.texts("transition"), table.measure(("transitionframes",))
    scores, levels, videos = table.texts("score"), table.read("level", _level), table.texts("video")
    entries = []
    for row, line in enumerate(table.lines):
        blend = max(0, int(blends[row][0].value)) if blends[row] else 0
        kind = kinds[row].lower() if kinds[row].lower() in KINDS else "other" if blend else "cut"
        entry = Entry(line, starts[row], ends[row], lengths[row], kind, _score(scores[row]), blend)
        entry.level, entry.video = levels[row] or "", videos[row]
        entries.append(entry)
    return entries, theirs


def _find_header(text: str) -> tuple[int, str]:
    """Pass over titles, notes and PySceneDetect's row of cuts."""
    for number, line in enumerate(text.split("\n"), 1):
        if "start" in line.lower():
            for separator in sorted(SEPARATORS, key=line.count, reverse=True):
                if _is_header(line.split(separator)):
                    return number, separator
    raise RecordError("no header row with start_frame, start or start_timecode; it must be a CSV file in UTF-8")


def _rows(text: str, separator: str, first: int) -> Iterator[tuple[int, list[str]]]:
    below = io.StringIO(text.split("\n", first - 1)[-1])
    reader, line = csv.reader(below, delimiter=separator, skipinitialspace=True), first
    try:
        for row in reader:
            if any("\n" in cell and cell.count(separator) > 3 for cell in row):
                raise LineError(line, "a quotation mark is not closed")
            yield line, [re.sub(r"^'|^=\"(.*)\"$", r"\1", cell.strip()) for cell in row]  # marks that keep a cell text
            line = first + reader.line_num
    except csv.Error as error:
        raise LineError(line, str(error)) from error


def _key(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())


def _is_header(row: list[str]) -> bool:
    return any(_key(cell) in STARTS for cell in row) and not any(re.match(r"\W*\d", cell) for cell in row)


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
