"""Putting results that finish in any order back in the order of the inputs, without holding them in memory."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tpcli.core.files import writing_to


class ReorderBuffer:
    """Its file has no name, so not even a kill leaves it behind."""

    def __init__(self, folder: Path | None = None) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._folder = folder or tempfile.gettempdir()
        self._places: dict[int, tuple[int, int]] = {}
        self._next = 0

    def put(self, position: int, content: bytes) -> None:
        with writing_to(self._folder):
            self._places[position] = self._file.seek(0, os.SEEK_END), self._file.write(content)
            self._file.flush()

    def take(self) -> Iterator[bytes]:
        """Yield the contents whose turn has come."""
        while place := self._places.pop(self._next, None):
            self._next += 1
            self._file.seek(place[0])
            yield self._file.read(place[1])

    def take_rest(self) -> Iterator[bytes]:
        """Yield all that is left, and wait no longer for what is missing."""
        while self._places:
            self._next = min(self._places)
            yield from self.take()

    def close(self) -> None:
        with suppress(OSError):  # what a full disk did not take, which `put` has told
            self._file.close()
