"""One list of every segment of a batch: the columns of the CSV format, and each segment's clip."""

import csv
import json
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tpcli.clips.report import ClipFacts
from tpcli.core.content import MEASURES
from tpcli.core.errors import OutputError
from tpcli.core.files import encoded, prepare_folder, writing_to
from tpcli.core.outputs import OutputFolder
from tpcli.core.settings import Controls
from tpcli.editing.duplicates import DuplicateFinder, Duplicates
from tpcli.export.csv import COLUMNS, FLAGS, csv_line, list_rows
from tpcli.results.saving import Saved
from tpcli.results.shards import write_shards

Row = dict[str, str]

# Those of earlier releases keep their places.
MANIFEST_COLUMNS = tuple(
    dict.fromkeys(
        [
            *COLUMNS[: COLUMNS.index("video") + 1],
            *("clip", "blank", "static", "title", *ClipFacts._fields, "cut_short"),
            *(*COLUMNS, "duplicate_of", "file_name", "clip_seconds"),
        ]
    )
)
TYPES: dict[str, type] = {
    **dict.fromkeys(MANIFEST_COLUMNS, str),
    **dict.fromkeys(("number", "start_frame", "end_frame", "frames", "transition_frames"), int),
    **dict.fromkeys(("clip_start_frame", "clip_end_frame", "clip_frames", "clip_lost_frames"), int),
    **dict.fromkeys(("clip_width", "clip_height"), int),
    **dict.fromkeys(("start", "end", "score", "clip_rate", "clip_seconds", *MEASURES), float),
    **dict.fromkeys(("blank", "static", "cut_short"), bool),
}
ROW_GROUP = 10_000  # rows of a Parquet file that are in memory at once
CHECKPOINT_SHARE = 0.05  # of the time so far: how far the manifest may lag, and how long writing it may take


class Manifest:
    """Takes a batch's videos in their order, and writes their list, their shards, or both. Rows wait on disk."""

    def __init__(self, path: Path | None, shards: Path | None, overwrite: bool, find_duplicates: bool) -> None:
        self.path, self._shards, self._overwrite = path, shards, overwrite
        if path and path.suffix.lower() not in WRITERS:
            raise OutputError(f"{path}: a manifest's name must end in .csv, .jsonl or .parquet")
        if path and path.suffix.lower() == ".parquet":
            _require("pyarrow", path)
        if shards:
            _require("webdataset", shards)
            prepare_folder(shards)
        self.folder = path.parent if path else shards or Path()
        prepare_folder(self.folder)
        self._output = OutputFolder(self.folder, overwrite=overwrite)
        if path:
            self._output.check(path.name)
        self._rows = tempfile.TemporaryFile(dir=self.folder)  # noqa: SIM115
        self._finder = DuplicateFinder(self.folder) if find_duplicates else None
        self._videos: set[str] = set()
        self._started = self._next_checkpoint = time.monotonic()

    def add(self, finished: Saved, folder: Path) -> None:
        """`folder` holds the video's clips."""
        duplicates = self._finder.add(finished.record) if self._finder else {}
        rows = _rows(finished, duplicates, folder.absolute(), self.folder)
        if finished.clips and self.path and self.path.stem == "metadata":  # by that name, loaders open every row's clip
            rows = (row for row in rows if row["clip"])
        with writing_to(self.folder):
            self._rows.seek(0, os.SEEK_END)
            self._rows.write(b"".join(encoded(json.dumps(row, ensure_ascii=False)) + b"\n" for row in rows))
            self._rows.flush()
        self._videos.add(encoded(finished.record.video.location).decode())

    def checkpoint(self, now: bool = False) -> None:
        """Write what there is so far, now and then. The videos still to come keep their rows of an earlier run."""
        if self.path is None or not self._videos or (time.monotonic() < self._next_checkpoint and not now):
            return
        start = time.monotonic()
        earlier = READERS[self.path.suffix.lower()](self.path) if self._output.holds(self.path.name) else iter(())
        to_come = (row for row in earlier if row["video"] not in self._videos and "file_name" in row)
        self._write(self.path, chain(self._stored(), (r for r in to_come if not r["clip"] or Path(r["clip"]).exists())))
        end = time.monotonic()
        self._next_checkpoint = end + max((end - start) / CHECKPOINT_SHARE, (end - self._started) * CHECKPOINT_SHARE)

    def write(self) -> list[Path]:
        written = [self._write(self.path, self._stored())] if self.path else []
        if self._shards:
            samples = (_typed(row) for row in self._stored() if row["clip"])
            written += write_shards(samples, OutputFolder(self._shards, overwrite=self._overwrite))
        return written

    def close(self) -> None:
        with suppress(OSError):  # what a full disk did not take, which `add` has told
            self._rows.close()
        if self._finder:
            self._finder.close()

    def _stored(self) -> Iterator[Row]:
        self._rows.seek(0)
        return map(json.loads, self._rows)

    def _write(self, path: Path, rows: Iterator[Row]) -> Path:
        return self._output.make(path.name, lambda file: WRITERS[path.suffix.lower()](file, rows))


