"""Reading a saved record or a cut list, finding its video, and choosing what is wanted of it."""

import logging
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from tpcli.core.errors import RecordError, SettingError
from tpcli.core.outputs import OutputFolder
from tpcli.core.record import ARRAYS, PIPE, SUFFIX, Record
from tpcli.core.record_json import read_record
from tpcli.core.sequences import video_exists, video_stem
from tpcli.core.settings import Controls
from tpcli.cutlists import reading as cutlists
from tpcli.editing.corrections import corrected_levels, covers
from tpcli.editing.shaping import wanted_frames
from tpcli.export.formats import WRITERS
from tpcli.video.file import VideoFile, ruler_of
from tpcli.video.probe import fingerprint

log = logging.getLogger(__name__)


def find_saved(
    given: Path | None,
    level: str | None,
    controls: Controls,
    video: Path | None,
    merge_gaps: bool,
    chapters: bool = False,
    need_video: bool = True,
) -> tuple[Path, Record | None]:
    """The file that says where the cuts are and its record, or a video that has none. `video` is where that is now.

    `given` is a record, a cut list, a video, or None for the newest record in the current folder. With `chapters` it is
    a video, whose own chapters are the cuts.
    """
    if chapters:
        if given is None or video or given.suffix.lower() in (".json", *cutlists.SUFFIXES):
            raise SettingError("--chapters takes a video as the input, and no record, list or --video")
        return given, cutlists.read_chapters(given, merge_gaps)
    path = given or video or newest_record()
    check_merge(path, merge_gaps)
    if path.suffix.lower() in cutlists.SUFFIXES:
        return path, cutlists.read_cut_list(path, video, merge_gaps)
    if is_video := path.suffix.lower() != ".json":
        if video not in (None, path):
            raise SettingError(f"{path}: --video goes with a record, a CSV or an EDL, and this is none of them")
        video, saved = path, record_of(path)
        if saved is None:
            return video, None
        path = saved
    record = located(read_record(path), path, video, need_video)
    if path != given:
        for name in replace(record, asked=level or record.asked).asked_levels:
            _refuse_edited_lists(path, record, name)
        if is_video and not _covers(path, record, controls):
            return record.video.path, None
        log.info(
            "Using the record %s%s",
            path,
            ", which covers only frames {} to {}".format(*record.part) if record.part else "",
        )
    return path, record


def check_merge(path: Path, merge_gaps: bool) -> None:
    if merge_gaps and path.suffix.lower() not in cutlists.SUFFIXES:
        raise SettingError(f"{path}: --merge-gaps goes with a CSV or an EDL, and this is neither")


def located(record: Record, path: Path, video: Path | None = None, need_video: bool = True) -> Record:
    """Find the record's video at `video`, or else where it was or beside the record at `path`."""
    known = record.video
    if video and known.source in (PIPE, ARRAYS):
        return _of_same_length(record, video)
    if video:
        VideoFile(video, rate=known.rate, or_audio=True)
    places = [video] if video else [known.path, path.parent / known.path.name]
    found = [place for place in places if video_exists(place)]
    for place in found:
        if fingerprint(place) == known.fingerprint:
            return replace(record, video=replace(known, path=place.absolute(), source=None if video else known.source))
    if found and (video or not known.source):
        raise RecordError(f"{found[0]}: not the video that its record describes, or it has changed; segment it again")
    if need_video and known.source:
        raise RecordError(f"{path}: its video came from {known.source}, and was not kept; name a copy with --video")
    if need_video:
        raise RecordError(f"{path}: its video {known.path} is not there; name the video with --video")
    return record


def _of_same_length(record: Record, video: Path) -> Record:
    """A pipe or arrays leave no file's fingerprint, so their file is known only by its length."""
    known, file = record.video, VideoFile(video, rate=record.video.rate)
    facts = file.describe(file.timeline)
    if facts.frames != known.frames or abs(facts.duration - known.duration) > 2 / known.rate:
        lengths = f"{facts.frames} frames in {facts.duration:.2f} s, not {known.frames} in {known.duration:.2f} s"
        raise RecordError(f"{video}: not the video that the record describes: it has {lengths}")
    return replace(record, video=replace(facts, timecode=known.timecode or facts.timecode))


def newest_record() -> Path:
    records = [path for path in Path().glob(f"*{SUFFIX}") if path.is_file()]
    if not records:
        raise RecordError(f"no record (*{SUFFIX}) in the current folder; name a video, or run tpcli segment first")
    return max(records, key=lambda path: path.stat().st_mtime_ns)


def record_of(video: Path) -> Path | None:
    """A saved record that still describes the video, in the current folder or else beside it."""
    VideoFile(video, rate=Fraction(25), or_audio=True)  # refuses what is no video
    for folder in (Path(), video.parent):
        for name in (video_stem(video), video.name):
            with suppress(RecordError):
                if read_record(path := folder / f"{name}{SUFFIX}").video.fingerprint == fingerprint(video):
                    return path
    return None


def stem_of(path: Path, record: Record) -> str:
    """A record's own stem, which tells `a.mp4` from `a.mov` where both were segmented."""
    return path.name.removesuffix(SUFFIX) if path.name.endswith(SUFFIX) else record.video.stem


def _covers(path: Path, record: Record, controls: Controls) -> bool:
    """Someone who names a video wants all of it, or the part that they now give, and not that of an earlier trial."""
    if record.part is None:
        return True
    wanted = wanted_frames(controls, ruler_of(record.video))
    if covers(record, (wanted.start, wanted.stop)):
        return True
    if corrected_levels(record):
        cause = "it holds corrections, but covers only frames {} to {}".format(*record.part)
        raise RecordError(f"{path}: {cause}; name it to use that part, or move it away")
    return False


def _refuse_edited_lists(path: Path, record: Record, level: str) -> None:
    """Someone who has corrected a list beside the record would expect the corrections in the clips."""
    output = OutputFolder(path.parent)
    for name in ("csv", "edl", "pyscenedetect"):
        file = path.with_name(f"{stem_of(path, record)}.{level}.{WRITERS[name].suffix}")
        if file.is_file() and not output.holds(file.name) and not _agrees(file, record, level):
            raise RecordError(f"{file}: it was edited; name it as the input to go by it, or else name {path}")


def _agrees(file: Path, record: Record, level: str) -> bool:
    """A list may have been saved again, or copied without the ledger, with no change to its segments."""

    def segments(own: Record) -> list[tuple[int, int, str | None]]:
        return [(s.start_frame, s.end_frame, s.title) for s, _ in own.openings(level)] if level in own.levels else []

    with suppress(RecordError):
        return segments(cutlists.read_cut_list(file, record.video.path, quiet=True)) == segments(record)
    return False
