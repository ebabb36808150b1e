"""Saving a record and its exports."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from tpcli.errors import OutputError, RecordError
from tpcli.files import prepare_folder, write_text
from tpcli.formats import FOLDER_WRITERS, FORMATS, WRITERS
from tpcli.progress import Progress, silent
from tpcli.record import LEVELS, SUFFIX, Record, read_record
from tpcli.video.clips import write_clips


def save(
    record: Record,
    out: str | PathLike[str] = ".",
    formats: Sequence[str] = ("csv",),
    *,
    stem: str | None = None,
    progress: Progress = silent,
) -> list[Path]:
    """Write `<stem>.tpcli.json`, and `<stem>.<level>.<format>` for each level asked for, into the folder `out`."""
    folder, stem = Path(out), stem or record.video.path.stem
    if unknown := set(formats) - set(FORMATS):
        raise OutputError(f"unknown format {min(unknown)!r}; choose from {', '.join(FORMATS)}")
    prepare_folder(folder)
    paths = [folder / f"{stem}{SUFFIX}"]
    write_text(paths[0], _with_earlier_levels(record, paths[0]).to_json())
    for name in dict.fromkeys(formats):
        for level in record.asked_levels:
            if name == "clips":
                paths += write_clips(record, level, folder, stem, progress)
            elif name in FOLDER_WRITERS:
                paths += FOLDER_WRITERS[name](record, level, folder, stem, progress)
            else:
                paths.append(folder / f"{stem}.{level}.{WRITERS[name].suffix}")
                write_text(paths[-1], WRITERS[name].write(record, level))
    return paths


def _with_earlier_levels(record: Record, path: Path) -> Record:
    """Keep the levels that an earlier run saved here, if they still nest in the same shots of the same video."""
    try:
        earlier = read_record(path)
    except RecordError:
        return record
    if earlier.video != record.video or earlier.levels.get("shot") != record.levels.get("shot"):
        return record
    levels = earlier.levels | record.levels
    return replace(record, levels={name: levels[name] for name in LEVELS if name in levels})
