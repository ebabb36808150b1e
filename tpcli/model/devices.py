"""Choosing where the models run, and feeding that device."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import cast

import numpy as np
import torch
from torch import Tensor

from tpcli.core.errors import DeviceMemoryError, ModelError

GPU_BATCHES = 8  # times the size that suits a CPU's cache
NO_MEMORY = "the GPU has no memory left even for one picture; use --device cpu, or fewer --jobs"

log = logging.getLogger(__name__)


def choose_device(name: str) -> torch.device:
    """`auto` is CUDA where there is one. A device asked for by name is never swapped for another."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    available = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name not in available:
        raise ModelError(f"unknown device {name!r}; choose auto, cpu, cuda or mps")
    if not available[name]:
        raise ModelError(f"--device {name}: PyTorch finds no {name.upper()} device on this machine; use --device cpu")
    return torch.device(name)


def batch_size(on_a_cpu: int, device: torch.device) -> int:
    return on_a_cpu if device.type == "cpu" else on_a_cpu * GPU_BATCHES


@contextmanager
def watching_memory() -> Iterator[None]:
    """Outside `Batches`, there is no smaller step to try."""
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise DeviceMemoryError(NO_MEMORY) from error


def on_host(pictures: Sequence[np.ndarray | Tensor]) -> np.ndarray:
    """Stack pictures, of which a GPU's decoder gives tensors."""
    if isinstance(pictures[0], Tensor):
        return upload(pictures, torch.device("cpu")).numpy()
    return np.stack(pictures)


def upload(pictures: Sequence[np.ndarray | Tensor] | np.ndarray, device: torch.device) -> Tensor:
    """Stack uint8 pictures on the device. From pinned memory, the copy goes on while Python does."""
    if isinstance(pictures[0], Tensor):
        return torch.stack(cast(list[Tensor], list(pictures))).to(device)
    stacked = torch.empty((len(pictures), *pictures[0].shape), dtype=torch.uint8, pin_memory=device.type == "cuda")
    np.stack(list(pictures), out=stacked.numpy())
    return stacked.to(device, non_blocking=device.type == "cuda")


class Batches:
    """Does work on rows a batch at a time, and halves the batch for good whenever the device runs out of memory."""

    def __init__(self, size: int) -> None:
        self.size = size

    def map(self, work: Callable[[slice], Tensor], rows: slice) -> list[Tensor]:
        start, results = rows.start, []
        while start < rows.stop:
            count = min(self.size, rows.stop - start)
            try:
                results.append(work(slice(start, start + count)))
                start += count
            except torch.OutOfMemoryError as error:
                if count == 1:
                    raise DeviceMemoryError(NO_MEMORY) from error
                self.size = count // 2
                log.warning("the GPU ran out of memory, so batches go down to %d", self.size)
        return results
