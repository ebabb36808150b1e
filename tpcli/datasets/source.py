"""Which files a data set is read from."""

from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from tpcli.errors import DatasetError


@dataclass(frozen=True)
class Source:
    """Where a data set lies and which part of it to use."""

    roots: tuple[Path, ...]
    exclude: tuple[str, ...] = ()
    labels: tuple[Path, ...] = ()
    validation: float = 0.15  # share of the files held back
    seed: int = 0
    encoder: Path | None = None

    def keep(self, files: list[Path], expected: str) -> list[Path]:
        """Drop excluded files. `expected` tells a user whose folders hold no data what belongs there."""
        for root in self.roots:
            if not any(root in file.parents for file in files):
                raise DatasetError(f"{root}: no data in it; {expected}")
        for pattern in self.exclude:
            if not any(_matches(file, pattern) for file in files):
                raise DatasetError(f"--exclude {pattern}: it matches no file")  # a typo would leak test data
        kept = [file for file in files if not any(_matches(file, pattern) for pattern in self.exclude)]
        if not kept:
            raise DatasetError("--exclude leaves no file to train on")
        return kept

    def held_back(self, index: int, count: int) -> bool:
        """Choose validation files in runs, since neighbours by name often show the same place."""
        run = index // max(1, count // 60)
        return int((run + 1) * self.validation) > int(run * self.validation)


def _matches(file: Path, pattern: str) -> bool:
    return file.match(pattern) or fnmatch(file.stem, pattern)
