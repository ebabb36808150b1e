"""The text formats, by name. Each writer turns one level of a record into the content of `<stem>.<level>.<name>`."""

from collections.abc import Callable

from tpcli.formats.csv import write_csv
from tpcli.formats.edl import write_edl
from tpcli.record import Record


def write_json(record: Record, level: str) -> str:
    """The record, with one level only."""
    return Record(record.video, {level: record.levels[level]}, level).to_json()


WRITERS: dict[str, Callable[[Record, str], str]] = {"csv": write_csv, "edl": write_edl, "json": write_json}
FORMATS = (*WRITERS, "clips")
