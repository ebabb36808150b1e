"""A film's rows, one for each position, in pieces and overlapping blocks, so that memory does not grow with it."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import torch
from torch import Tensor


class Rows(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, part: slice, /) -> Tensor: ...


def in_pieces(rows: Rows, size: int) -> Iterator[tuple[Tensor, bool]]:
    """Yield each piece, and whether it is the last."""
    for start in range(0, len(rows), size):
        yield rows[start : start + size], start + size >= len(rows)


class Block(NamedTuple):
    rows: Tensor
    own: slice  # the rows that this block answers for; the rest are context, cut short only by the stream's ends
    start: int  # place in the stream of the first of those


class Blocks:
    def __init__(self, size: int, context: int) -> None:
        self.size, self.context = size, context
        self.done = 0
        self._pieces: list[Tensor] = []

    def push(self, *pieces: Tensor, last: bool = False) -> list[Block]:
        """Add rows and return the blocks that they complete. `last` ends the stream and returns all the rest."""
        self._pieces += pieces
        before, blocks = min(self.done, self.context), []
        while (waiting := sum(map(len, self._pieces)) - before) >= (1 if last else self.size + self.context):
            rows = torch.cat(self._pieces) if len(self._pieces) > 1 else self._pieces[0]
            count = min(self.size, waiting)
            blocks.append(Block(rows[: before + count + self.context], slice(before, before + count), self.done))
            self.done += count
            end, before = before + count, min(self.done, self.context)
            self._pieces = [rows[end - before :]]
        return blocks
