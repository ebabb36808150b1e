"""From a video, a record or a cut list to clips."""

import logging
from dataclasses import replace
from os import PathLike
from pathlib import Path

from tpcli.clips.program import require_ffmpeg
from tpcli.core.files import prepare_folder
from tpcli.core.progress import Progress, silent
from tpcli.core.record import Record
from tpcli.core.settings import DEFAULT_CLIPS, NO_CONTROLS, AudioTrack, ClipSettings, Controls, DetectSettings
from tpcli.cutlists import reading as cutlists
from tpcli.detection.segment import check_settings, find_record
from tpcli.editing.corrections import with_corrections
from tpcli.editing.shaping import at_level, select
from tpcli.results import loading
from tpcli.results.destination import Destination
from tpcli.results.manifest import open_manifest
from tpcli.results.saving import Saved, write_formats
from tpcli.video.file import VideoFile

log = logging.getLogger(__name__)


def split(
    source: Record | str | PathLike[str] | None,
    out: str | PathLike[str],
    level: str | None = None,
    *,
    video: str | PathLike[str] | None = None,
    merge_gaps: bool = False,
    chapters: bool = False,
    subtitles: str | PathLike[str] | None = None,
    threshold: float | None = None,
    controls: Controls = NO_CONTROLS,
    clips: ClipSettings = DEFAULT_CLIPS,
    manifest: str | PathLike[str] | None = None,
    shards: str | PathLike[str] | None = None,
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
    `chapters` takes the cuts and titles from the video's own chapters. `subtitles` is as for `segment`.
    `manifest` is a file that is to list the clips, and `shards` a folder that is to hold them as WebDataset tars.
    """
    folder = None if encoder is None else Path(encoder)
    settings = DetectSettings(
        "shot", (), threshold, controls, None, audio_track, None, device, folder, decode_process=decode_process
    )
    settings = replace(
        settings, subtitles=subtitles if subtitles is None or isinstance(subtitles, str) else Path(subtitles)
    )
    destination = Destination(Path(out), ("clips",), clips=clips, overwrite=overwrite, needs_clips=True)
    film = None if video is None else Path(video)
    with open_manifest(manifest, shards, controls, overwrite) as listing:
        destination = destination.for_shards() if shards else destination
        saved = split_source(source, level, film, merge_gaps, chapters, settings, destination, progress)
        if listing:
            listing.add(saved, Path(out))
            listing.write()
    return list(saved.paths)


def split_source(
    source: Record | str | PathLike[str] | None,
    level: str | None,
    video: Path | None,
    merge_gaps: bool,
    chapters: bool,
    settings: DetectSettings,
    destination: Destination,
    progress: Progress,
) -> Saved:
    require_ffmpeg()
    controls = settings.controls
    if isinstance(source, Record) and not chapters:
        loading.check_merge(path := source.video.path, merge_gaps)
        record: Record | None = loading.located(source, path, video)
    else:
        given = None if source is None or isinstance(source, Record) else Path(source)
        path, record = loading.find_saved(given, level, controls, video, merge_gaps, chapters)
    level = level or (record.asked_levels[0] if record else "shot")
    if record and (level in record.levels or chapters or path.suffix.lower() in cutlists.SUFFIXES):
        record = select(at_level(record, level, path), threshold=settings.threshold, controls=controls)
    else:
        check_settings(settings := replace(settings, level=level))
        film = VideoFile(record.video.path, rate=record.video.rate) if record else VideoFile(path, or_audio=True)
        destination.check_picture(film.path, bool(film.header.width))
        assert destination.folder
        prepare_folder(destination.folder)  # so that a folder that cannot be written is refused before the decoding
        log.info("%s: finding its %ss first", film.path, level)
        if record and record.part and (controls.start, controls.end) == (None, None):
            settings = replace(settings, controls=replace(controls, start=record.part[0], end=record.part[1]))
        _, record = with_corrections(find_record(film, settings, progress), record, settings)
    log.info("Splitting %s at the %s level", record.video.path, level)
    return write_formats(record, destination, loading.stem_of(path, record), controls, progress)
