"""Writing a record and its exports."""

import logging
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from os import PathLike
from pathlib import Path

from tpcli.clips.chaptered import write_chaptered
from tpcli.clips.report import ClipReport
from tpcli.clips.writing import write_clips
from tpcli.core.errors import OutputError, RecordError
from tpcli.core.files import encoded, prepare_folder
from tpcli.core.keys import cache_key
from tpcli.core.outputs import CORRECTED, OVERWRITE_OR_MOVE, Origin, OutputFolder
from tpcli.core.progress import Progress, silent
from tpcli.core.record import LEVELS, LIST_MODEL, SUFFIX, Record
from tpcli.core.record_json import read_record
from tpcli.core.settings import DEFAULT_CLIPS, NO_CONTROLS, ClipSettings, Controls, DetectSettings
from tpcli.editing.corrections import corrected_levels, with_corrections
from tpcli.editing.duplicates import without_duplicates
from tpcli.editing.shaping import select
from tpcli.export.chapters import write_ffmetadata
from tpcli.export.formats import FOLDER_WRITERS, WRITERS
from tpcli.export.naming import Naming
from tpcli.export.review.page import PROXY_SUFFIX
from tpcli.export.review.proxy import write_proxy
from tpcli.results.destination import Destination
from tpcli.results.embeddings import embedding_files

