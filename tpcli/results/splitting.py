"""From a video, a record or a cut list to clips."""

import logging
from itertools import product
from os import PathLike
from pathlib import Path

from tpcli.clips.program import require_ffmpeg
from tpcli.core.errors import OutputError, SettingError
from tpcli.core.files import prepare_folder
from tpcli.core.outputs import OutputFolder
from tpcli.core.progress import Progress, silent
from tpcli.core.record import Record
from tpcli.core.settings import DEFAULT_CLIPS, NO_CONTROLS, AudioTrack, ClipSettings, Controls, DetectSettings
from tpcli.cutlists import reading as cutlists
from tpcli.detection.segment import check_settings, find_record
from tpcli.editing.corrections import with_corrections
from tpcli.editing.shaping import at_level, select
from tpcli.results import loading
from tpcli.results.destination import Destination
from tpcli.results.saving import text_name, write_formats
from tpcli.video.file import VideoFile

log = logging.getLogger(__name__)


def split(
    source: Record | str | PathLike[str] | None,
    out: str | PathLike[str],
    level: str | None = None,
    *,
    video: str | PathLike[str] | None = None,
    merge_gaps: bool = False,
    threshold: float | None = None,
    controls: Controls = NO_CONTROLS,
    clips: ClipSettings = DEFAULT_CLIPS,
    overwrite: bool = False,
    device: str = "auto",
    encoder: str | PathLike[str] | None = None,
    audio_track: AudioTrack = "first",
    decode_process: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """Write a clip for each segment into the folder `out`, and return their paths in film order.

    `source` is a record, a record's file, a CSV or EDL, a video, or None for the newest record in the current folder.
    `level` defaults to the one last asked for. A video is segmented now unless a saved record has that level.
    `video` names the video of a record or a list, where that has moved or is not named.
    `merge_gaps` joins the frames that a list leaves out to the row before them.
    """
    require_ffmpeg()
    path, record = _resolve(source, None if video is None else Path(video), merge_gaps)
    level = level or (record.asked_levels[0] if record else "shot")
    prepare_folder(Path(out))
    if record and (level in record.levels or path.suffix.lower() in cutlists.SUFFIXES):
        record = select(at_level(record, level, path), threshold=threshold, controls=controls)
    else:
        folder = None if encoder is None else Path(encoder)
        settings = DetectSettings(
            level, (), threshold, controls, None, audio_track, None, device, folder, decode_process=decode_process
        )
        check_settings(settings)
        log.info("%s: finding its %ss first", record.video.path if record else path, level)
        film = VideoFile(record.video.path, rate=record.video.rate) if record else VideoFile(path)
        _, record = with_corrections(find_record(film, settings, progress), record, settings)
    log.info("Splitting %s at the %s level", record.video.path, level)
    destination = Destination(Path(out), ("clips",), clips=clips, overwrite=overwrite)
    if not (paths := write_formats(record, destination, loading.stem_of(path, record), controls, progress).paths):
        raise OutputError(f"{record.video.path}: no {level} is left to make a clip of")
    return list(paths)


def _resolve(
    source: Record | str | PathLike[str] | None, video: Path | None, merge_gaps: bool
) -> tuple[Path, Record | None]:
    """The file that says where to cut and its record, or a video that has none."""
    if isinstance(source, Record):
        loading.check_merge(source.video.path, merge_gaps)
        return source.video.path, loading.located(source, source.video.path, video)
    path = Path(source) if source is not None else video or loading.newest_record()
    loading.check_merge(path, merge_gaps)
    if path.suffix.lower() not in loading.SUFFIXES:
        if video not in (None, path):
            raise SettingError(f"{path}: --video goes with a record, a CSV or an EDL, and this is none of them")
        video, saved = path, loading.record_of(path)
        if saved is None:
            return video, None
        path = saved
    record = loading.load(path, video, merge_gaps=merge_gaps)
    if path.suffix.lower() == ".json":
        log.info("Using the record %s", path)
        if source is None or Path(source) != path:
            _point_out_edits(path, record)
    return path, record


def _point_out_edits(path: Path, record: Record) -> None:
    """Someone who has corrected a list beside the record would expect the corrections in the clips."""
    output = OutputFolder(path.parent, record.video.path)
    for level, name in product(record.levels, ("csv", "edl", "pyscenedetect")):
        file = path.with_name(text_name(loading.stem_of(path, record), level, name))
        if file.is_file() and file.stat().st_mtime_ns > path.stat().st_mtime_ns and not output.holds(file.name):
            log.warning("%s was edited; to cut by it, name it as the input", file)
