"""Finding a data set's files by name, wherever under its root they were unpacked."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from tpcli.core.errors import DatasetError
from tpcli.video.folders import VIDEO_SUFFIXES

MOST_FILES = 1_000_000
NUMBERED = re.compile(r"shot_\d{4,}(_img_\d\.jpg|\.npy)|(image|img|frame)_?\d{5,}\.jpg")


def plain_name(name: str) -> str:
    """A video's name, apart from its case, its suffix and how its words and folders are separated."""
    stem, dot, suffix = name.strip().casefold().rpartition(".")
    return re.sub(r"[\s/\\_]+", "_", stem if dot + suffix in VIDEO_SUFFIXES else stem + dot + suffix)


def some_of(names: Iterable[str]) -> str:
    """The first few names, for a warning that has counted them."""
    ordered = sorted(names)
    return ", ".join(ordered[:5]) + (", ..." if len(ordered) > 5 else "")


class Download:
    """A listing of everything under a root. `expected` says what should be there."""

    def __init__(self, root: Path, expected: str) -> None:
        self.root, self.expected = root, expected
        if not root.is_dir():
            raise self.lacks("not a folder" if root.exists() else "no such folder")
        self.files: list[Path] = []
        self.numbered: list[Path] = []  # one file from each folder of keyframes or shot features; those hold millions
        self._list(root, set())

    def _list(self, folder: Path, seen: set[Path]) -> None:
        if (real := folder.resolve()) in seen:
            return
        try:
            with os.scandir(folder) as entries:
                found = []
                for entry in entries:
                    if NUMBERED.fullmatch(entry.name):
                        self.numbered.append(folder / entry.name)
                        return
                    if not entry.name.startswith(".") and entry.name != "lost+found":
                        found.append((entry.name, entry.is_dir()))
        except OSError as error:
            raise DatasetError(f"{folder}: {error.strerror}") from error
        self.files += [folder / name for name, is_folder in sorted(found) if not is_folder]
        if len(self.files) > MOST_FILES:
            raise DatasetError(f"{self.root}: it holds over {MOST_FILES:,} files; give the data set's own folder")
        for name in sorted(name for name, is_folder in found if is_folder):
            self._list(folder / name, seen | {real})  # a link back up ends here

    def find(self, name: str, folder: str = ".*") -> dict[str, Path]:
        """Files whose name and whose folder's name fit two patterns, by the first group of `name` or all of it."""
        found: dict[str, Path] = {}
        pattern = re.compile(name, re.IGNORECASE)
        for path in self.files:
            match = pattern.fullmatch(path.name)
            if match and re.fullmatch(folder, path.absolute().parent.name, re.IGNORECASE):
                found.setdefault(match[match.lastindex or 0], path)
        return found

    def first(self, *names: str) -> Path | None:
        """A file that fits the first of these patterns that any fits."""
        return next((path for name in names for path in self.find(name).values()), None)

    @cached_property
    def videos(self) -> dict[str, Path]:
        """By `plain_name`."""
        return {plain_name(path.name): path for path in self.files[::-1] if path.suffix.lower() in VIDEO_SUFFIXES}

    def video(self, *names: str) -> Path | None:
        return next(filter(None, (self.videos.get(plain_name(name)) for name in names)), None)

    def lacks(self, what: str, error: type[DatasetError] = DatasetError) -> DatasetError:
        return error(f"{self.root}: {what}; {self.expected}")
