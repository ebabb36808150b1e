"""From a video or a saved record to clips."""

import logging
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from tpcli.errors import RecordError, VideoError
from tpcli.files import prepare_folder
from tpcli.progress import Progress, silent
from tpcli.record import SUFFIX, Record, read_record
from tpcli.segmentation import segment
from tpcli.video.clips import require_ffmpeg, write_clips
from tpcli.video.probe import fingerprint, probe

log = logging.getLogger(__name__)


def split(
    source: Record | str | PathLike[str] | None,
    out: str | PathLike[str],
    level: str | None = None,
    *,
    device: str = "auto",
    encoder: str | PathLike[str] | None = None,
    progress: Progress = silent,
) -> list[Path]:
    """Write a clip for each segment into the folder `out`, and return their paths in film order.

    `source` is a record, a record's file, a video, or None for the newest record in the current folder.
    `level` defaults to the one last asked for. A video is segmented now unless a saved record has that level.
    """
    require_ffmpeg()
    video, record = _resolve(source)
    level = level or (record.asked_levels[0] if record else "shot")
    prepare_folder(Path(out))
    if record is None or level not in record.levels:
        log.info("%s: finding its %ss first", video, level)
        record = segment(video, level, device=device, encoder=encoder, progress=progress)
    log.info("Splitting %s at the %s level", video, level)
    return write_clips(record, level, Path(out), video.stem, progress)


def _resolve(source: Record | str | PathLike[str] | None) -> tuple[Path, Record | None]:
    """The video to cut, and a record that still describes it, if there is one."""
    if isinstance(source, Record):
        record = _located(source, source.video.path)
    elif source is None or Path(source).suffix.lower() == ".json":
        path = _newest_record() if source is None else Path(source)
        record = _located(read_record(path), path)
        log.info("Using the record %s", path)
    else:
        return Path(source), _saved_record(Path(source))
    return record.video.path, record


def _newest_record() -> Path:
    records = [path for path in Path().glob(f"*{SUFFIX}") if path.is_file()]
    if not records:
        raise RecordError(f"no record (*{SUFFIX}) in the current folder; name a video, or run tpcli segment first")
    return max(records, key=lambda path: path.stat().st_mtime_ns)


def _located(record: Record, path: Path) -> Record:
    """Find the record's video where it was or, if both were moved, beside the record at `path`."""
    places = [place for place in (record.video.path, path.with_name(record.video.path.name)) if place.is_file()]
    if not places:
        raise VideoError(f"{record.video.path}: the record's video is no longer there; name the video instead")
    for place in places:
        if fingerprint(place) == record.video.fingerprint:
            return _moved(record, place)
    raise RecordError(f"{places[0]}: it has changed since its record was made; segment it again")


def _saved_record(video: Path) -> Record | None:
    """Look in the current folder, then beside the video."""
    probe(video)
    for folder in (Path(), video.parent):
        for name in (video.stem, video.name):
            with suppress(RecordError):
                record = read_record(path := folder / f"{name}{SUFFIX}")
                if record.video.fingerprint == fingerprint(video):
                    log.info("Using the record %s", path)
                    return _moved(record, video)
    return None


def _moved(record: Record, video: Path) -> Record:
    return replace(record, video=replace(record.video, path=video.absolute()))
