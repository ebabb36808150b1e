"""The one owner of what tpcli writes: which files are its own, from what they were made, and what it may replace."""

import hashlib
import json
import os
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from tpcli.core.errors import OutputError
from tpcli.core.files import prepare_folder, scratch_folder, write_bytes, write_text
from tpcli.core.keys import cache_key
from tpcli.core.record import ARRAYS, PIPE, SUFFIX, Video

LEDGER = ".tpcli-written"
CORRECTED = "corrected"  # the recipe of a text that was made from a person's labels
OVERWRITE_OR_MOVE = "add --overwrite, or give another --out"
LAST_BYTES = 4096  # of a ledger, by which it is known again


class Origin(NamedTuple):
    """The video that files are made from."""

    path: Path | None = None  # which is never replaced
    location: str = ""  # a digest, so that a folder of clips does not tell where their source lies
    fingerprint: str = ""

    @classmethod
    def at(cls, path: Path, fingerprint: str, source: str | None = None, query_digest: str | None = None) -> "Origin":
        """Pipes and arrays have no place, and no fingerprint that a file could share."""
        if source in (PIPE, ARRAYS):
            return cls()
        return cls(path, cache_key(1, place=source or str(path.absolute()), query=query_digest)[:16], fingerprint)

    @classmethod
    def of(cls, video: Video) -> "Origin":
        return cls.at(video.path, video.fingerprint, video.source, video.query_digest)

    def differs_from(self, other: "Origin | Entry") -> bool:
        """A video that was moved has the same content, and one that was replaced has the same place."""
        known = self.location and other.location
        return bool(known) and self.location != other.location and self.fingerprint != other.fingerprint


class Entry(NamedTuple):
    """One version of a file that tpcli wrote. Releases up to 0.2 noted only the first two fields."""

    digest: str  # of its name and its content
    recipe: str = ""  # a key of all that decided its content, where a rerun may keep the file
    name: str = ""
    location: str = ""  # of its `Origin`
    fingerprint: str = ""
    series: str = ""  # of numbered files that stand or fall together, such as the clips of one split


NO_VIDEO = Origin()


