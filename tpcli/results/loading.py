"""Reading a saved record or a cut list, finding its video, and choosing what is wanted of it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tpcli.core.errors import RecordError, SettingError
from tpcli.core.record import ARRAYS, PIPE, SUFFIX, Record
from tpcli.core.record_json import read_record
from tpcli.core.sequences import video_exists, video_stem
from tpcli.cutlists import reading as cutlists
from tpcli.video.file import VideoFile
from tpcli.video.probe import fingerprint, probe

SUFFIXES = (".json", *cutlists.SUFFIXES)


def load(path: Path, video: Path | None = None, need_video: bool = True, merge_gaps: bool = False) -> Record:
    """Read a record or a cut list. `video` is where its video is now."""
    if path.suffix.lower() not in SUFFIXES:
        raise RecordError(f"{path}: neither a record (*{SUFFIX}) nor a CSV or EDL; for a video, run tpcli segment")
    if path.suffix.lower() in cutlists.SUFFIXES:
        return cutlists.read_cut_list(path, video, merge_gaps)
    check_merge(path, merge_gaps)
    return located(read_record(path), path, video, need_video)


def check_merge(path: Path, merge_gaps: bool) -> None:
    if merge_gaps and path.suffix.lower() not in cutlists.SUFFIXES:
        raise SettingError(f"{path}: --merge-gaps goes with a CSV or an EDL, and this is neither")


def located(record: Record, path: Path, video: Path | None = None, need_video: bool = True) -> Record:
    """Find the record's video at `video`, or else where it was or beside the record at `path`."""
    known = record.video
    if video and known.source in (PIPE, ARRAYS):
        return _of_same_length(record, video)
    if video:
        probe(video)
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
    probe(video)
    for folder in (Path(), video.parent):
        for name in (video_stem(video), video.name):
            with suppress(RecordError):
                if read_record(path := folder / f"{name}{SUFFIX}").video.fingerprint == fingerprint(video):
                    return path
    return None


def stem_of(path: Path, record: Record) -> str:
    """A record's own stem, which tells `a.mp4` from `a.mov` where both were segmented."""
    return path.name.removesuffix(SUFFIX) if path.name.endswith(SUFFIX) else record.video.stem
