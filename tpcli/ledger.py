"""Telling tpcli's own files, which it may replace, from those that someone has edited or put there."""

import hashlib
import os
from pathlib import Path

from tpcli.errors import OutputError

NAME = ".tpcli-written"


class Ledger:
    """A hidden file in an output folder, with a line for each file written: its digest, and what it was made from."""

    def __init__(self, folder: Path, source: Path, overwrite: bool = False) -> None:
        self.folder, self.source, self.overwrite = folder, source, overwrite
        path = folder / NAME
        self._lines = path.read_text("ascii", "replace") if path.is_file() else ""

    def holds(self, name: str, recipe: str = "") -> bool:
        """Whether the file is there as tpcli wrote it and, if a recipe is given, made from that."""
        path = self.folder / name
        return path.is_file() and f"{_digest(path, name)} {recipe}" in self._lines

    def check(self, name: str) -> None:
        """Refuse to go on if writing this file would lose something."""
        path = self.folder / name
        if path.is_dir():
            raise OutputError(f"{path}: cannot write: it is a folder")
        if not path.exists():
            return
        if self.source.exists() and path.samefile(self.source):
            raise OutputError(f"{path}: this is the source video; choose another --out or --name")
        if not (self.overwrite or (path.is_file() and not path.stat().st_size) or self.holds(name)):
            raise OutputError(
                f"{path}: it was edited, or tpcli did not write it; pass --overwrite to replace it, or another --out"
            )

    def adopt(self, finished: Path, name: str, recipe: str = "") -> Path:
        """Give a finished file its name. Its line comes first, so a kill leaves no file of ours without one."""
        self.check(name)
        line = f"{_digest(finished, name)} {recipe}\n"
        if line not in self._lines:
            with (self.folder / NAME).open("a", encoding="ascii") as file:
                file.write(line)
            self._lines += line
        (self.folder / name).parent.mkdir(exist_ok=True)
        return finished.replace(self.folder / name)


def _digest(path: Path, name: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha256(os.fsencode(name))).hexdigest()[:32]
