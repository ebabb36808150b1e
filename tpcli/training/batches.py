"""Batches: the training process draws places in films from one seeded stream, and a DataLoader reads them."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, NamedTuple

import torch
from torch.utils.data import DataLoader, Dataset

from tpcli.core import cores, distributed
from tpcli.datasets.example import Mark

MOST_WORKERS = 8


class Draw(NamedTuple):
    film: int
    start: int  # a position in it
    marks: list[Mark]  # counted from `start`


class Samples(Dataset[Any]):
    """A stage's data, indexed by `Draw`."""

    @abstractmethod
    def collate(self, samples: list[Any]) -> Any: ...


def loader(samples: Samples, batches: Iterable[list[Draw]], device: torch.device) -> DataLoader[Any]:
    """Beside a GPU, workers read ahead, if they can share the data by forking. On a CPU the model needs every core."""
    ahead = device.type == "cuda" and torch.multiprocessing.get_start_method() == "fork"
    return DataLoader(
        samples,
        batch_sampler=batches,
        collate_fn=samples.collate,
        num_workers=min(MOST_WORKERS, cores.available() // distributed.world_size()) if ahead else 0,
        pin_memory=ahead,
        generator=torch.Generator(),  # or it would draw from the stream that dropout uses
    )
