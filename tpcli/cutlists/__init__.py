"""Reading back lists of segments that people have edited: CSV files and EDLs."""

import logging
from pathlib import Path

from tpcli.core.errors import RecordError
from tpcli.core.record import LEVELS, Record
from tpcli.cutlists.clock import Clock
from tpcli.cutlists.entries import Entry
from tpcli.cutlists.events import read_events
from tpcli.cutlists.level import build_level
from tpcli.cutlists.source import find_video, of_one_video, saved_record
from tpcli.cutlists.table import read_table

SUFFIXES = (".csv", ".tsv", ".edl")
LARGEST_LIST = 16 * 2**20  # bytes
MOST_NOTES = 5

log = logging.getLogger(__name__)


def read_cut_list(path: Path, video: Path | None = None, merge_gaps: bool = False) -> Record:
    """The list as a record of its video, or of `video` if given. What the list leaves out is dropped, or merged.

    The record has one level, unless a table's rows name several.
    """
    try:
        return _read(path, video, merge_gaps)
    except RecordError as error:
        raise RecordError(f"{path}: {error}") from error


def _read(path: Path, video: Path | None, merge_gaps: bool) -> Record:
    from tpcli.video.frame_times import read_times  # it brings the decoder with it

    text = _text(path)
    entries, frames_by_rate, notes = (
        (read_events(text), False, []) if path.suffix.lower() == ".edl" else read_table(text)
    )
    if not entries:
        raise RecordError("no rows under its header")
    entries, saved = of_one_video(entries, video), saved_record(path)
    known = saved.video if saved else None
    facts, times = read_times(video or find_video(path, entries[0].video, known), known)
    if saved and saved.video.fingerprint != facts.fingerprint:
        log.warning(
            "%s: its record is of another video than %s, so its cuts may be in the wrong places", path, facts.path
        )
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
    for note in notes[:MOST_NOTES]:
        log.warning("%s: %s", path, note)
    if len(notes) > MOST_NOTES:
        log.warning("%s: and likewise in %d more places", path, len(notes) - MOST_NOTES)
    levels = {name: built[name][0] for name in LEVELS if name in built}
    return Record(
        clock.video, levels, "all" if len(levels) > 1 else next(iter(levels)), saved.content if saved else None
    )


def _text(path: Path) -> str:
    try:
        if path.exists() and not path.is_file():
            raise RecordError("not a regular file")
        if path.stat().st_size > LARGEST_LIST:
            raise RecordError(f"larger than a cut list may be ({LARGEST_LIST // 2**20} MB)")
        return path.read_text("utf-8-sig", "replace")
    except OSError as error:
        raise RecordError(error.strerror) from error


def _prefer_times(entry: Entry) -> None:
    for moments in (entry.starts, entry.ends, entry.lengths):
        moments[:] = [moment for moment in moments if moment.unit != "frames"] or moments


def _by_level(path: Path, entries: list[Entry]) -> dict[str, list[Entry]]:
    """A row with no level has that of the row above. With none at all, the file's name may give it."""
    named = [entry.level for entry in entries] + path.name.lower().split(".")[:0:-1]
    level = next((name for name in named if name in LEVELS), "shot")
    levels: dict[str, list[Entry]] = {}
    for entry in entries:
        level = entry.level or level
        levels.setdefault(level, []).append(entry)
    return levels
