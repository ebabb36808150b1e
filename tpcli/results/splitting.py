"""From a video, a record or a cut list to clips."""

import logging
import shlex
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from tpcli.clips.program import require_ffmpeg
from tpcli.core.errors import RecordError, SettingError
from tpcli.core.files import prepare_folder
from tpcli.core.outputs import OutputFolder
from tpcli.core.progress import Progress, silent
from tpcli.core.record import Record
from tpcli.core.settings import DEFAULT_CLIPS, NO_CONTROLS, AudioTrack, ClipSettings, Controls, DetectSettings
from tpcli.cutlists import reading as cutlists
from tpcli.detection.segment import check_settings, find_record
from tpcli.editing.corrections import corrected_levels, covers, with_corrections
from tpcli.editing.shaping import at_level, select, wanted_frames
from tpcli.results import loading
from tpcli.results.destination import Destination
from tpcli.results.saving import Saved, text_name, write_formats
from tpcli.video.file import VideoFile, ruler_of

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
    folder = None if encoder is None else Path(encoder)
    settings = DetectSettings(
        "shot", (), threshold, controls, None, audio_track, None, device, folder, decode_process=decode_process
    )
    destination = Destination(Path(out), ("clips",), clips=clips, overwrite=overwrite, needs_clips=True)
    film = None if video is None else Path(video)
    return list(split_source(source, level, film, merge_gaps, settings, destination, progress).paths)


def split_source(
    source: Record | str | PathLike[str] | None,
    level: str | None,
    video: Path | None,
    merge_gaps: bool,
    settings: DetectSettings,
    destination: Destination,
    progress: Progress,
) -> Saved:
    require_ffmpeg()
    path, record = _resolve(source, video, merge_gaps)
    level, controls = level or (record.asked_levels[0] if record else "shot"), settings.controls
    is_named = isinstance(source, Record) or (source is not None and Path(source) == path)
    if record and not is_named:
        _refuse_edited_lists(path, record, level)
        if (source or video) and not _covers(path, record, controls):
            path, record = record.video.path, None
    if record and path.suffix.lower() == ".json":
        part = ", which covers only frames {} to {}".format(*record.part) if record.part else ""
        log.info("Using the record %s%s", path, part)
    assert destination.folder
    prepare_folder(destination.folder)
    if record and (level in record.levels or path.suffix.lower() in cutlists.SUFFIXES):
        record = select(at_level(record, level, path), threshold=settings.threshold, controls=controls)
    else:
        check_settings(settings := replace(settings, level=level))
        log.info("%s: finding its %ss first", record.video.path if record else path, level)
        film = VideoFile(record.video.path, rate=record.video.rate) if record else VideoFile(path)
        if record and record.part and (controls.start, controls.end) == (None, None):
            settings = replace(settings, controls=replace(controls, start=record.part[0], end=record.part[1]))
        _, record = with_corrections(find_record(film, settings, progress), record, settings)
    log.info("Splitting %s at the %s level", record.video.path, level)
    return write_formats(record, destination, loading.stem_of(path, record), controls, progress)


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
    return path, loading.load(path, video, merge_gaps=merge_gaps)


def _covers(path: Path, record: Record, controls: Controls) -> bool:
    """Someone who names a video wants all of it, or the part that they now give, and not that of an earlier trial."""
    if record.part is None:
        return True
    wanted = wanted_frames(controls, ruler_of(record.video))
    if covers(record, (wanted.start, wanted.stop)):
        return True
    if corrected_levels(record):
        cause = "it holds corrections, but covers only frames {} to {}".format(*record.part)
        raise RecordError(f"{path}: {cause}; name it to cut that part, or move it away to cut the whole video")
    return False


def _refuse_edited_lists(path: Path, record: Record, level: str) -> None:
    """Someone who has corrected a list beside the record would expect the corrections in the clips."""
    output = OutputFolder(path.parent)
    for name in ("csv", "edl", "pyscenedetect"):
        file = path.with_name(text_name(loading.stem_of(path, record), level, name))
        if file.is_file() and not output.holds(file.name) and not _agrees(file, record, level):
            listed, saved = shlex.quote(str(file)), shlex.quote(str(path))
            raise RecordError(f"{file}: it was edited; to cut by it run tpcli split {listed}, or else name {saved}")


def _agrees(file: Path, record: Record, level: str) -> bool:
    """A list may have been saved again, or copied without the ledger, with no change to its segments."""

    def segments(own: Record) -> list[tuple[int, int, str | None]]:
        return [(s.start_frame, s.end_frame, s.title) for s, _ in own.openings(level)] if level in own.levels else []

    with suppress(RecordError):
        return segments(cutlists.read_cut_list(file, record.video.path, quiet=True)) == segments(record)
    return False
