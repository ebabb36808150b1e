"""One list of every segment of a batch: the columns of the CSV format, and each segment's clip."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from tpcli.batch.reorder_buffer import ReorderBuffer
from tpcli.clips.report import ClipFacts
from tpcli.core.errors import OutputError
from tpcli.core.files import encoded, prepare_folder
from tpcli.core.outputs import OutputFolder
from tpcli.export.csv import COLUMNS, FLAGS, csv_line, list_rows
from tpcli.results.saving import Saved

# Those of 0.1.0 keep their places.
MANIFEST_COLUMNS = tuple(
    dict.fromkeys([*COLUMNS[: COLUMNS.index("video") + 1], "clip", *COLUMNS, *ClipFacts._fields, "cut_short"])
)
TYPES: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("number", "start_frame", "end_frame", "frames", "transition_frames"), int),
    **dict.fromkeys(("clip_start_frame", "clip_end_frame", "clip_frames", "clip_lost_frames"), int),
    **dict.fromkeys(("clip_width", "clip_height"), int),
    **dict.fromkeys(("start", "end", "score", "clip_rate"), float),
    **dict.fromkeys(("blank", "static", "cut_short"), json.loads),
}


class Manifest:
    """Rows wait on disk, and the file appears whole when the batch has ended."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        if path.suffix.lower() not in (".csv", ".jsonl"):
            raise OutputError(f"{path}: a manifest's name must end in .csv or .jsonl")
        self.path, self._as_csv = path, path.suffix.lower() == ".csv"
        self._output = OutputFolder(path.parent, overwrite=overwrite)
        prepare_folder(path.parent)
        self._output.check(path.name)
        self._pending = ReorderBuffer(path.parent)

    def add(self, position: int, finished: Saved | None, folder: Path) -> None:
        """Every position must be added, with None for a video that failed. `folder` holds the video's clips."""
        rows = _rows(finished, folder.absolute()) if finished else ()
        self._pending.put(position, encoded("".join(map(_csv_line if self._as_csv else _json_line, rows))))

    def write(self) -> None:
        def write(path: Path) -> None:
            with path.open("wb") as file:
                file.write(encoded(csv_line(MANIFEST_COLUMNS) if self._as_csv else ""))
                file.writelines(self._pending.take())

        self._output.make(self.path.name, write)

    def close(self) -> None:
        self._pending.close()


def _rows(finished: Saved, folder: Path) -> Iterator[dict[str, str]]:
    """A segment with several clips has a row for each."""
    for level in finished.record.asked_levels:
        report = finished.clips.get(level)
        for place, segment in enumerate(list_rows(finished.record, level)):
            for facts in report[place] if report else [ClipFacts()]:
                cells = segment | {name: _cell(value) for name, value in facts._asdict().items()}
                cells["clip"] = str(folder / facts.clip) if facts.clip else ""
                cells["cut_short"] = FLAGS[finished.record.video.cut_short]
                yield {name: cells[name] for name in MANIFEST_COLUMNS}


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def _csv_line(row: dict[str, str]) -> str:
    return csv_line(row.values())


def _json_line(row: dict[str, str]) -> str:
    return json.dumps({key: TYPES.get(key, str)(text) if text else None for key, text in row.items()}) + "\n"
