"""A film's rows, one for each position, whether they are held in memory or read from disk a slice at a time."""

from collections.abc import Iterator
from typing import Protocol

from torch import Tensor


class Rows(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, part: slice, /) -> Tensor: ...


def in_pieces(rows: Rows, size: int) -> Iterator[tuple[Tensor, bool]]:
    """Yield each piece, and whether it is the last."""
    for start in range(0, len(rows), size):
        yield rows[start : start + size], start + size >= len(rows)
