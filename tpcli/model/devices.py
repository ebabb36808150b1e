"""Choosing where the models run, and feeding that device."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import cast

import numpy as np
import torch
from torch import Tensor

from tpcli.core import cores, distributed
from tpcli.core.errors import DeviceError, ModelError

GPU_BATCHES = 8  # times the size that suits a CPU's cache
NO_MEMORY = "the GPU has no memory left; free some, use fewer --jobs, or use --device cpu"

log = logging.getLogger(__name__)


def choose_device(name: str) -> torch.device:
    """`auto` is CUDA where that works. A device asked for by name is never swapped for another."""
    available = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name == "auto" and not available["cuda"]:
        _tell_of_unused_gpu()
        return torch.device("cpu")
    kind = "cuda" if name == "auto" else name
    if kind not in available:
        raise ModelError(f"unknown device {name!r}; choose auto, cpu, cuda or mps")
    if not available[kind]:
        raise ModelError(f"--device {name}: PyTorch finds no {name.upper()} device on this machine; use --device cpu")
    own_gpu = distributed.local_rank() if kind == "cuda" else None
    try:
        return _tried(torch.device(kind if own_gpu is None else f"{kind}:{own_gpu}"))
    except Exception as error:  # torch has no one class for a device that fails to start
        if name == "auto" and own_gpu is None:  # the processes of one torchrun must all use the same kind
            _warn_once(f"Using the CPU, as this PyTorch cannot run on the GPU ({_cause(error)})")
            return torch.device("cpu")
        if _is_out_of_memory(error):
            raise DeviceError(NO_MEMORY) from error
        raise ModelError(f"PyTorch cannot run on the GPU ({_cause(error)}); use --device cpu") from error


def _tried(device: torch.device) -> torch.device:
    """A card counts as available even if the installed torch has no kernels for it."""
    if device.index is not None:
        torch.cuda.set_device(device.index)
    if device.type != "cpu":
        torch.ones(1, device=device).add(1).item()
    return device


@cache
def _tell_of_unused_gpu() -> None:
    if torch.backends.mps.is_available():
        log.info("Using the CPU; --device mps would use Apple's GPU, on which tpcli has not been tested")
    elif cores.gpus():
        cause = "cannot use it; its driver may be too old" if torch.version.cuda else "was built without CUDA"
        log.warning("Using the CPU: there is an NVIDIA GPU, but PyTorch %s %s", torch.__version__, cause)


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)


def _cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def _is_out_of_memory(error: Exception) -> bool:
    """Only torch's own allocator raises OutOfMemoryError. The driver, cuBLAS, cuDNN and Metal say it in words."""
    return isinstance(error, torch.OutOfMemoryError) or bool(re.search("out of memory|_ALLOC_FAILED", str(error)))


def batch_size(on_a_cpu: int, device: torch.device) -> int:
    return on_a_cpu if device.type == "cpu" else on_a_cpu * GPU_BATCHES


@contextmanager
def watching_gpu() -> Iterator[None]:
    """Turn a GPU's failure into one line. Outside `Batches`, there is no smaller step to try."""
    try:
        yield
    except RuntimeError as error:
        if _is_out_of_memory(error):
            raise DeviceError(NO_MEMORY) from error
        if isinstance(error, torch.AcceleratorError) or re.match("CUDA error|cuDNN error", str(error)):
            raise DeviceError(f"the GPU failed ({_cause(error)}); try again, or use --device cpu") from error
        raise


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
            except RuntimeError as error:
                if not _is_out_of_memory(error):
                    raise
                if count == 1:
                    raise DeviceError(NO_MEMORY) from error
                self.size = count // 2
                log.warning("the GPU ran out of memory, so batches go down to %d", self.size)
        return results
