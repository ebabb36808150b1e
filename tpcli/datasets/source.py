"""Which files a data set is read from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import TypeVar

from tpcli.core.errors import DatasetError

T = TypeVar("T")


@dataclass(frozen=True)
class Source:
    """Where a data set lies and which part of it to use."""

    roots: tuple[Path, ...]
    exclude: tuple[str, ...] = ()
    labels: tuple[Path, ...] = ()
    validation: float = 0.15  # share of the files held back, where the set has no split for that
    seed: int = 0
    encoder: Path | None = None
    features: Path | None = None  # a folder of ready features
    feature_rate: float | None = None  # their rows a second
    cache: Path | None = None

    def require_roots(self, expected: str) -> None:
        """`expected` tells a user whose folders hold no data what belongs there."""
        for root in self.roots:
            if not root.is_dir():
                raise DatasetError(f"{root}: no such folder; {expected}")

    def keep(self, files: list[Path], expected: str) -> list[Path]:
        """Drop excluded files, and refuse a root that has none."""
        for root in self.roots:
            if not any(root in file.parents for file in files):
                raise DatasetError(f"{root}: no data in it; {expected}")
        return self.without_excluded(files, lambda file: [file])

    def without_excluded(self, things: Sequence[T], names: Callable[[T], list[Path]]) -> list[T]:
        excluded: set[int] = set()
        for pattern in self.exclude:
            found = {index for index, thing in enumerate(things) if any(_matches(n, pattern) for n in names(thing))}
            if not found:
                raise DatasetError(f"--exclude {pattern}: it matches no file")  # a typo would leak test data
            excluded |= found
        if excluded and len(excluded) == len(things):
            raise DatasetError("--exclude leaves no file")
        return [thing for index, thing in enumerate(things) if index not in excluded]

    def held_back(self, index: int, count: int) -> bool:
        """Choose validation files in runs, since neighbours by name often show the same place. Of a few, the last."""
        if 0 < count * self.validation < 1:
            return 0 < index == count - 1
        run = index // max(1, count // 60)
        return int((run + 1) * self.validation) > int(run * self.validation)

    def hold_back(self, things: Sequence[T]) -> tuple[list[T], list[T]]:
        """Those to train on, and those to validate on."""
        held = [self.held_back(index, len(things)) for index in range(len(things))]
        return [t for t, h in zip(things, held, strict=True) if not h], [
            t for t, h in zip(things, held, strict=True) if h
        ]


def _matches(file: Path, pattern: str) -> bool:
    return file.match(pattern) or fnmatch(file.stem, pattern)
