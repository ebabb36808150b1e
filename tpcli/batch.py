"""Turning the inputs of a command into videos, each with its own place for results."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tpcli.errors import OutputError, VideoError
from tpcli.video.probe import find_videos


class Job(NamedTuple):
    video: Path
    folder: Path  # below the output folder, mirroring the input's tree
    stem: str


def list_jobs(inputs: Sequence[Path]) -> list[Job]:
    """Videos that differ only in their suffix keep it in their results' names."""
    jobs: dict[Path, Job] = {}
    for given in inputs:
        videos = find_videos(given) if given.is_dir() else [given]
        if not videos:
            raise VideoError(f"{given}: no video in this folder or below it")
        for video in videos:
            folder = video.parent.relative_to(given) if given.is_dir() else Path()
            jobs.setdefault(video.absolute(), Job(video, folder, video.stem))
    uses = Counter(map(_place, jobs.values()))
    return [job._replace(stem=job.video.name) if uses[_place(job)] > 1 else job for job in jobs.values()]


def refuse_clashes(jobs: Sequence[Job]) -> None:
    taken: dict[str, Job] = {}
    for job in jobs:
        if (other := taken.setdefault(_place(job), job)) is not job:
            raise OutputError(
                f"{job.video}: its results would replace those of {other.video}; name a folder above both"
            )


def _place(job: Job) -> str:
    return str(job.folder / job.stem).casefold()  # many file systems ignore case
