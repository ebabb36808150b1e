"""The text formats, by name. Each writer turns one level of a record into the content of `<stem>.<level>.<suffix>`."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tpcli.formats.csv import write_csv
from tpcli.formats.edl import write_edl
from tpcli.progress import Progress
from tpcli.record import Record


class Format(NamedTuple):
    suffix: str
    write: Callable[[Record, str], str]


def write_json(record: Record, level: str) -> str:
    """The record, with one level only."""
    return Record(record.video, {level: record.levels[level]}, level).to_json()


WRITERS = {"csv": Format("csv", write_csv), "edl": Format("edl", write_edl), "json": Format("json", write_json)}
# These write a file for each segment, given a record, a level, a folder and a stem.
FOLDER_WRITERS: dict[str, Callable[[Record, str, Path, str, Progress], list[Path]]] = {}
FORMATS = (*WRITERS, *FOLDER_WRITERS, "clips")
