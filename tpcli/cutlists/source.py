"""Finding the video that a cut list describes."""

from contextlib import suppress
from pathlib import Path, PureWindowsPath

from tpcli.core.errors import RecordError
from tpcli.core.files import encoded
from tpcli.core.record import SUFFIX, Record, Video
from tpcli.core.record_json import read_record
from tpcli.core.sequences import video_exists
from tpcli.cutlists.entries import Entry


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