def open_manifest(
    path: str | os.PathLike[str] | None, shards: str | os.PathLike[str] | None, controls: Controls, overwrite: bool
) -> AbstractContextManager[Manifest | None]:
    if path is None and shards is None:
        return nullcontext()
    file, folder = (None if given is None else Path(given) for given in (path, shards))
    return closing(Manifest(file, folder, overwrite, find_duplicates="duplicate" not in controls.drop))


def _require(library: str, path: Path) -> None:
    if find_spec(library) is None:
        advice = "in tpcli's folder, run: pip install '.[curation]'"
        raise OutputError(f"{path}: this needs {library}, which is not installed; {advice}")


def _rows(finished: Saved, duplicates: Duplicates, folder: Path, manifest_folder: Path) -> Iterator[Row]:
    """A segment with several clips has a row for each."""
    from_manifest = Path(os.path.relpath(folder.resolve(), manifest_folder.resolve()))
    for level in finished.record.asked_levels:
        report = finished.clips.get(level)
        for place, segment in enumerate(list_rows(finished.record, level)):
            for facts in report[place] if report else [ClipFacts()]:
                seconds = facts.clip_frames and facts.clip_rate and round(facts.clip_frames / facts.clip_rate, 6)
                values = facts._asdict() | {
                    "clip": facts.clip and folder / facts.clip,
                    "cut_short": finished.record.video.cut_short,
                    "duplicate_of": duplicates.get(level, {}).get(int(segment["start_frame"])),
                    "file_name": facts.clip and (from_manifest / facts.clip).as_posix(),
                    "clip_seconds": seconds,
                }
                cells = segment | _untyped(values)
                yield {name: cells[name] for name in MANIFEST_COLUMNS}


def _typed(row: Row) -> dict[str, Any]:
    return {k: None if not text else text == "true" if TYPES[k] is bool else TYPES[k](text) for k, text in row.items()}


def _untyped(values: dict[str, Any]) -> Row:
    def cell(value: object) -> str:
        if value is None or isinstance(value, bool):
            return FLAGS[value]
        return f"{value:.12g}" if isinstance(value, float) else str(value)

    return {name: cell(value) for name, value in values.items()}


def _write_csv(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(map(csv_line, chain([MANIFEST_COLUMNS], (row.values() for row in rows))))


def _read_csv(path: Path) -> Iterator[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file)


def _write_lines(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(json.dumps(_typed(row)) + "\n" for row in rows)


def _read_lines(path: Path) -> Iterator[Row]:
    with path.open("rb") as file:
        yield from (_untyped(json.loads(line)) for line in file)


def _write_parquet(path: Path, rows: Iterator[Row]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    schema = pa.schema({name: types[kind] for name, kind in TYPES.items()})
    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        while group := list(map(_typed, islice(rows, ROW_GROUP))):
            writer.write_table(pa.Table.from_pylist(group, schema))


def _read_parquet(path: Path) -> Iterator[Row]:
    import pyarrow.parquet as pq

    with path.open("rb") as file:
        for group in pq.ParquetFile(file).iter_batches(ROW_GROUP):
            yield from map(_untyped, group.to_pylist())


WRITERS: dict[str, Callable[[Path, Iterator[Row]], None]] = {
    ".csv": _write_csv,
    ".jsonl": _write_lines,
    ".parquet": _write_parquet,
}
READERS = {".csv": _read_csv, ".jsonl": _read_lines, ".parquet": _read_parquet}
