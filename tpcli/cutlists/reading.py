"""From a CSV, an EDL or a list of chapters to a record of the video that it describes."""

import logging
import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from charset_normalizer import from_bytes

from tpcli.core.errors import RecordError
from tpcli.core.files import encoded
from tpcli.core.outputs import OutputFolder
from tpcli.core.record import ARRAYS, LEVELS, PIPE, SUFFIX, Record, Video
from tpcli.core.record_json import read_record
from tpcli.core.sequences import video_exists
from tpcli.cutlists.chapters import read_chapter_lines, read_own_chapters
from tpcli.cutlists.clock import Clock
from tpcli.cutlists.edl import read_events
from tpcli.cutlists.entries import Entry
from tpcli.cutlists.level import build_level
from tpcli.cutlists.table import read_table

SUFFIXES = (".csv", ".tsv", ".edl", ".txt")
LARGEST_LIST = 16 * 2**20  # bytes
MOST_NOTES = 5
# A list has too few words to tell more code pages apart.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


log = logging.getLogger(__name__)


def read_cut_list(path: Path, video: Path | None = None, merge_gaps: bool = False, quiet: bool = False) -> Record:
    """The list as a record of its video, or of `video` if given. What the list leaves out is dropped, or merged.

    The record has one level, unless a table's rows name several.
    """
    try:
        record, notes = _read(path, video, merge_gaps)
    except RecordError as error:
        raise RecordError(f"{path}: {error}") from error
    if len(notes) > MOST_NOTES:
        notes[MOST_NOTES:] = [f"and likewise in {len(notes) - MOST_NOTES} more places"]
    for note in () if quiet else notes:
        log.warning("%s: %s", path, note)
    return record


def listed_videos(path: Path) -> set[str]:
    """The videos that a list names, as it spells them."""
    try:
        return {entry.video for entry in _entries(path)[0] if entry.video}
    except RecordError as error:
        raise RecordError(f"{path}: {error}") from error


def read_chapters(video: Path, merge_gaps: bool) -> Record:
    """A record of the chapters that a video's own file holds."""
    from tpcli.video.file import read_times  # late, as it brings the decoder with it

    facts, times = read_times(video, None)
    clock = Clock(facts, times)
    try:
        entries = read_own_chapters(video, 0 if facts.audio_only else facts.origin)
        by_frame = {clock.frame(entry.starts[0]): entry for entry in entries}  # files may hold empty chapters
        inside = [entry for frame, entry in by_frame.items() if frame < facts.frames]
        level, notes = build_level(inside, clock, None, merge_gaps)
    except RecordError as error:
        raise RecordError(f"{video}: {error}") from error
    for note in notes:
        log.warning("%s: %s", video, note)
    return Record(facts, {"chapter": level}, "chapter")


def is_of_another_video(path: Path, saved: Record | None, fingerprint: str) -> bool:
    """By the ledger, if tpcli wrote a list of this name, as the record beside it may have been made anew since."""
    if (entry := OutputFolder(path.parent).last_entry(path.name)) and entry.fingerprint:
        return entry.fingerprint != fingerprint
    return saved is not None and saved.video.source not in (PIPE, ARRAYS) and saved.video.fingerprint != fingerprint


def _read(path: Path, video: Path | None, merge_gaps: bool) -> tuple[Record, list[str]]:
    from tpcli.video.file import read_times  # late, as it brings the decoder with it

    entries, frames_by_rate, notes = _entries(path)
    if not entries:
        raise RecordError("no rows under its header")
    entries, saved = of_one_video(entries, video), saved_record(path)
    known = saved.video if saved else None
    facts, times = read_times(video or find_video(path, entries[0].video, known), known)
    if is_of_another_video(path, saved, facts.fingerprint):
        cause = f"it was made from another video than {facts.path} is now"
        if video is None:
            raise RecordError(f"{cause}; segment that again, or name it with --video to use these cuts all the same")
        notes.append(f"{cause}, so its cuts may be in the wrong places")
    if saved and saved.video.fingerprint != facts.fingerprint:
        saved = None
    if frames_by_rate and facts.variable_rate:
        log.warning("%s: going by its times, as PySceneDetect's frame numbers are wrong at a variable rate", path)
        for entry in entries:
            _prefer_times(entry)
    clock = Clock(facts, times)
    clock.follow(path, entries)

    earlier = saved.levels if saved else {}
    built = {
        name: build_level(rows, clock, earlier.get(name), merge_gaps) for name, rows in _by_level(path, entries).items()
    }
    notes += [note for _, some in built.values() for note in some]
    levels = {name: built[name][0] for name in LEVELS if name in built}
    asked = "all" if len(levels) > 1 else next(iter(levels))
    content, transcript = (saved.content, saved.transcript) if saved else (None, None)
    return Record(clock.video, levels, asked, content, transcript=transcript), notes


