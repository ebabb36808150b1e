"""Writing a record and its exports into a folder."""

from collections.abc import Iterator, Sequence
from itertools import product
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from tpcli.clips import write_clips
from tpcli.clips.chaptered import write_chaptered
from tpcli.clips.report import ClipReport
from tpcli.core.errors import OutputError
from tpcli.core.files import encoded, prepare_folder, scratch_folder
from tpcli.core.keys import cache_key
from tpcli.core.output_folder import CORRECTED, OutputFolder
from tpcli.core.progress import Progress, silent
from tpcli.core.record import LIST_MODEL, SUFFIX, Record, Video
from tpcli.core.settings import DEFAULT_CLIPS, NO_CONTROLS, ClipSettings, Controls
from tpcli.export import FOLDER_WRITERS, FORMATS, WRITERS
from tpcli.export.chapters import write_ffmetadata
from tpcli.export.naming import Naming, check_reel
from tpcli.export.review import PROXY_SUFFIX, write_forward
from tpcli.export.review.proxy import write_proxy
from tpcli.results.corrections import corrected_record
from tpcli.results.loading import select
from tpcli.results.record_file import RecordFile, would_lose_corrections
from tpcli.video.probe import fingerprint

PROXY_VERSION = 1  # raise it when the same video gives another proxy, so that a rerun makes it again


def save(
    record: Record,
    out: str | PathLike[str] = ".",
    formats: Sequence[str] = ("csv",),
    *,
    stem: str | None = None,
    clips: ClipSettings = DEFAULT_CLIPS,
    controls: Controls = NO_CONTROLS,
    reel: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """Export the formats and then write `<stem>.tpcli.json`, whose presence therefore means that all is there.

    Where the record in the folder has levels that a person corrected, those are kept in place of a model's.
    `controls` shape the exports and hold for the clips as written; the record is saved as it is.
    """
    folder, stem = Path(out), stem or record.video.stem
    file = RecordFile(folder / (stem + SUFFIX), record, overwrite)
    shaped = select(file.record, controls=controls)
    paths, _ = write_formats(shaped, folder, formats, stem, clips, controls, overwrite, progress, reel)
    return [*paths, file.write()]


def write_formats(
    record: Record,
    folder: Path,
    formats: Sequence[str],
    stem: str,
    clips: ClipSettings = DEFAULT_CLIPS,
    controls: Controls = NO_CONTROLS,
    overwrite: bool = False,
    progress: Progress = silent,
    reel: str | None = None,
) -> tuple[list[Path], ClipReport]:
    """Write each format of each level asked for, and return the paths and what became of each segment's clip.

    `controls` are those that shaped the record.
    A file that someone has edited, or that tpcli did not write, is replaced only with `overwrite`.
    """
    if unknown := set(formats) - set(FORMATS):
        raise OutputError(f"unknown format {min(unknown)!r}; choose from {', '.join(FORMATS)}")
    check_reel(reel)
    prepare_folder(folder)
    output, naming = OutputFolder(folder, record.video.path, overwrite), Naming(stem, clips.name, reel)
    texts = [text for name in dict.fromkeys(formats) if name in WRITERS for text in _texts(record, name, naming)]
    for text in texts:
        output.check(text.name, text.content)
    paths, report = [output.write(*text) for text in texts], ClipReport()
    for name, level in product(dict.fromkeys(formats), record.asked_levels):
        if name in FOLDER_WRITERS:
            paths += [output.write(*file) for file in FOLDER_WRITERS[name](record, level, naming, progress)]
        elif name == "chaptered":
            chapters = write_ffmetadata(record, level)
            paths.append(write_chaptered(record.video, chapters, output, f"{stem}.{level}.chaptered", clips.container))
        elif name == "clips":
            report[level] = write_clips(record, level, output, stem, clips, controls, progress)
            paths += [folder / facts.clip for own in report[level] for facts in own if facts.clip]
    if "proxy" in formats:
        paths.append(_write_proxy(record.video, output, stem + PROXY_SUFFIX, progress))
    return paths, report


class _Text(NamedTuple):
    name: str
    content: bytes
    recipe: str = ""


def _texts(record: Record, name: str, naming: Naming) -> Iterator[_Text]:
    """One for each level. A review page holds them all, so there is one page, to which each level's name forwards."""
    stem, levels = naming.stem, record.asked_levels
    page = text_name(stem, "all", name) if name == "html" and len(levels) > 1 else None
    if page:
        yield _Text(page, encoded(WRITERS[name].text(record, levels[0])))
    for level in levels:
        text = write_forward(page, level) if page else WRITERS[name].text(record, level, naming.reel)
        yield _Text(text_name(stem, level, name), encoded(text), recipe_of(record, level))


def _write_proxy(video: Video, output: OutputFolder, name: str, progress: Progress) -> Path:
    """One that an earlier run made of the same video is kept."""
    recipe = cache_key(PROXY_VERSION, video=video.fingerprint, rate=str(video.rate))
    with scratch_folder(output.folder, name) as scratch:
        if output.holds(name, recipe):
            return output.folder / name
        output.check(name)
        write_proxy(video, scratch / "proxy.part", progress)
        return output.adopt(scratch / "proxy.part", name, recipe)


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
    if "html" in formats and len(levels) > 1:
        output.check(text_name(stem, "all", "html"))
