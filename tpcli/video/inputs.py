"""From what a user gives to its source of frames."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from tpcli.core.errors import SettingError, VideoError
from tpcli.core.progress import Progress
from tpcli.core.record import ARRAYS, Video
from tpcli.core.sequences import ImageSequence
from tpcli.core.times import Rate, parse_rate
from tpcli.video.arrays import Arrays
from tpcli.video.download import download_path, downloaded, file_name, is_address
from tpcli.video.file import VideoFile
from tpcli.video.pipe import standard_input
from tpcli.video.streamed import Streamed
from tpcli.video.timeline import Timeline

Source = VideoFile | Streamed
Input = str | PathLike[str] | Iterable[Any] | Source


class Download(VideoFile):
    """A copy of what is at an address. Its record says that it is at `place`."""

    def __init__(self, path: Path, address: str, place: Path, hardware: str | None) -> None:
        super().__init__(path, hardware=hardware)
        self.address, self.place = address, place

    def describe(self, timeline: Timeline) -> Video:
        return replace(super().describe(timeline), path=self.place, source=self.address)


@contextmanager
def open_input(video: Input, rate: Rate | None, hardware: str | None, progress: Progress) -> Iterator[Source]:
    """Only a text names a pipe or an address, so no path from a record or a folder can."""
    if rate is not None and isinstance(video, str | PathLike) and not ImageSequence.named_by(Path(video)):
        raise SettingError(f"{video}: it has its own frame rate; a rate is for numbered pictures or arrays")
    if isinstance(video, Source):
        yield video
    elif not isinstance(video, str | PathLike):
        yield _arrays(video, rate, hardware)
    elif video == "-":
        with standard_input(hardware) as pipe:
            yield pipe
    elif isinstance(video, str) and is_address(video):
        stem = Path(file_name(video)).stem
        with (
            tempfile.TemporaryDirectory(prefix="tpcli-") as folder,
            downloaded(video, download_path(video, Path(folder), stem), progress) as path,
        ):
            yield Download(path, video, download_path(video, Path(), stem), hardware)
    else:
        yield VideoFile(Path(video), hardware=hardware, rate=None if rate is None else parse_rate(rate))


def _arrays(arrays: Iterable[Any], rate: Rate | None, hardware: str | None) -> Arrays:
    if not isinstance(arrays, Iterable) and not hasattr(arrays, "__getitem__"):
        raise VideoError(f"a video is a path, an address or an iterable of frames, not of type {type(arrays).__name__}")
    if rate is None:
        raise SettingError(f"{ARRAYS}: they need a frame rate, such as rate=25")
    if hardware:
        raise SettingError(f"{ARRAYS}: they are decoded already, so they take no hwaccel")
    return Arrays(arrays, parse_rate(rate))
