"""Reading annotation files, so that whatever is wrong with one becomes a line that names it."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from tpcli.core.errors import DatasetError

LARGEST_FILE = 256 * 2**20  # bytes
SPAN = "a first and a last frame"
WHOLE_NUMBER = re.compile(r"(-?\d{1,9})(?:\.0)?")
ANY_NUMBER = re.compile(r"-?\d[\d.]*([eE][+-]?\d+)?")
SEPARATORS = re.compile(r"""[\s,;|"']+""")


@contextmanager
def expecting(path: Path, shape: str) -> Iterator[None]:
    """Blame the file for any failure to take its content apart."""
    try:
        yield
    except KeyError as error:
        raise DatasetError(f"{path}: expected {shape}, but it lacks {error}") from error
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
        raise DatasetError(f"{path}: expected {shape} ({error})") from error


def finite(value: Any) -> float:
    if not math.isfinite(number := float(value)):
        raise ValueError(f"{value} is not a finite number")
    return number


def positive(value: Any) -> float:
    if (number := finite(value)) <= 0:
        raise ValueError(f"a length or rate is {value}")
    return number


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = b"" if (size := path.stat().st_size) > LARGEST_FILE else file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise DatasetError(f"{path}: {error.strerror}") from error
    if max(size, len(content)) > LARGEST_FILE:  # a pipe states no size
        raise DatasetError(f"{path}: larger than labels or predictions may be ({LARGEST_FILE // 2**20} MB)")
    return content


def read_lines(path: Path) -> list[str]:
    with expecting(path, "UTF-8 text"):
        return read_bytes(path).decode("utf-8-sig").splitlines()


def read_json(path: Path) -> Any:
    with expecting(path, "JSON"):
        return json.loads(read_bytes(path))


def cells_of(line: str) -> list[str]:
    return [cell for cell in SEPARATORS.split(line) if cell]


def read_rows(path: Path, shape: str, widths: tuple[int, ...] = ()) -> list[list[int]]:
    """Lines of whole numbers, of one of the `widths` if any are given. Blank lines and headings are passed over."""
    rows: list[list[int]] = []
    for number, line in enumerate(read_lines(path), 1):
        cells = cells_of(line)
        if not cells or (not rows and _is_heading(cells)):
            continue
        row = [int(match[1]) for cell in cells if (match := WHOLE_NUMBER.fullmatch(cell))]
        if len(row) < len(cells) or (widths and len(row) not in widths):
            raise DatasetError(f"{path}: line {number} is {line.strip()[:40]!r}; expected {shape}")
        rows.append(row)
    if not rows:
        raise DatasetError(f"{path}: it has no numbers; expected {shape}")
    return rows


def _is_heading(cells: list[str]) -> bool:
    """A title may hold a number, but a word beside a number may as well be a damaged first row."""
    numbers = sum(bool(ANY_NUMBER.fullmatch(cell)) for cell in cells)
    return numbers == 0 or (numbers == 1 and len(cells) > 2)


def read_spans(path: Path) -> np.ndarray:
    """Shots or scenes as [count, 2], first and last frames, in order. MovieNet adds three keyframes to each line."""
    return checked_spans(path, read_rows(path, SPAN, (2, 5)))


def checked_spans(path: Path, rows: list[list[int]]) -> np.ndarray:
    spans = sorted({(row[0], row[1]) for row in rows})
    for first, last in spans:
        if not 0 <= first <= last:
            raise DatasetError(f"{path}: {first} to {last} is not a range of frames")
    return np.array(spans)
