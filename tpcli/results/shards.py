"""Clips in WebDataset's tar files, each with its row of the manifest."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from tarfile import BLOCKSIZE, RECORDSIZE
from typing import Any, NamedTuple

from tpcli.core.keys import cache_key
from tpcli.core.outputs import OutputFolder

SHARDS_VERSION = 1  # raise it when the same clips give other shards, so that a rerun makes them again
LARGEST_SHARD = 500 * 10**6  # bytes; a clip that is larger has a shard of its own
MOST_SAMPLES = 10_000  # of one shard
SERIES = "shards"


class Sample(NamedTuple):
    key: str  # WebDataset ends a key at its first dot, so a clip's own name would not do
    clip: Path
    row: str


def write_shards(rows: Iterable[dict[str, Any]], output: OutputFolder) -> list[Path]:
    """A shard that an earlier run made of the same clips is kept. Those left over from a larger set are removed."""
    samples = (Sample(f"{number:09}", Path(row["clip"]), json.dumps(row)) for number, row in enumerate(rows))
    paths = []
    for number, shard in enumerate(_divided(samples)):
        contents = [(sample.key, sample.row, sample.clip.stat().st_mtime_ns) for sample in shard]
        recipe = cache_key(SHARDS_VERSION, samples=contents)
        paths.append(output.make(f"{number:06}.tar", partial(_write_tar, shard), recipe, SERIES))
    output.remove_superseded(SERIES, paths, unnamed="")
    return paths


def _divided(samples: Iterable[Sample]) -> Iterator[list[Sample]]:
    shard, size = list[Sample](), 0
    for sample in samples:
        own = sample.clip.stat().st_size + len(sample.row) + 4 * BLOCKSIZE  # two headers, and two files' padding
        if shard and (size + own + 2 * RECORDSIZE > LARGEST_SHARD or len(shard) == MOST_SAMPLES):
            yield shard
            shard, size = [], 0
        shard.append(sample)
        size += own
    if shard:
        yield shard


def _write_tar(samples: list[Sample], path: Path) -> None:
    from webdataset import TarWriter

    with path.open("wb") as file, TarWriter(file, encoder=False, mtime=0) as writer:
        for key, clip, row in samples:
            writer.write({"__key__": key, clip.suffix[1:]: clip.read_bytes(), "json": row.encode()})
