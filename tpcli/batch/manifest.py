"""One list of every segment of a batch: the columns of the CSV format, and each segment's clip."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from pathlib import Path

from tpcli.batch.reorder_buffer import ReorderBuffer
from tpcli.batch.work import Finished
from tpcli.core.errors import OutputError
from tpcli.core.files import encoded, prepare_folder, scratch_folder
from tpcli.core.output_folder import OutputFolder
from tpcli.export.csv import COLUMNS, quoted, write_csv

TYPES: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("number", "start_frame", "end_frame", "frames", "transition_frames"), int),
    **dict.fromkeys(("start", "end", "score"), float),
    **dict.fromkeys(("blank", "static"), json.loads),
}


class Manifest:
    """Rows wait on disk, and the file appears whole when the batch has ended."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        if path.suffix.lower() not in (".csv", ".jsonl"):
            raise OutputError(f"{path}: a manifest's name must end in .csv or .jsonl")
        self.path, self._as_csv, self._overwrite = path, path.suffix.lower() == ".csv", overwrite
        prepare_folder(path.parent)
        self._output().check(path.name)
        self._pending = ReorderBuffer(path.parent)

    def add(self, position: int, finished: Finished | None, folder: Path) -> None:
        """Every position must be added, with None for a video that failed. `folder` holds the video's clips."""
        rows = _rows(finished, folder.absolute()) if finished else ()
        self._pending.put(position, encoded("".join(map(_csv_line if self._as_csv else _json_line, rows))))

    def write(self) -> None:
        with scratch_folder(self.path.parent, self.path.name) as scratch:
            with (scratch / "manifest").open("wb") as file:
                file.write(encoded(",".join((*COLUMNS, "clip")) + "\r\n" if self._as_csv else ""))
                file.writelines(self._pending.take())
            self._output().adopt(scratch / "manifest", self.path.name, "")

    def close(self) -> None:
        self._pending.close()

    def _output(self) -> OutputFolder:
        return OutputFolder(self.path.parent, self.path.parent, self._overwrite)  # no one video is its source


def _rows(finished: Finished, folder: Path) -> Iterator[dict[str, str]]:
    for level in finished.record.asked_levels:
        clips = finished.clips.get(level)
        for index, row in enumerate(csv.DictReader(io.StringIO(write_csv(finished.record, level), newline=""))):
            name = clips and clips[index]
            yield row | {"clip": str(folder / name) if name else ""}


def _csv_line(row: dict[str, str]) -> str:
    return ",".join(map(quoted, row.values())) + "\r\n"


def _json_line(row: dict[str, str]) -> str:
    return json.dumps({key: TYPES.get(key, str)(text) if text else None for key, text in row.items()}) + "\n"
