"""Turning the inputs of a command into videos, each with its own place for results."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tpcli.core.errors import OutputError, SettingError, VideoError
from tpcli.core.output_folder import OutputFolder
from tpcli.core.record import PIPE
from tpcli.core.sequences import video_stem
from tpcli.video.download import file_name, is_address
from tpcli.video.folders import search_folder


class Job(NamedTuple):
    """A library has one for each video, all in memory, so they are texts: a `Path` takes several times the room."""

    video: str
    folder: str  # below the output folder, mirroring the input's tree
    stem: str
    named: bool = False  # by the user, or else found in a folder
    fault: str = ""  # why this place could not be searched for videos

    @property
    def is_pipe(self) -> bool:
        return self.named and self.video == "-"

    @property
    def is_address(self) -> bool:
        return self.named and is_address(self.video)

    def absolute(self) -> "Job":
        """The same job for a worker that does not share the current folder."""
        return self if self.is_pipe or self.is_address else self._replace(video=str(Path(self.video).absolute()))


def list_jobs(inputs: Sequence[str | Path], clips_to: Path | None = None) -> list[Job]:
    """Videos that differ only in their suffix keep it in their results' names.

    Where clips go into a folder that is searched, those of an earlier run are not taken for more videos.
    """
    jobs: dict[str, Job] = {}
    for given in map(str, inputs):
        for job in _jobs_of(given, clips_to):
            first = jobs.setdefault(job.absolute().video, job)
            if job.named and not first.named:
                jobs[job.absolute().video] = first._replace(named=True)
    if "-" in jobs and len(jobs) > 1:
        raise SettingError(f"{PIPE}: a pipe must be the only input")
    uses = Counter(map(_place, jobs.values()))
    return [job._replace(stem=_longer_stem(job)) if uses[_place(job)] > 1 else job for job in jobs.values()]


def is_folder(given: str) -> bool:
    return given != "-" and not is_address(given) and os.path.isdir(given)  # noqa: PTH112, as Path's can raise


def _jobs_of(given: str, clips_to: Path | None) -> Iterator[Job]:
    path = Path(given)
    if given == "-":
        yield Job(given, ".", PIPE, named=True)
    elif is_address(given):
        yield Job(given, ".", Path(file_name(given)).stem, named=True)
    elif not is_folder(given):
        yield Job(given if str(path) == "-" else str(path), ".", video_stem(path), named=True)
    else:
        videos, unread = search_folder(path)
        if clips_to and clips_to.resolve().is_relative_to(path.resolve()):
            videos = _without_clips(videos, clips_to.resolve())
        if not videos and not unread:
            raise VideoError(f"{path}: no video in this folder or below it")
        for video in videos:
            yield Job(str(video), str(video.parent.relative_to(path)), video.stem)
        for place, cause in unread.items():
            yield Job(str(place), str(place.absolute()), "", fault=cause)


def _longer_stem(job: Job) -> str:
    if job.is_address:
        return f"{job.stem}-{hashlib.sha256(os.fsencode(job.video)).hexdigest()[:8]}"
    return Path(job.video).name


def refuse_clashes(jobs: Sequence[Job]) -> None:
    taken: dict[str, Job] = {}
    for job in jobs:
        if (other := taken.setdefault(_place(job), job)) is not job:
            raise OutputError(
                f"{job.video}: its results would replace those of {other.video}; name a folder above both"
            )


def _without_clips(videos: list[Path], out: Path) -> list[Path]:
    output = lru_cache(1)(lambda folder: OutputFolder(folder, out))
    return [v for v in videos if not (v.parent.resolve().is_relative_to(out) and output(v.parent).holds(v.name))]


def _place(job: Job) -> str:
    return f"{job.folder}/{job.stem}".casefold()  # many file systems ignore case
