"""Writing a record and its exports into a folder."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from tpcli.clips import write_clips
from tpcli.core.errors import OutputError, RecordError
from tpcli.core.files import encoded, prepare_folder
from tpcli.core.output_folder import OutputFolder
from tpcli.core.progress import Progress, silent
from tpcli.core.record import LEVELS, SUFFIX, Record
from tpcli.core.record_json import read_record
from tpcli.core.settings import DEFAULT_CLIPS, ClipSettings
from tpcli.export import FOLDER_WRITERS, FORMATS, WRITERS


def save(
    record: Record,
    out: str | PathLike[str] = ".",
    formats: Sequence[str] = ("csv",),
    *,
    stem: str | None = None,
    clips: ClipSettings = DEFAULT_CLIPS,
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """Export the formats and then write `<stem>.tpcli.json`, whose presence therefore means that all is there."""
    folder, stem = Path(out), stem or record.video.path.stem
    prepare_folder(folder)
    output, name = OutputFolder(folder, record.video.path, overwrite), stem + SUFFIX
    content = encoded(_with_earlier_levels(record, folder / name).to_json())
    output.check(name, content)
    paths = export(record, folder, formats, stem=stem, clips=clips, overwrite=overwrite, progress=progress)
    return [*paths, output.write(name, content)]


def export(
    record: Record,
    out: str | PathLike[str] = ".",
    formats: Sequence[str] = ("csv",),
    *,
    stem: str | None = None,
    clips: ClipSettings = DEFAULT_CLIPS,
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """Write each format of each level asked for into the folder `out`, under names that start `<stem>.<level>`.

    A file that someone has edited, or that tpcli did not write, is replaced only with `overwrite`.
    """
    folder, stem = Path(out), stem or record.video.path.stem
    if unknown := set(formats) - set(FORMATS):
        raise OutputError(f"unknown format {min(unknown)!r}; choose from {', '.join(FORMATS)}")
    prepare_folder(folder)
    output = OutputFolder(folder, record.video.path, overwrite)
    wanted = [(name, level) for name in dict.fromkeys(formats) for level in record.asked_levels]
    texts = {
        text_name(stem, level, name): encoded(WRITERS[name].write(record, level))
        for name, level in wanted
        if name in WRITERS
    }
    for name, content in texts.items():
        output.check(name, content)
    paths = [output.write(name, content) for name, content in texts.items()]
    for name, level in wanted:
        if name in FOLDER_WRITERS:
            paths += [output.write(*file) for file in FOLDER_WRITERS[name](record, level, stem, progress)]
        elif name == "clips":
            paths += write_clips(record, level, output, stem, clips, progress)
    return paths


def text_name(stem: str, level: str, format_name: str) -> str:
    return f"{stem}.{level}.{WRITERS[format_name].suffix}"


def refuse_edited(video: Path, folder: Path, stem: str, levels: Sequence[str], formats: Sequence[str]) -> None:
    """Raise now, before a video is segmented, what `save` would raise for an edited record or text."""
    output = OutputFolder(folder, video)
    for name in (stem + SUFFIX, *(text_name(stem, level, f) for f in formats if f in WRITERS for level in levels)):
        output.check(name)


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
