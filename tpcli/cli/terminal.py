"""What the commands show. Results go to standard output; progress, notes and errors to standard error."""

import errno
import io
import logging
import os
import re
import sys
import time
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import click

from tpcli.core.names import NOT_TEXT, REORDERING
from tpcli.core.progress import Progress
from tpcli.core.settings import CONTAINERS

COUNTED = {".jpg": "still"} | {f".{container}": "clip" for container in CONTAINERS}
NAMED = (".proxy", ".chaptered", ".sheet")  # before the suffix of a video or a picture that is no clip or still
NAME = "standard output"


def plain(text: str) -> str:
    """Keep a file's name from breaking the line or driving the terminal."""
    return re.sub(f"{NOT_TEXT.pattern}|{REORDERING.pattern}", lambda found: repr(found[0])[1:-1], text)


def is_quiet() -> bool:
    return not logging.getLogger("tpcli").isEnabledFor(logging.INFO)


def be_quiet(level: int = logging.WARNING) -> None:
    logging.getLogger("tpcli").setLevel(level)


def say(text: str) -> None:
    if not is_quiet():
        _tell(text)


def complain(text: str) -> None:
    _tell(f"Error: {text}")


def _tell(text: str) -> None:
    if sys.stderr:  # looked up each time, as a live progress bar stands in for it; None if the shell closed it
        print(plain(text), file=sys.stderr)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def wrote(paths: Sequence[Path], kept: Collection[Path] = ()) -> str:
    """The line that tells what was written, and which of the paths were `kept` from an earlier run."""
    line = f"Wrote {_listed([path for path in paths if path not in kept]) or 'nothing'}"
    return f"{line}; kept {_listed([path for path in paths if path in kept])} from an earlier run" if kept else line


def _listed(paths: Sequence[Path]) -> str:
    """Clips and stills are counted, and other files named."""
    counts = Counter((COUNTED[path.suffix], path.parent) for path in paths if _is_counted(path))
    parts = [str(path) for path in paths if not _is_counted(path)]
    for (noun, folder), count in counts.items():
        parts.append(f"{counted(count, noun)} in {'the current folder' if folder == Path() else folder}")
    return ", ".join(parts)


def _is_counted(path: Path) -> bool:
    return path.suffix in COUNTED and not path.stem.endswith(NAMED)


class _Notes(logging.Handler):
    """Each warning is given once, though several formats or passes over a video may raise it."""

    def __init__(self) -> None:
        super().__init__()
        self._given: deque[str] = deque(maxlen=100)

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        if record.levelno < logging.WARNING:
            say(text)
        elif text not in self._given:
            self._given.append(text)
            _tell(f"Warning: {text}")


@contextmanager
def show_log() -> Iterator[None]:
    logger, handler = logging.getLogger("tpcli"), _Notes()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


class _ProgressLines:
    def __init__(self, lines: int) -> None:
        self.lines, self._task, self._done = lines, "", 0

    def __call__(self, task: str, done: int, total: int | None) -> None:
        if task != self._task or done < self._done:
            self._task, self._first, self._began, self._done = task, done, time.monotonic(), max(0, done - 1)
        if total and done * self.lines // total > self._done * self.lines // total:
            pace = (time.monotonic() - self._began) / max(1, done - self._first)
            left = f", {timedelta(seconds=round(pace * (total - done)))} left" if self._first < done < total else ""
            say(f"{task}: {done:,} of {total:,}{left}")
        self._done = done


@contextmanager
def progress_bar(log_steps: int = 0) -> Iterator[Progress]:
    """A bar for the task in hand. Off a terminal, each task prints `log_steps` lines instead."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    shown: dict[str, bars.TaskID] = {}
    columns = [
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TaskProgressColumn(show_speed=True),
        bars.TimeRemainingColumn(),
    ]
    bar = bars.Progress(*columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4)

    def draw(task: str, done: int, total: int | None) -> None:
        if task not in shown:
            for finished in bar.task_ids:
                bar.remove_task(finished)
            shown.clear()
            shown[task] = bar.add_task(plain(task), total=total, completed=done)
            bar.start()  # no sooner, as a download may first show a bar of its own
        bar.update(shown[task], completed=done, total=total and max(total, done))

    try:
        yield draw if console.is_terminal and not is_quiet() else _ProgressLines(log_steps)
    finally:
        if shown:
            bar.stop()


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A column whose name starts with > is aligned to the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    headers = [
        Column(name.lstrip(">"), justify="right" if name.startswith(">") else "left", overflow="fold")
        for name in columns
    ]
    table = Table(*headers, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(plain(str(cell)) for cell in row))
    click.echo(plain(title))
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(table)


class _Output(io.RawIOBase):
    """`descriptor` is None where the shell closed it."""

    def __init__(self, descriptor: int | None) -> None:
        self._descriptor, self._failed = descriptor, False

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return super().fileno() if self._descriptor is None else self._descriptor

    def write(self, content: Any) -> int:
        if self._failed:  # or Python would report it again as it ends
            return len(content)
        try:
            if self._descriptor is None:
                raise OSError(errno.EBADF, "it is closed")
            return os.write(self._descriptor, content)
        except OSError as error:
            self._failed = True
            raise OSError(error.errno, error.strerror, NAME) from error


def name_standard_output() -> None:
    """A terminal, and a stream that a caller has put in its place, stay as they are."""
    given = sys.stdout
    if given is not sys.__stdout__ or (given and given.isatty()):
        return
    raw = _Output(given.fileno() if given else None)
    sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), given.encoding if given else "utf-8", "backslashreplace")


def require_standard_output() -> None:
    """Before work whose results go nowhere else."""
    if sys.__stdout__ is None:
        raise OSError(errno.EBADF, "it is closed", NAME)
