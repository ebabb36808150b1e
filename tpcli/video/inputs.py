"""From what a user gives to its source of frames. This alone asks what kind of input something is."""

import logging
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

from tpcli.core.errors import SettingError, VideoError
from tpcli.core.files import prepare_folder, scratch_folder
from tpcli.core.outputs import Origin, OutputFolder
from tpcli.core.progress import Progress
from tpcli.core.record import ARRAYS, PIPE, Video
from tpcli.core.sequences import ImageSequence, video_stem
from tpcli.core.settings import DetectSettings
from tpcli.core.times import parse_rate
from tpcli.video.arrays import Arrays
from tpcli.video.download import download, file_name, is_address, query_digest, without_query
from tpcli.video.file import VideoFile
from tpcli.video.folders import refuse_playlist
from tpcli.video.pipe import standard_input
from tpcli.video.probe import fingerprint, probe
from tpcli.video.streamed import Streamed
from tpcli.video.timeline import Timeline

Source = VideoFile | Streamed

log = logging.getLogger(__name__)


class Input(NamedTuple):
    """A batch has one for each video, all in memory, so they are texts: a `Path` takes several times the room."""

    video: str
    kind: Literal["file", "pictures", "pipe", "address"]
    stem: str  # of its results' names
    folder: str = "."  # of its results, below the output folder
    named: bool = True  # by the user, or else found in a folder
    fault: str = ""  # why this place could not be searched for videos
    duplicates: Mapping[str, Sequence[int]] | None = None  # each level's first frames, once a batch has found them

    @classmethod
    def parse(cls, given: str | PathLike[str]) -> "Input":
        """Only a text names a pipe or an address, so no path from a record or a folder can."""
        if given == "-":
            return cls("-", "pipe", PIPE)
        if isinstance(given, str) and is_address(given):
            return cls(given, "address", Path(file_name(given)).stem)
        path = Path(given)
        return cls(str(path), "pictures" if ImageSequence.named_by(path) else "file", video_stem(path))

    @property
    def name(self) -> str:
        """As messages call it."""
        return {"pipe": PIPE, "address": without_query(self.video)}.get(self.kind, self.video)

    @property
    def is_on_disk(self) -> bool:
        return self.kind in ("file", "pictures")

    def absolute(self) -> "Input":
        """The same input for a worker that does not share the current folder."""
        return self._replace(video=str(Path(self.video).absolute())) if self.is_on_disk else self

    def fingerprint(self) -> str | None:
        """None for a pipe or an address, whose content is not known beforehand. What is no video is refused."""
        path = Path(self.video)
        if self.fault:
            raise VideoError(f"{self.video}: {self.fault}")
        if not self.named:
            refuse_playlist(path)
        if self.kind == "file" and not path.is_file():
            probe(path)  # says what it is instead
        return fingerprint(path) if self.is_on_disk else None


class Download(VideoFile):
    """A copy of what is at an address. Its record says that it is at `place`."""

    def __init__(self, path: Path, address: str, place: Path, settings: DetectSettings, version: str | None) -> None:
        super().__init__(path, hardware=settings.hwaccel, or_audio=settings.level == "chapter")
        self.address, self.query_digest, self.place = without_query(address), query_digest(address), place
        self.version = version

    def describe(self, timeline: Timeline) -> Video:
        return replace(super().describe(timeline), path=self.place, source=self.address, query_digest=self.query_digest)


def origin_of(source: Source) -> Origin:
    """That of the record which this source will give."""
    if isinstance(source, Download):
        return Origin.at(source.place, fingerprint(source.path), source.address, source.query_digest)
    return Origin.at(source.path, fingerprint(source.path)) if isinstance(source, VideoFile) else Origin()


@contextmanager
def open_input(
    given: Input,
    settings: DetectSettings,
    progress: Progress,
    output: OutputFolder | None = None,
    keep_copy: bool = False,
) -> Iterator[Source]:
    """An address is downloaded into `output`, or else into a temporary folder."""
    if given.kind == "pipe":
        with standard_input(settings.hwaccel) as pipe:
            yield pipe
    elif given.kind == "address":
        with _downloaded(given, settings, progress, output, keep_copy) as copy:
            yield copy
    else:
        rate = parse_rate(settings.rate) if given.kind == "pictures" and settings.rate is not None else None
        yield VideoFile(Path(given.video), hardware=settings.hwaccel, rate=rate, or_audio=settings.level == "chapter")


def open_arrays(arrays: Iterable[Any], settings: DetectSettings) -> Arrays:
    if not isinstance(arrays, Iterable) and not hasattr(arrays, "__getitem__"):
        raise VideoError(f"a video is a path, an address or an iterable of frames, not of type {type(arrays).__name__}")
    if settings.rate is None:
        raise SettingError(f"{ARRAYS}: they need a frame rate, such as rate=25")
    if settings.hwaccel:
        raise SettingError(f"{ARRAYS}: they are decoded already, so they take no hwaccel")
    return Arrays(arrays, parse_rate(settings.rate))


@contextmanager
def _downloaded(
    given: Input, settings: DetectSettings, progress: Progress, output: OutputFolder | None, keep: bool
) -> Iterator[Download]:
    """A copy that an earlier run kept is replaced, and stays. Errors name the address, and not the copy."""
    name = f"{given.stem}.download/{file_name(given.video)}"
    place = ((output.folder if output else Path()) / name).absolute()
    if output:
        prepare_folder(output.folder)
    with scratch_folder(output.folder, name) if output else tempfile.TemporaryDirectory(prefix="tpcli-") as scratch:
        path, is_temporary = Path(scratch, place.name), output is not None and not keep and not place.exists()
        try:
            version = download(given.video, path, progress)
            copy = Download(path, given.video, place, settings, version)
            if output:
                prepare_folder(place.parent)
                OutputFolder(output.folder, origin_of(copy)._replace(path=None), output.overwrite).adopt(path, name)
                copy.path = path = place
            yield copy
        except (VideoError, SettingError) as error:
            raise type(error)(str(error).replace(str(path), given.name)) from error
        finally:
            if is_temporary:
                place.unlink(missing_ok=True)
                with suppress(OSError):
                    place.parent.rmdir()
    if keep:
        log.info("%s: a copy is kept in %s, as the results need it", given.name, place.parent)
