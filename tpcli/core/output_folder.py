"""Telling tpcli's own files, which it may replace, from those that someone has edited or put there."""

import hashlib
import os
import threading
from functools import lru_cache
from io import BytesIO
from pathlib import Path

from tpcli.core.errors import OutputError
from tpcli.core.files import prepare_folder, write_bytes

NAME = ".tpcli-written"
CORRECTED = "corrected"  # the recipe of a text that was made from a person's labels
LAST_BYTES = 4096  # of a list, by which it is known again


class OutputFolder:
    """A hidden file in an output folder, with a line for each file written: its digest, and what it was made from.

    Lines are only ever appended, so several processes may write different files into one folder.
    """

    def __init__(self, folder: Path, source: Path, overwrite: bool = False) -> None:
        self.folder, self.source, self.overwrite = folder, source, overwrite
        self._lines = _lines_of((folder / NAME).absolute())
        self._lines.check()

    def holds(self, name: str, recipe: str = "") -> bool:
        """Whether the file is there as tpcli wrote it and, if a recipe is given, made from that."""
        path = self.folder / name
        return _exists(path) and path.is_file() and _line(path, name, recipe) in self._lines

    def check(self, name: str, content: bytes | None = None) -> None:
        """Refuse to go on if writing this file, with this content if it is known yet, would lose something."""
        path = self.folder / name
        if not _exists(path):
            return
        if not path.is_file():
            raise OutputError(f"{path}: cannot write: it is {'a folder' if path.is_dir() else 'not a regular file'}")
        if self.source.exists() and path.samefile(self.source):
            raise OutputError(f"{path}: this is the source video; choose another --out or --name")
        size = path.stat().st_size
        same = content is not None and size == len(content) and path.read_bytes() == content
        if not (self.overwrite or same or not size or self.holds(name)):
            raise OutputError(
                f"{path}: it was edited, or tpcli did not write it; add --overwrite, or give another --out"
            )

    def write(self, name: str, content: bytes, recipe: str = "") -> Path:
        self.check(name, content)
        self._note(_line(content, name, recipe))
        prepare_folder((self.folder / name).parent)
        write_bytes(self.folder / name, content)
        return self.folder / name

    def adopt(self, finished: Path, name: str, recipe: str) -> Path:
        """Give a finished file its name."""
        self.check(name)
        self._note(_line(finished, name, recipe))
        return finished.replace(self.folder / name)

    def _note(self, line: str) -> None:
        """The line comes before the file, so a kill leaves no file of ours without one."""
        if line not in self._lines:
            try:
                with (self.folder / NAME).open("a", encoding="ascii") as file:
                    file.write(f"{line}\n")
            except OSError as error:
                raise OutputError(f"{self.folder / NAME}: cannot write: {error.strerror}") from error


class _Lines:
    """A list's lines. A process keeps them between videos, or each video of a folder would read those of all before."""

    def __init__(self, path: Path) -> None:
        self.path, self._turn = path, threading.Lock()
        self._entries, self._bytes_read, self._last = set[str](), 0, b""

    def check(self) -> None:
        """Forget a list that has been removed or replaced."""
        with self._turn:
            if self._last and self._read_from(self._bytes_read - len(self._last), len(self._last)) != self._last:
                self._entries, self._bytes_read, self._last = set(), 0, b""

    def __contains__(self, line: str) -> bool:
        """Another process may have added lines since the last look."""
        with self._turn:
            if line not in self._entries:
                added = self._read_from(self._bytes_read)
                whole = added[: added.rfind(b"\n") + 1]
                self._bytes_read, self._last = self._bytes_read + len(whole), (self._last + whole)[-LAST_BYTES:]
                for entry in whole.decode("ascii", "replace").splitlines():
                    self._entries |= {entry, entry.partition(" ")[0]}
            return line in self._entries

    def _read_from(self, start: int, size: int = -1) -> bytes:
        if not _exists(self.path) or not self.path.is_file():
            return b""
        with self.path.open("rb") as file:
            file.seek(start)
            return file.read(size)


_lines_of = lru_cache(4)(_Lines)


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError as error:
        raise OutputError(f"{path}: cannot write: {error.strerror}") from error


def _line(content: Path | bytes, name: str, recipe: str = "") -> str:
    with BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.sha256(os.fsencode(name))).hexdigest()[:32]
    return f"{digest} {recipe}".rstrip()