class OutputFolder:
    """A folder that tpcli writes into. Its ledger, a hidden file, has a line for each file written.

    Lines are only ever appended, so several processes may write different files into one folder.
    """

    def __init__(
        self, folder: Path, origin: Origin = NO_VIDEO, overwrite: bool = False, advice: str = OVERWRITE_OR_MOVE
    ) -> None:
        self.folder, self.origin, self.overwrite, self.advice = folder, origin, overwrite, advice
        self.written = set[Path]()  # through this object, and not kept from an earlier run
        self._ledger = _ledger_of((folder / LEDGER).absolute())

    def entry(self, name: str) -> Entry | None:
        """None unless the file is there as tpcli wrote it."""
        path = self.folder / name
        return self._ledger.find(_digest(path, name)) if _exists(path) and path.is_file() else None

    def last_entry(self, name: str) -> Entry | None:
        """What tpcli last wrote under this name, whatever has become of it."""
        return self._ledger.last(name)

    def holds(self, name: str, recipe: str = "") -> bool:
        """Whether the file is there as tpcli wrote it and, if a recipe is given, made from that."""
        return (entry := self.entry(name)) is not None and recipe in ("", entry.recipe)

    def check(self, name: str, content: bytes | Path | None = None, named_by_user: bool = False) -> None:
        """Refuse to go on if writing this file, with this content if it is known yet, would lose something.

        A file that the user names may hold another video's results: scripts use one name for each video in turn.
        """
        path, source = self.folder / name, self.origin.path
        if not _exists(path):
            return
        if not path.is_file():
            raise OutputError(f"{path}: cannot write: it is {'a folder' if path.is_dir() else 'not a regular file'}")
        if source and source.exists() and path.samefile(source):
            raise OutputError(f"{path}: this is the source video; choose another --out or --name")
        if self.overwrite or not path.stat().st_size:
            return
        digest = _digest(path, name)
        if content is not None and digest == _digest(content, name):
            return
        if (entry := self._ledger.find(digest)) is None:
            raise OutputError(f"{path}: it was edited, or tpcli did not write it; {self.advice}")
        if self.origin.differs_from(entry) and not named_by_user:
            raise OutputError(f"{path}: it was made from another video; {self.advice}")

    def check_series(self, series: str) -> None:
        """Another video's files must not end up among this one's, even where their names differ."""
        for name in sorted(self._ledger.members(series)):
            if (entry := self.last_entry(name)) and self.origin.differs_from(entry) and self.holds(name):
                self.check(name)

    def write(self, name: str, content: bytes, recipe: str = "", series: str = "", named_by_user: bool = False) -> Path:
        self.check(name, content, named_by_user)
        prepare_folder((self.folder / name).parent)
        self._note(name, content, recipe, series)
        write_bytes(self.folder / name, content)
        return self.folder / name

    def adopt(self, finished: Path, name: str, recipe: str = "", series: str = "") -> Path:
        """Give a finished file its name."""
        self.check(name, finished)
        self._note(name, finished, recipe, series)
        return finished.replace(self.folder / name)

    def make(self, name: str, write: Callable[[Path], object], recipe: str = "", series: str = "") -> Path:
        """Have `write` make a large file under a temporary name, unless it is there already from the same recipe."""
        with scratch_folder(self.folder, name) as scratch:
            if recipe and self.holds(name, recipe):
                return self.folder / name
            self.check(name)
            write(scratch / "file.part")
            return self.adopt(scratch / "file.part", name, recipe, series)

    def take_over(self, name: str) -> None:
        """For a file that is known to be tpcli's, though the ledger lacks it."""
        self._note(name, self.folder / name, "", "")

    def remove_superseded(self, series: str, kept: Sequence[Path], unnamed: str) -> list[Path]:
        """Remove this video's files of a series, other than those kept, if nobody has edited them. Return them.

        Old lines of a ledger have no name or series, so their files are known by the pattern `unnamed`.
        """
        removed, source = [], self.origin.path
        kept_files = set(map(_identity, kept))  # where letter case is ignored, one file has several names
        for name in sorted(self._ledger.members(series, unnamed) - {_name(path, self.folder) for path in kept}):
            path, entry = self.folder / name, self.entry(name)
            if entry is None or entry.series not in ("", series):
                continue
            is_needed = (source and source.exists() and path.samefile(source)) or _identity(path) in kept_files
            if not is_needed and (self.overwrite or not self.origin.differs_from(entry)):
                path.unlink()
                removed.append(path)
        return removed

    def back_up(self, name: str) -> Path:
        content = (self.folder / name).read_bytes()
        write_bytes(backup := self.folder / f"{name}.{hashlib.sha256(content).hexdigest()[:8]}.bak", content)
        return backup

    def finished(self, stem: str, key: str) -> Any:
        """What `mark_finished` stored of a video, if that had this key and no file is gone or written anew."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            stored = json.loads(self._marker(stem).read_bytes())
            is_same = (stored["key"], stored["record"]) == (key, self._record_digest(stem))
            files = stored["files"]
            if is_same and files == self._versions(files) and all((self.folder / name).is_file() for name in files):
                return stored["clips"]
        return None

    def mark_finished(self, stem: str, key: str, paths: Sequence[Path], clips: object) -> None:
        files = [_name(path, self.folder) for path in paths]
        stored = {"key": key, "record": self._record_digest(stem), "files": self._versions(files), "clips": clips}
        write_text(self._marker(stem), json.dumps(stored) + "\n")

    def mark_unfinished(self, stem: str) -> None:
        """To be called before any result is replaced, as a kill may then leave a mixture of two runs."""
        self._marker(stem).unlink(missing_ok=True)

    def keep(self, stem: str, kind: str, key: str, content: bytes) -> None:
        """Store work on a video that is no result, in a hidden file."""
        prepare_folder(self.folder)
        write_bytes(self._marker(stem).with_suffix(f".{kind}"), key.encode() + content)

    def kept(self, stem: str, kind: str, key: str) -> bytes | None:
        with suppress(OSError), self._marker(stem).with_suffix(f".{kind}").open("rb") as file:
            if file.read(len(key)) == key.encode():
                return file.read()
        return None

    def _note(self, name: str, content: bytes | Path, recipe: str, series: str) -> None:
        self.written.add(self.folder / name)
        self._ledger.add(Entry(_digest(content, name), recipe, name, *self.origin[1:], series))

    def _versions(self, names: Iterable[str]) -> dict[str, str | None]:
        return {name: entry.digest if (entry := self.last_entry(name)) else None for name in names}

    def _marker(self, stem: str) -> Path:
        return self.folder / f".tpcli-{hashlib.sha256(os.fsencode(stem)).hexdigest()[:16]}.done"

    def _record_digest(self, stem: str) -> str:
        return hashlib.sha256((self.folder / (stem + SUFFIX)).read_bytes()).hexdigest()[:32]


class _Ledger:
    """A process keeps what it has read between videos, or each video of a folder would read the lines of all before."""

    _listing: list[str] | None

    def __init__(self, path: Path) -> None:
        self.path, self._turn = path, threading.Lock()
        self._forget()

    def find(self, digest: str) -> Entry | None:
        self._catch_up()
        return self._entries.get(digest)

    def last(self, name: str) -> Entry | None:
        self._catch_up()
        return self._last_by_name.get(name)

    def members(self, series: str, unnamed: str = "") -> set[str]:
        """The names that may belong to a series. The folder is listed only for old lines, and only once."""
        self._catch_up()
        if unnamed and self._has_old_lines and self._listing is None:
            folder = self.path.parent
            self._listing = [_name(path, folder) for pattern in ("*", "*.stills/*") for path in folder.glob(pattern)]
        return {*self._series.get(series, ()), *filter(re.compile(unnamed).fullmatch, self._listing or ())}

    def add(self, entry: Entry) -> None:
        """The line comes before the file, so a kill leaves no file of ours without one."""
        if self.last(entry.name) != entry:
            try:
                with self.path.open("a", encoding="ascii") as file:
                    file.write(json.dumps(entry) + "\n")
            except OSError as error:
                raise OutputError(f"{self.path}: cannot write: {error.strerror}") from error

    def _forget(self) -> None:
        self._entries, self._last_by_name = dict[str, Entry](), dict[str, Entry]()
        self._series, self._has_old_lines = defaultdict[str, set[str]](set), False
        self._listing = None
        self._bytes_read, self._last = 0, b""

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
                with suppress(ValueError, TypeError):  # a line that a full disk cut short
                    self._take(Entry(*(json.loads(line) if line.startswith("[") else line.split(" ", 1))))

    def _take(self, entry: Entry) -> None:
        self._entries[entry.digest] = self._last_by_name[entry.name] = entry
        self._has_old_lines |= not entry.name
        if entry.series:
            self._series[entry.series].add(entry.name)

    def _read_from(self, start: int) -> bytes:
        if not _exists(self.path) or not self.path.is_file():
            return b""
        with self.path.open("rb") as file:
            file.seek(start)
            return file.read()


_ledger_of = lru_cache(4)(_Ledger)


def _name(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix()


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError as error:
        raise OutputError(f"{path}: cannot write: {error.strerror}") from error


def _identity(path: Path) -> tuple[str, int]:
    return path.name.casefold(), path.stat().st_ino


def _digest(content: Path | bytes, name: str) -> str:
    with BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha256(os.fsencode(name))).hexdigest()[:32]
