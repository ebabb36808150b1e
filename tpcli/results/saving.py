"""Writing a record and its exports into a folder."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from tpcli.clips import write_clips
from tpcli.clips.report import ClipReport
from tpcli.core.errors import OutputError
from tpcli.core.files import encoded, prepare_folder
from tpcli.core.output_folder import CORRECTED, OutputFolder
from tpcli.core.progress import Progress, silent
from tpcli.core.record import LIST_MODEL, SUFFIX, Record
from tpcli.core.settings import DEFAULT_CLIPS, NO_CONTROLS, ClipSettings, Controls
from tpcli.export import FOLDER_WRITERS, FORMATS, WRITERS
from tpcli.results.corrections import corrected_record
from tpcli.results.record_file import RecordFile, would_lose_corrections
from tpcli.video.probe import fingerprint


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
    """Export the formats and then write `<stem>.tpcli.json`, whose presence therefore means that all is there.

    Where the record in the folder has levels that a person corrected, those are kept in place of a model's.
    """
    folder, stem = Path(out), stem or record.video.path.stem
    file = RecordFile(folder / (stem + SUFFIX), record, overwrite)
    paths = export(file.record, folder, formats, stem=stem, clips=clips, overwrite=overwrite, progress=progress)
    return [*paths, file.write()]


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
    stem = stem or record.video.path.stem
    paths, _ = write_formats(record, Path(out), formats, stem, clips, NO_CONTROLS, overwrite, progress)
    return paths


def write_formats(
    record: Record,
    folder: Path,
    formats: Sequence[str],
    stem: str,
    clips: ClipSettings,
    controls: Controls,
    overwrite: bool,
    progress: Progress,
) -> tuple[list[Path], ClipReport]:
    """As `export`, with what became of each segment's clip. `controls` are those that shaped the record."""
    if unknown := set(formats) - set(FORMATS):
        raise OutputError(f"unknown format {min(unknown)!r}; choose from {', '.join(FORMATS)}")
    prepare_folder(folder)
    output = OutputFolder(folder, record.video.path, overwrite)
    wanted = [(name, level) for name in dict.fromkeys(formats) for level in record.asked_levels]
    texts = {
        text_name(stem, level, name): (encoded(WRITERS[name].write(record, level)), recipe_of(record, level))
        for name, level in wanted
        if name in WRITERS
    }
    for name, (content, _) in texts.items():
        output.check(name, content)
    paths = [output.write(name, content, recipe) for name, (content, recipe) in texts.items()]
    report = ClipReport()
    for name, level in wanted:
        if name in FOLDER_WRITERS:
            paths += [output.write(*file) for file in FOLDER_WRITERS[name](record, level, stem, progress)]
        elif name == "clips":
            report[level] = write_clips(record, level, output, stem, clips, progress)
            paths += [folder / clip for clip in report[level] if clip]
    return paths, report


def recipe_of(record: Record, level: str) -> str:
    """By this, training tells an export of a person's labels from a model's output."""
    return CORRECTED if record.levels[level].by_person or record.levels[level].model == LIST_MODEL else ""


def text_name(stem: str, level: str, format_name: str) -> str:
    return f"{stem}.{level}.{WRITERS[format_name].suffix}"


def refuse_edited(video: Path, folder: Path, stem: str, levels: Sequence[str], formats: Sequence[str]) -> None:
    """Raise now, before a video is segmented, what `save` would raise for an edited record or text."""
    output = OutputFolder(folder, video)
    earlier = corrected_record(folder / (stem + SUFFIX))
    if earlier is None:
        output.check(stem + SUFFIX)
    elif earlier.video.fingerprint != fingerprint(video):
        raise would_lose_corrections(folder / (stem + SUFFIX))
    for name in (text_name(stem, level, f) for f in formats if f in WRITERS for level in levels):
        output.check(name)
