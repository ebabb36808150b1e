"""Playlists (HLS and ffconcat): texts that make ffmpeg read other files, whatever their own suffix."""

import os
import re
import shlex
from pathlib import Path

from tpcli.core.errors import VideoError

SIGNATURES = (b"#EXTM3U", b"ffconcat version")
DEMUXERS = ("hls", "concat", "dash", "imf")  # those that open the files which a text names
LARGEST_PLAYLIST = 16 * 2**20  # bytes
PROTOCOL = re.compile(r"[a-z][a-z0-9+.,-]+:", re.IGNORECASE)


def is_playlist(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(32).startswith(SIGNATURES)


def listed_files(playlist: Path) -> list[Path]:
    """The files that it lists, and that the playlists among those list. ffmpeg would skip one that it cannot open."""
    files, seen = [playlist], {playlist.resolve()}
    for path in files:  # the list grows on the way
        for name in _names(path) if is_playlist(path) else ():
            listed = path.parent / name
            if PROTOCOL.match(name):
                raise VideoError(f"{playlist}: it lists the address {name}, and a playlist may list only files")
            if not os.path.isfile(listed):  # noqa: PTH113, as Path's raises for a name that is too long
                raise VideoError(f"{playlist}: it lists {name}, which is not there")
            if listed.resolve() not in seen:
                seen.add(listed.resolve())
                files.append(listed)
    return files[1:]


def _names(playlist: Path) -> list[str]:
    if playlist.stat().st_size > LARGEST_PLAYLIST:
        raise VideoError(f"{playlist}: larger than a playlist may be ({LARGEST_PLAYLIST // 2**20} MB)")
    text = playlist.read_text("utf-8", "surrogateescape")
    lines = [line.strip() for line in text.split("\n")]
    if text.startswith("#"):
        return [line for line in lines if line and not line.startswith("#")] + re.findall(r'URI="(.*?)"', text)
    try:
        return [shlex.split(line)[1] for line in lines if re.match(r"file\s", line)]
    except ValueError as error:
        raise VideoError(f"{playlist}: not a readable playlist ({error})") from error
