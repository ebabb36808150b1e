"""Finding the clips of an earlier split, in a time that does not grow with the folder."""

from bisect import bisect_left
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from tpcli.core.names import Names

FILES_A_USE = 1000


class _Listing:
    """A large folder is listed once for many videos, as what an earlier split left was there before any of them."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._names, self._uses_left = folder, list[str](), 0

    def starting_with(self, prefix: str) -> list[str]:
        if self._uses_left <= 0:
            self._names = sorted(path.name for path in self.folder.iterdir())
            self._uses_left = len(self._names) // FILES_A_USE
        self._uses_left -= 1
        names = self._names
        later = (names[place] for place in range(bisect_left(names, prefix), len(names)))
        return list(takewhile(lambda name: name.startswith(prefix), later))


_listing_of = lru_cache(4)(_Listing)


def leftovers(folder: Path, names: Names, current: list[Path]) -> list[Path]:
    listed = _listing_of(folder.absolute()).starting_with(names.prefix())
    return sorted(filter(Path.exists, {folder / name for name in listed if names.fits(name)} - set(current)))