def _entries(path: Path) -> tuple[list[Entry], bool, list[str]]:
    read_lines = {".edl": read_events, ".txt": read_chapter_lines}.get(path.suffix.lower())
    return (read_lines(_text(path)), False, []) if read_lines else read_table(_text(path))


def _text(path: Path) -> str:
    try:
        if path.exists() and not path.is_file():
            raise RecordError("not a regular file")
        if path.stat().st_size > LARGEST_LIST:
            raise RecordError(f"larger than a cut list may be ({LARGEST_LIST // 2**20} MB)")
        decoded = from_bytes(path.read_bytes(), cp_isolation=ENCODINGS).best()
    except OSError as error:
        raise RecordError(str(error.strerror)) from error
    if decoded is None:
        raise RecordError("not text in UTF-8, UTF-16 or Windows-1252; save it as CSV UTF-8")
    return re.sub(r"\r\n?", "\n", str(decoded))


def _prefer_times(entry: Entry) -> None:
    for moments in (entry.starts, entry.ends, entry.lengths):
        moments[:] = [moment for moment in moments if moment.unit != "frames"] or moments


def _by_level(path: Path, entries: list[Entry]) -> dict[str, list[Entry]]:
    """A row with no level has that of the row above. With none at all, the file's name may give it."""
    named = [entry.level for entry in entries] + path.name.lower().split(".")[:0:-1]
    level = next((name for name in named if name in LEVELS), "chapter" if path.suffix.lower() == ".txt" else "shot")
    levels: dict[str, list[Entry]] = {}
    for entry in entries:
        level = entry.level or level
        levels.setdefault(level, []).append(entry)
    return levels


def saved_record(path: Path) -> Record | None:
    """The record that was saved with this list: `a.b.shot.csv` goes with `a.b.tpcli.json`."""
    stem = path.name
    while stem := stem.rpartition(".")[0]:
        with suppress(RecordError):
            return read_record(path.with_name(stem + SUFFIX))
    return None


def of_one_video(entries: list[Entry], video: Path | None) -> list[Entry]:
    """Where a list names several videos, keep the entries of the one asked for. An unnamed entry follows the last."""
    names = list(dict.fromkeys(entry.video for entry in entries if entry.video))
    name = names[0] if names else ""
    for entry in entries:
        name = entry.video = entry.video or name
    if len({_file_name(name) for name in names}) < 2 and len({name for name in names if "/" in name}) < 2:
        return entries
    matches = [name for name in names if video and Path(name) == video.absolute()] or [
        name for name in names if video and _file_name(name) == video.name.casefold()
    ]
    if not matches or len({name for name in matches if "/" in name}) > 1:
        raise RecordError(f"it lists several videos, such as {names[0]!r} and {names[1]!r}; choose one with --video")
    return [entry for entry in entries if entry.video in matches]


def find_video(path: Path, name: str, saved: Video | None) -> Path:
    """Look where the list says, then beside it, where its record says, and in the current folder."""
    bare = PureWindowsPath(name).name  # takes both kinds of slash
    places = [path.parent / name, path.parent / bare] if name else []
    if saved and _file_name(name) in ("", _file_name(saved.path.name)):
        places += [saved.path, path.with_name(saved.path.name)]
    for place in [*places, Path(bare)]:
        with suppress(OSError):  # a name that is too long to be a file's
            if video_exists(place):
                return place
    missing = f"its video {name!r} is not there" if name else "it does not name its video"
    raise RecordError(f"{missing}; name the video with --video")


def _file_name(name: str) -> str:
    """As a list spells it, with question marks for what is not UTF-8."""
    return encoded(PureWindowsPath(name).name.casefold()).decode()
