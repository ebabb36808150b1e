"""From a saved record or a cut list to other formats, with no model run."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tpcli import cutlists
from tpcli.errors import OutputError, RecordError
from tpcli.files import prepare_folder, write_text
from tpcli.formats import FOLDER_WRITERS, WRITERS
from tpcli.progress import Progress, silent
from tpcli.record import SUFFIX, Record, read_record
from tpcli.video.probe import fingerprint, probe

WITH_PICTURES = {"html", "stills"}


def load(path: Path, video: Path | None = None, pictures: bool = False) -> Record:
    """Read a record or a cut list. A record's video may be missing, unless `pictures` are to be taken from it."""
    if path.suffix.lower() in cutlists.SUFFIXES:
        return cutlists.read_cut_list(path, video)
    if path.suffix.lower() != ".json":
        raise RecordError(f"{path}: neither a record (*{SUFFIX}) nor a CSV or EDL; for a video, run tpcli segment")
    record = read_record(path)
    if video:
        probe(video)
    places = [video] if video else [record.video.path, path.parent / record.video.path.name]
    found = [place for place in places if place.is_file()]
    for place in found:
        if fingerprint(place) == record.video.fingerprint:
            return replace(record, video=replace(record.video, path=place.absolute()))
    if found:
        raise RecordError(f"{found[0]}: not the video that {path} describes, or it has changed; segment it again")
    if pictures:
        raise RecordError(f"{path}: its video {record.video.path} is not there; name the video with --video")
    return record


def choose_levels(path: Path, record: Record, level: str | None) -> tuple[str, ...]:
    if level is None:
        return record.asked_levels
    if level != "all" and level not in record.levels:
        raise RecordError(f"{path}: it has no {level}s; run tpcli segment --level {level}")
    return tuple(record.levels) if level == "all" else (level,)


def stem_of(path: Path, record: Record) -> str:
    """A record's own stem, which tells `a.mp4` from `a.mov` where both were segmented."""
    return path.name.removesuffix(SUFFIX) if path.name.endswith(SUFFIX) else record.video.path.stem


def export(
    record: Record,
    levels: Sequence[str],
    formats: Sequence[str],
    folder: Path,
    stem: str,
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """Write the formats, and leave the saved record alone. A text that is there already may hold someone's edits."""
    prepare_folder(folder)
    wanted = [(name, level) for name in dict.fromkeys(formats) for level in levels]
    texts = {
        folder / f"{stem}.{level}.{WRITERS[name].suffix}": WRITERS[name].write(record, level)
        for name, level in wanted
        if name in WRITERS
    }
    for path, text in texts.items():
        if not overwrite and path.is_file() and path.read_bytes() != text.encode("utf-8", "replace"):
            raise OutputError(f"{path}: it is there already, and differs; add --overwrite, or give another --out")
    for path, text in texts.items():
        write_text(path, text)
    paths = list(texts)
    for name, level in wanted:
        if name in FOLDER_WRITERS:
            paths += FOLDER_WRITERS[name](record, level, folder, stem, progress)
    return paths
