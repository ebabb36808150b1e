"""Finding the videos in a folder."""

import logging
import os
from collections import deque
from pathlib import Path
from typing import NamedTuple

from tpcli.core.errors import VideoError
from tpcli.video.playlists import is_playlist

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".dv", ".flv", ".gif", ".m2ts", ".m2v", ".m4v", ".mkv", ".mov", ".mp4"}
    | {".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"}
)
AUDIO_SUFFIXES = frozenset({".aac", ".flac", ".m4a", ".m4b", ".mka", ".mp3", ".oga", ".ogg", ".opus", ".wav"})

log = logging.getLogger(__name__)


class Search(NamedTuple):
    videos: list[Path]
    unread: dict[Path, str]  # the places that could not be searched, each with the cause


def search_folder(top: Path, suffixes: frozenset[str] = VIDEO_SUFFIXES) -> Search:
    """Go by suffix, in and below a folder, leaving out hidden files and folders. No file is opened.

    Linked folders are searched last, so that a folder that is reached in two ways is listed once, by its own name.
    """
    found, waiting = Search([], {}), deque([top])
    seen = set(top.resolve().parents)  # a link to one of these is a loop
    while waiting:
        folder = waiting.popleft()
        if folder.resolve() in seen:
            continue
        seen.add(folder.resolve())
        try:
            with os.scandir(folder) as entries:
                visible = sorted((entry for entry in entries if not entry.name.startswith(".")), key=lambda e: e.name)
        except OSError as error:
            found.unread[folder] = f"cannot search this folder: {error.strerror}"
            continue
        for entry in visible:
            _sort_entry(entry, suffixes, found, waiting)
    found.videos.sort()
    return found


def _sort_entry(entry: os.DirEntry[str], suffixes: frozenset[str], found: Search, waiting: deque[Path]) -> None:
    path = Path(entry.path)
    if entry.is_dir(follow_symlinks=False):
        waiting.appendleft(path)
    elif entry.is_symlink() and os.path.isdir(path):  # noqa: PTH112, as Path's raises where it may not look
        waiting.append(path)
    elif path.suffix.lower() in suffixes:
        found.videos.append(path)
    elif entry.is_symlink() and not path.suffix and not os.path.exists(path):  # noqa: PTH110
        found.unread[path] = f"cannot follow this link to {path.readlink()}"


def refuse_playlist(path: Path) -> None:
    """For a file that the user did not name."""
    if path.is_file() and is_playlist(path):
        raise VideoError(f"{path}: not a video but a playlist, which is followed only if it is named as an input")


def find_videos(folder: Path) -> list[Path]:
    """The videos that can be had, with a warning for all that is passed over."""
    if not folder.is_dir():
        return []
    found, videos = search_folder(folder), []
    for place, cause in found.unread.items():
        log.warning("%s: %s", place, cause)
    for video in found.videos:
        try:
            refuse_playlist(video)
            videos.append(video)
        except VideoError as error:
            log.warning("%s", error)
    return videos
