"""The one owner of what tpcli writes: which files are its own, from what they were made, and what it may replace."""

import hashlib
import json
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from tpcli.core.errors import OutputError
from tpcli.core.files import prepare_folder, scratch_folder, write_bytes, write_text
from tpcli.core.record import SUFFIX

LEDGER = ".tpcli-written"
CORRECTED = "corrected"  # the recipe of a text that was made from a person's labels
LAST_BYTES = 4096  # of a ledger, by which it is known again


class Entry(NamedTuple):
    """One version of a file that tpcli wrote."""

    digest: str  # of its name and its content
    recipe: str = ""  # a key of all that decided its content, where a rerun may keep the file


class OutputFolder:
    """A folder that tpcli writes into. Its ledger, a hidden file, has a line for each file written.

    Lines are only ever appended, so several processes may write different files into one folder.
    """

    def __init__(self, folder: Path, source: Path | None = None, overwrite: bool = False) -> None:
        """`source` is the video that the files are made from, which is never replaced."""
        self.folder, self.source, self.overwrite = folder, source, overwrite
        self._ledger = _ledger_of((folder / LEDGER).absolute())

    def entry(self, name: str) -> Entry | None:
        """None unless the file is there as tpcli wrote it."""
        path = self.folder / name
        return self._ledger.find(_digest(path, name)) if _exists(path) and path.is_file() else None

    def holds(self, name: str, recipe: str = "") -> bool:
        """Whether the file is there as tpcli wrote it and, if a recipe is given, made from that."""
        return (entry := self.entry(name)) is not None and recipe in ("", entry.recipe)

    def check(self, name: str, content: bytes | None = None) -> None:
        """Refuse to go on if writing this file, with this content if it is known yet, would lose something."""
        path = self.folder / name
        if not _exists(path):
            return
        if not path.is_file():
            raise OutputError(f"{path}: cannot write: it is {'a folder' if path.is_dir() else 'not a regular file'}")
        if self.source and self.source.exists() and path.samefile(self.source):
            raise OutputError(f"{path}: this is the source video; choose another --out or --name")
        size = path.stat().st_size
        same = content is not None and size == len(content) and path.read_bytes() == content
        if not (self.overwrite or same or not size or self.holds(name)):
            raise OutputError(
                f"{path}: it was edited, or tpcli did not write it; add --overwrite, or give another --out"
            )

    def write(self, name: str, content: bytes, recipe: str = "") -> Path:
        self.check(name, content)
        prepare_folder((self.folder / name).parent)
        self._ledger.add(Entry(_digest(content, name), recipe))
        write_bytes(self.folder / name, content)
        return self.folder / name

    def adopt(self, finished: Path, name: str, recipe: str = "") -> Path:
        """Give a finished file its name."""
        self.check(name)
        self._ledger.add(Entry(_digest(finished, name), recipe))
        return finished.replace(self.folder / name)

    def make(self, name: str, write: Callable[[Path], object], recipe: str = "") -> Path:
        """Have `write` make a large file under a temporary name, unless it is there already from the same recipe."""
        with scratch_folder(self.folder, name) as scratch:
            if recipe and self.holds(name, recipe):
                return self.folder / name
            self.check(name)
            write(scratch / "file.part")
            return self.adopt(scratch / "file.part", name, recipe)

    def back_up(self, name: str) -> Path:
        content = (self.folder / name).read_bytes()
        write_bytes(backup := self.folder / f"{name}.{hashlib.sha256(content).hexdigest()[:8]}.bak", content)
        return backup

    def finished(self, stem: str, key: str) -> Any:
        """What `mark_finished` stored of a video, if that had this key, its record is unchanged and no file is gone."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            stored = json.loads(self._marker(stem).read_bytes())
            is_same = (stored["key"], stored["record"]) == (key, self._record_digest(stem))
            if is_same and all((self.folder / name).is_file() for name in stored["files"]):
                return stored["clips"]
        return None

    def mark_finished(self, stem: str, key: str, paths: Sequence[Path], clips: object) -> None:
        files = [path.relative_to(self.folder).as_posix() for path in paths]
        stored = {"key": key, "record": self._record_digest(stem), "files": files, "clips": clips}
        write_text(self._marker(stem), json.dumps(stored) + "\n")

    def mark_unfinished(self, stem: str) -> None:
        """To be called before any result is replaced, as a kill may then leave a mixture of two runs."""
        self._marker(stem).unlink(missing_ok=True)

    def _marker(self, stem: str) -> Path:
        return self.folder / f".tpcli-{hashlib.sha256(os.fsencode(stem)).hexdigest()[:16]}.done"

    def _record_digest(self, stem: str) -> str:
        return hashlib.sha256((self.folder / (stem + SUFFIX)).read_bytes()).hexdigest()[:32]


class _Ledger:
    """A process keeps what it has read between videos, or each video of a folder would read the lines of all before."""

    def __init__(self, path: Path) -> None:
        self.path, self._turn = path, threading.Lock()
        self._forget()

    def find(self, digest: str) -> Entry | None:
        self._catch_up()
        return self._entries.get(digest)

    def add(self, entry: Entry) -> None:
        """The line comes before the file, so a kill leaves no file of ours without one."""
        if self.find(entry.digest) != entry:
            try:
                with self.path.open("a", encoding="ascii") as file:
                    file.write(" ".join(entry).rstrip() + "\n")
            except OSError as error:
                raise OutputError(f"{self.path}: cannot write: {error.strerror}") from error

    def _forget(self) -> None:
        self._entries, self._bytes_read, self._last = dict[str, Entry](), 0, b""

    def _catch_up(self) -> None:
        """Another process may have added lines since the last look, and a person may have removed the ledger."""
        with self._turn:
            added = self._read_from(self._bytes_read - len(self._last))
            if not added.startswith(self._last):
                self._forget()
                added = self._read_from(0)
            whole = added[len(self._last) : added.rfind(b"\n") + 1]
            self._bytes_read, self._last = self._bytes_read + len(whole), (self._last + whole)[-LAST_BYTES:]
            for line in whole.decode("ascii", "replace").splitlines():
                entry = Entry(*line.split(" ", 1))
                self._entries[entry.digest] = entry

    def _read_from(self, start: int) -> bytes:
        if not _exists(self.path) or not self.path.is_file():
            return b""
        with self.path.open("rb") as file:
            file.seek(start)
            return file.read()


_ledger_of = lru_cache(4)(_Ledger)


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError as error:
        raise OutputError(f"{path}: cannot write: {error.strerror}") from error


def _digest(content: Path | bytes, name: str) -> str:
    with BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha256(os.fsencode(name))).hexdigest()[:32]
