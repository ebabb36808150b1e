"""Rows kept on disk and read a slice at a time, so that a data set may be larger than memory."""

import hashlib
from array import array
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from tpcli.core.files import replacing


def digest(module: nn.Module) -> str:
    """Names a module's weights, so that what it computed is never taken for another's."""
    total = hashlib.sha256()
    for tensor in module.state_dict().values():
        total.update(tensor.cpu().numpy().tobytes())
    return total.hexdigest()[:16]


class StoredRows:
    """Bare numbers in a file. It is opened for each read, as a process may not hold a file open for every film."""

    def __init__(self, path: Path, width: int, dtype: type = np.float16) -> None:
        self.path, self.width, self.dtype = path, width, np.dtype(dtype)

    def write(self, pieces: Iterable[Tensor]) -> None:
        with replacing(self.path) as temporary, temporary.open("wb") as file:
            for piece in pieces:
                file.write(piece.cpu().numpy().astype(self.dtype).tobytes())

    def __len__(self) -> int:
        return self.path.stat().st_size // (self.width * self.dtype.itemsize)

    def __getitem__(self, part: slice) -> Tensor:
        start, stop, _ = part.indices(len(self))
        count, offset = max(0, stop - start) * self.width, start * self.width * self.dtype.itemsize
        return torch.from_numpy(np.fromfile(self.path, self.dtype, count, offset=offset)).view(-1, self.width)


class StoredPictures:
    """Uint8 [H, W, 3] rows, as JPEGs end to end, followed by their offsets and their count."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def write(self, pieces: Iterable[Tensor]) -> None:
        with replacing(self.path) as temporary, temporary.open("wb") as file:
            offsets = array("q", [0])
            for picture in chain.from_iterable(pieces):
                offsets.append(offsets[-1] + file.write(cv2.imencode(".jpg", picture.numpy())[1].tobytes()))
            offsets.append(len(offsets) - 1)
            file.write(offsets)

    def __len__(self) -> int:
        return int(self._tail(1, 1)[0])

    def __getitem__(self, part: slice) -> Tensor:
        start, stop, _ = part.indices(len(self))
        offsets = self._tail(len(self) + 2 - start, stop - start + 1)
        content = np.fromfile(self.path, np.uint8, offsets[-1] - offsets[0], offset=offsets[0])
        files = np.split(content, offsets[1:-1] - offsets[0])
        return torch.stack([torch.from_numpy(cv2.imdecode(file, cv2.IMREAD_COLOR)) for file in files])

    def _tail(self, back: int, count: int) -> np.ndarray:
        return np.fromfile(self.path, np.int64, count, offset=self.path.stat().st_size - 8 * back)
