"""Turning the inputs of a command into videos, each with its own place for results."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tpcli.core.errors import OutputError, VideoError
from tpcli.core.output_folder import OutputFolder
from tpcli.video.probe import find_videos


class Job(NamedTuple):
    """A library has one for each video, all in memory, so they are texts: a `Path` takes several times the room."""

    video: str
    folder: str  # below the output folder, mirroring the input's tree
    stem: str


def list_jobs(inputs: Sequence[Path], clips_to: Path | None = None) -> list[Job]:
    """Videos that differ only in their suffix keep it in their results' names.

    Where clips go into a folder that is searched, those of an earlier run are not taken for more videos.
    """
    jobs: dict[str, Job] = {}
    for given in inputs:
        searched = given.is_dir()
        videos = find_videos(given) if searched else [given]
        if searched and clips_to and clips_to.resolve().is_relative_to(given.resolve()):
            videos = _without_clips(videos, clips_to.resolve())
        if not videos:
            raise VideoError(f"{given}: no video in this folder or below it")
        for video in videos:
            folder = video.parent.relative_to(given) if searched else Path()
            jobs.setdefault(str(video.absolute()), Job(str(video), str(folder), video.stem))
    uses = Counter(map(_place, jobs.values()))
    return [job._replace(stem=Path(job.video).name) if uses[_place(job)] > 1 else job for job in jobs.values()]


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
