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


class SampleBlocks:
    """`Blocks` whose size and context count samples. Each is a row whose last column is 1, and those up to the next."""

    def __init__(self, size: int, context: int) -> None:
        self._samples = Blocks(size, context)  # of their row numbers
        self._pieces: list[Tensor] = []
        self._first = self._end = 0  # the row numbers of what those pieces hold

    def push(self, *pieces: Tensor, last: bool = False) -> list[Block]:
        samples = []
        for piece in pieces:
            samples.append((piece[:, -1] > 0.5).nonzero()[:, 0] + self._end)
            self._pieces.append(piece)
            self._end += len(piece)
        return [self._with_rows(block) for block in self._samples.push(*samples, last=last)]

    def _with_rows(self, block: Block) -> Block:
        numbers, context = [*block.rows.tolist(), self._end], self._samples.context
        first, start, stop = numbers[0], numbers[block.own.start], numbers[block.own.stop]
        end = numbers[-2] + 1 if len(block.rows) - block.own.stop == context else self._end
        rows = torch.cat(self._pieces)[first - self._first :]
        self._first = numbers[max(0, block.own.stop - context)]
        self._pieces = [rows[self._first - first :]]
        return Block(rows[: end - first], slice(start - first, stop - first), start)