PROXY_VERSION = 1  # raise it when the same video gives another proxy, so that a rerun makes it again
# What follows <stem>.<level> in the default names of each format that has several files.
USUAL_NAMES = {
    "edl-parts": r"\.part\d+\.edl",
    "still": r"-\d+(-.*)?\.jpg",
    "stills": r"\.stills/.*\.jpg",
    "contact-sheet": r"\.sheet\.jpg",
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Saved:
    record: Record  # as it was exported
    paths: Sequence[Path] = ()
    clips: ClipReport = field(default_factory=dict)
    kept: Collection[Path] = ()  # those of the paths that an earlier run had made just so
    skipped: bool = False  # as an earlier run had finished it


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
    destination = Destination(Path(out), tuple(dict.fromkeys(formats)), clips=clips, reel=reel, overwrite=overwrite)
    settings = DetectSettings(controls=controls)
    return list(save_results(record, destination, stem or record.video.stem, settings, progress, shaped=False).paths)


def save_results(
    record: Record,
    destination: Destination,
    stem: str,
    settings: DetectSettings,
    progress: Progress,
    shaped: bool,
    duplicates: Mapping[str, Sequence[int]] | None = None,
) -> Saved:
    """`shaped` says that the settings' controls have been applied to the record already.

    `duplicates` are the first frames of the segments that other videos of a batch have shown.
    """
    assert destination.folder
    prepare_folder(destination.folder)
    path = destination.folder / (stem + SUFFIX)
    earlier, origin = saved_record(path), Origin.of(record.video)
    _refuse_another_video(path, earlier, origin, destination)
    whole, exported = with_corrections(record, earlier, settings)
    if whole is record and not shaped:
        exported = select(record, controls=settings.controls)
    if duplicates and whole is not record:
        exported = without_duplicates(exported, duplicates)
    stored = _with_earlier_levels(whole, earlier)
    content, corrected = encoded(stored.to_json()), corrected_levels(earlier)
    lost = whole is record and not corrected.items() <= stored.levels.items()
    if lost and not destination.overwrite:
        raise _would_lose_corrections(path)
    output = OutputFolder(path.parent, origin, destination.overwrite or bool(corrected))
    output.check(path.name, content)
    output.mark_unfinished(stem)

    is_record = destination.file is not None and destination.file.name == path.name
    saved = write_formats(
        exported, replace(destination, file=None) if is_record else destination, stem, settings.controls, progress
    )
    if corrected and (lost or not output.holds(path.name)) and path.read_bytes() != content:
        log.info("%s, as it was edited, is kept in %s", path, output.back_up(path.name).name)
    return replace(saved, paths=[*saved.paths, output.write(path.name, content)])


def check_destination(origin: Origin, destination: Destination, stem: str, levels: Sequence[str]) -> None:
    """Raise now, before a video is segmented, what saving its record and its texts would raise."""
    assert destination.folder
    output, path = OutputFolder(destination.folder, origin, destination.overwrite), destination.folder / (stem + SUFFIX)
    earlier = saved_record(path)
    _refuse_another_video(path, earlier, origin, destination)
    if not (earlier and corrected_levels(earlier)):
        output.check(path.name)
    elif earlier.video.fingerprint != origin.fingerprint and not destination.overwrite:
        raise _would_lose_corrections(path)
    for name, _, _ in _texts(stem, levels, destination.formats):
        output.check(name)
    if destination.file and destination.file.name != path.name:
        output.check(destination.file.name, named_by_user=True)


def write_formats(
    record: Record, destination: Destination, stem: str, controls: Controls = NO_CONTROLS, progress: Progress = silent
) -> Saved:
    """Write each format of each level asked for. `controls` are those that shaped the record."""
    folder, clips, video = destination.folder, destination.clips, record.video
    assert folder
    destination.check_picture(video.path, not video.audio_only)
    prepare_folder(folder)
    output = OutputFolder(folder, Origin.of(video), destination.overwrite)
    naming, chosen = Naming(stem, clips.name, destination.reel), destination.file and destination.file.name
    texts = [
        (name, encoded(WRITERS[kind].text(record, level, naming.reel)), _recipe(record, level))
        for name, kind, level in _texts(stem, record.asked_levels, destination.formats)
    ]
    if file := destination.file:
        if not destination.overwrite and corrected_levels(saved_record(file)):
            raise OutputError(f"{file}: it holds a person's corrections; {OVERWRITE_OR_MOVE}")
        texts.append((file.name, destination.text(record), min(_recipe(record, n) for n in record.asked_levels)))
    for name, content, _ in texts:
        output.check(name, content, named_by_user=name == chosen)
    paths, report = [output.write(*text, named_by_user=text[0] == chosen) for text in texts], ClipReport()
    for name, level in product(destination.formats, record.asked_levels):
        if name in FOLDER_WRITERS:
            series, files = f"{stem}.{level} {name}", FOLDER_WRITERS[name](record, level, naming, progress)
            output.check_series(series)
            written = [output.write(*file, series=series) for file in files]
            output.remove_superseded(series, written, re.escape(f"{stem}.{level}") + USUAL_NAMES[name])
            paths += written
        elif name == "embeddings":
            series, files = (
                f"{stem}.{level} {name}",
                embedding_files(record, level, destination.device, destination.encoder),
            )
            written = [output.write(f"{stem}.{level}.{suffix}", content, series=series) for suffix, content in files]
            output.remove_superseded(series, written, unnamed="")
            paths += written
        elif name == "chaptered":
            chapters = write_ffmetadata(record, level)
            paths.append(write_chaptered(video, chapters, output, f"{stem}.{level}.chaptered", clips))
        elif name == "clips":
            report[level] = write_clips(record, level, output, stem, clips, controls, progress, destination.needs_clips)
            paths += [folder / facts.clip for own in report[level] for facts in own if facts.clip]
    if "proxy" in destination.formats:
        recipe = cache_key(PROXY_VERSION, video=video.fingerprint, rate=str(video.rate))
        paths.append(output.make(stem + PROXY_SUFFIX, lambda path: write_proxy(video, path, progress), recipe))
    return Saved(record, paths, report, set(paths) - output.written)


def text_name(stem: str, level: str, format_name: str) -> str:
    return f"{stem}.{level}.{WRITERS[format_name].suffix}"


def _texts(stem: str, levels: Sequence[str], formats: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    """The name, format and level of each text. One review page holds every level."""
    for name in (name for name in formats if name in WRITERS):
        if name == "html" and len(levels) > 1:
            yield text_name(stem, "all", name), name, levels[0]
        else:
            yield from ((text_name(stem, level, name), name, level) for level in levels)


def _recipe(record: Record, level: str) -> str:
    """By this, training tells an export of a person's labels from a model's output."""
    return CORRECTED if record.levels[level].reviewed or record.levels[level].model == LIST_MODEL else ""


def saved_record(path: Path) -> Record | None:
    with suppress(RecordError):
        return read_record(path)
    return None


def _with_earlier_levels(record: Record, earlier: Record | None) -> Record:
    """Keep the words and levels that an earlier run saved of the same video, but none that nests in other shots."""
    if earlier is None or (earlier.video, earlier.part) != (record.video, record.part):
        return record
    nests = earlier.levels.get("shot") == record.levels.get("shot")
    levels = {name: level for name, level in earlier.levels.items() if nests or name == "chapter"} | record.levels
    ordered = {name: levels[name] for name in LEVELS if name in levels}
    return replace(record, levels=ordered, transcript=record.transcript or earlier.transcript)


def _refuse_another_video(path: Path, earlier: Record | None, origin: Origin, destination: Destination) -> None:
    if earlier and origin.differs_from(Origin.of(earlier.video)) and not destination.overwrite:
        raise OutputError(f"{path}: it is the record of another video, {earlier.video.location}; {OVERWRITE_OR_MOVE}")


def _would_lose_corrections(path: Path) -> OutputError:
    cause = "it was edited, and its corrections do not carry over to these results"
    return OutputError(f"{path}: {cause}; {OVERWRITE_OR_MOVE}")
