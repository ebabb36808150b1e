"""Turning a command's inputs, folders and lists into videos, each with its own place for results."""

import hashlib
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from tpcli.core.errors import OutputError, SettingError, VideoError
from tpcli.core.outputs import OutputFolder
from tpcli.core.record import PIPE
from tpcli.video.download import is_address
from tpcli.video.folders import AUDIO_SUFFIXES, VIDEO_SUFFIXES, search_folder
from tpcli.video.inputs import Input

LARGEST_LIST = 256 * 2**20  # bytes


def list_inputs(given: Sequence[str | Path], clips_to: Path | None = None, with_audio: bool = False) -> list[Input]:
    """Videos that differ only in their suffix keep it in their results' names.

    Where clips go into a folder that is searched, those of an earlier run are not taken for more videos.
    """
    inputs: dict[str, Input] = {}
    for text in map(str, given):
        for each in _videos_in(Path(text), clips_to, with_audio) if is_folder(text) else [Input.parse(text)]:
            first = inputs.setdefault(each.absolute().video, each)
            if each.named and not first.named:
                inputs[each.absolute().video] = first._replace(named=True)
    if "-" in inputs and len(inputs) > 1:
        raise SettingError(f"{PIPE}: a pipe must be the only input")
    uses = Counter(map(_place, inputs.values()))
    return [each._replace(stem=_longer_stem(each)) if uses[_place(each)] > 1 else each for each in inputs.values()]


def is_folder(given: str) -> bool:
    return given != "-" and not is_address(given) and os.path.isdir(given)  # noqa: PTH112, as Path's can raise


def _videos_in(folder: Path, clips_to: Path | None, with_audio: bool) -> Iterator[Input]:
    videos, unread = search_folder(folder, VIDEO_SUFFIXES | AUDIO_SUFFIXES if with_audio else VIDEO_SUFFIXES)
    if clips_to and clips_to.resolve().is_relative_to(folder.resolve()):
        videos = _without_clips(videos, clips_to.resolve())
    if not videos and not unread:
        raise VideoError(f"{folder}: no video in this folder or below it")
    for video in videos:
        yield Input(str(video), "file", video.stem, str(video.parent.relative_to(folder)), named=False)
    for place, cause in unread.items():
        yield Input(str(place), "file", "", str(place.absolute()), named=False, fault=cause)


def _longer_stem(given: Input) -> str:
    if given.kind == "address":
        return f"{given.stem}-{hashlib.sha256(os.fsencode(given.video)).hexdigest()[:8]}"
    return Path(given.video).name


def refuse_clashes(inputs: Sequence[Input]) -> None:
    taken: dict[str, Input] = {}
    for each in inputs:
        if (other := taken.setdefault(_place(each), each)) is not each:
            raise OutputError(f"{each.name}: its results would replace those of {other.name}; name a folder above both")


def _without_clips(videos: list[Path], out: Path) -> list[Path]:
    return [v for v in videos if not (v.parent.resolve().is_relative_to(out) and OutputFolder(v.parent).holds(v.name))]


def _place(given: Input) -> str:
    return f"{given.folder}/{given.stem}".casefold()  # many file systems ignore case


def read_input_list(name: str) -> list[str]:
    """`name` is a file's, or - for standard input. Each line means what it would on the command line."""
    if name == "-" and sys.stdin is None:
        raise SettingError("--from-list -: standard input is closed; pipe the list in, or name its file")
    with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
        is_text = b"\0" not in (content := file.read(4096))
        content += file.read(LARGEST_LIST) if is_text else b""
    if b"\0" in content:
        raise SettingError(f"{name}: not a list in UTF-8 text, with one video a line")
    if len(content) > LARGEST_LIST:
        raise SettingError(f"{name}: larger than a list may be ({LARGEST_LIST // 2**20} MB)")
    lines = (line.decode("utf-8-sig", "surrogateescape") for line in content.splitlines())
    inputs = list(filter(None, map(_input, lines)))
    if not inputs:
        raise SettingError(f"{name}: it lists no video")
    return inputs


def _input(line: str) -> str:
    """Without the spaces, the quotes or the comment that a person may add, unless they are part of a file's name."""
    if os.path.lexists(line):
        return line
    text = line.strip()
    if text.startswith("#") and not os.path.lexists(text):
        return ""
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        text = text[1:-1]
    return os.path.expanduser(text)  # noqa: PTH111, as a Path would spoil an address
