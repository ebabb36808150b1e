"""The processes of one `torchrun`. Without it there is one, and all of this does nothing."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

T = TypeVar("T")
R = TypeVar("R")
PATIENCE = timedelta(days=7)  # one process may describe a long film while the others wait


def launched_first() -> bool:
    """Whether this is the process that speaks for all. It is known before they meet."""
    return os.environ.get("RANK", "0") == "0"


def local_rank() -> int | None:
    """Its number on this machine, and so its GPU's; None if it is the only process. It is known before they meet."""
    return int(os.environ.get("LOCAL_RANK", 0)) if int(os.environ.get("WORLD_SIZE", 1)) > 1 else None


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def world_size() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


@contextmanager
def process_group(device: torch.device) -> Iterator[None]:
    """Meet the other processes."""
    if local_rank() is None:
        yield
        return
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=PATIENCE)
    try:
        yield
    finally:
        dist.destroy_process_group()


def map_over_ranks(work: Callable[[T], R], things: Sequence[T]) -> list[R]:
    """Each process does its share of the work, and all get every result, in order."""
    own = [work(thing) for thing in things[rank() :: world_size()]]
    if world_size() == 1:
        return own
    shares: list[list[R]] = [[] for _ in range(world_size())]
    dist.all_gather_object(shares, own)
    return [shares[index % world_size()][index // world_size()] for index in range(len(things))]


def barrier() -> None:
    if world_size() > 1:
        dist.barrier()


def in_parallel(module: nn.Module) -> nn.Module:
    """The module, with its gradients averaged over the processes. Some studies leave parameters unused."""
    return DistributedDataParallel(module, find_unused_parameters=True) if world_size() > 1 else module
