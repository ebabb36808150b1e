"""Making standard output name itself in its errors, as a file does."""

import errno
import io
import os
import sys
from typing import Any

NAME = "standard output"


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
