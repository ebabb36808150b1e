"""One video of a batch, from its file to its saved results. Every kind of worker runs this."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path

from tpcli.batch.done_marker import DoneMarker
from tpcli.batch.jobs import Job
from tpcli.batch.plan import Plan
from tpcli.batch.time_limit import time_limit
from tpcli.clips.report import ClipReport
from tpcli.core.errors import DeviceMemoryError, ModelError, TpcliError, VideoError
from tpcli.core.files import prepare_folder
from tpcli.core.locks import locked
from tpcli.core.progress import Progress, silent
from tpcli.core.record import SUFFIX, Record
from tpcli.core.tuning import tune_process
from tpcli.detection import segment
from tpcli.results.corrections import corrected_record
from tpcli.results.loading import select
from tpcli.results.record_file import RecordFile, would_lose_corrections
from tpcli.results.saving import refuse_edited, write_formats
from tpcli.video.download import download_path, downloaded
from tpcli.video.folders import refuse_playlist
from tpcli.video.inputs import Download, open_input
from tpcli.video.pipe import Pipe
from tpcli.video.probe import probe

log = logging.getLogger(__name__)

Notes = list[tuple[int, str]]
"""Log messages, each with its level."""


@dataclass(frozen=True)
class Finished:
    record: Record
    written: Sequence[Path] = ()
    clips: ClipReport = field(default_factory=dict)
    skipped: bool = False
    cut_short: bool = False  # whether a pipe ended early, which a warning has told


@dataclass(frozen=True)
class Outcome:
    """What a worker sends back."""

    result: Finished | TpcliError
    notes: Notes = field(default_factory=list)


def process(job: Job, plan: Plan, progress: Progress = silent, alone: bool = True) -> Finished:
    """A process that is `alone` has no other to report for it."""
    if plan.timeout is None:
        return _process(job, plan, progress)
    import_module("tpcli.detection.pipeline")  # with torch, which must neither count nor be interrupted
    with time_limit(job.video, plan.timeout, last_words=alone):
        return _process(job, plan, progress)


def _process(job: Job, plan: Plan, progress: Progress) -> Finished:
    video = _checked(job)
    if plan.out is None:
        return _segment(video, plan, progress)
    folder = plan.out / job.folder
    marker = DoneMarker(folder, job.stem, plan.key(video))
    if not plan.redo and not job.is_pipe and (saved := marker.results()):
        return Finished(saved[0], clips=saved[1], skipped=True)
    if not job.is_address:
        return _segment_and_save(video, job, plan, marker, progress)
    place = download_path(job.video, folder, job.stem)
    prepare_folder(folder)
    with (
        locked(folder / f".{place.parent.name}.lock", place.parent.name),
        downloaded(job.video, place, progress, plan.keeps_downloads),
    ):
        finished = _segment_and_save(Download(place, job.video, place, plan.hwaccel), job, plan, marker, progress)
    if plan.keeps_downloads:
        log.info("%s: a copy is kept in %s, as the results need it", job.video, place.parent)
    return finished


def _checked(job: Job) -> Path | str:
    """The job's file or numbered pictures as a path, and an address or a pipe as a text."""
    if job.fault:
        raise VideoError(f"{job.video}: {job.fault}")
    if job.is_pipe or job.is_address:
        return job.video
    video = Path(job.video)
    if not job.named:
        refuse_playlist(video)
    if not video.is_file():
        probe(video)  # says what it is instead, unless it is numbered pictures
    return video


def _segment_and_save(
    video: Path | str | Download, job: Job, plan: Plan, marker: DoneMarker, progress: Progress
) -> Finished:
    folder = marker.folder
    if not plan.overwrite:
        if job.is_pipe and corrected_record(marker.record):  # it would be too late to say so after the one read
            raise would_lose_corrections(marker.record)
        path = video.path if isinstance(video, Download) else Path(video)
        refuse_edited(path, folder, job.stem, plan.levels, plan.formats)
    found = _segment(video, plan, progress)
    record = found.record
    file = RecordFile(folder / (job.stem + SUFFIX), record, plan.overwrite)
    if file.carried:  # the controls shape the exports, and the record keeps the corrected levels whole
        record = select(file.record, threshold=plan.threshold, controls=plan.controls)
    marker.remove()
    paths, clips = write_formats(
        record, folder, plan.formats, job.stem, plan.clips, plan.controls, plan.overwrite, progress, plan.reel
    )
    paths.append(file.write())
    if record == file.record:  # a video that is skipped is listed from its record
        marker.write(paths, clips)
    return Finished(record, paths, clips, cut_short=found.cut_short)


def attempt(job: Job, plan: Plan) -> Outcome:
    """Process a video where no one is watching: errors and log messages are returned."""
    result: Finished | TpcliError
    with _collected_log() as notes:
        try:
            result = replace(process(job, plan, alone=False), written=())
        except DeviceMemoryError as error:  # a new error, as this one's traceback holds tensors
            result = TpcliError(f"{job.video}: {error}")
        except ModelError as error:
            result = error
        except Exception as error:  # whatever one file provokes must not end a night's work
            cause = str(error) if isinstance(error, TpcliError) else f"{type(error).__name__}: {error}"
            result = TpcliError(cause if cause.startswith(f"{job.video}: ") else f"{job.video}: {cause}")
    return Outcome(result, notes)


def _segment(video: Path | str | Download, plan: Plan, progress: Progress) -> Finished:
    tune_process()
    rate = plan.rate_of(video) if isinstance(video, Path) else None
    with open_input(video, rate, plan.hwaccel, progress) as source:
        record = segment(
            source,
            plan.level,
            model=plan.model,
            threshold=plan.threshold,
            device=plan.device,
            encoder=plan.encoder,
            controls=plan.controls,
            crop=plan.crop,
            audio_track=plan.audio_track,
            decode_process=True,
            progress=progress,
        )
    return Finished(record, cut_short=isinstance(source, Pipe) and source.cut_short)


@contextmanager
def _collected_log() -> Iterator[Notes]:
    """Keep tpcli's log messages in a list, in place of showing them."""
    logger, notes = logging.getLogger("tpcli"), Notes()

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            notes.append((record.levelno, record.getMessage()))

    before = logger.handlers, logger.propagate, logger.level
    logger.handlers, logger.propagate = [Collector()], False
    logger.setLevel(logging.INFO)
    try:
        yield notes
    finally:
        logger.handlers, logger.propagate, level = before
        logger.setLevel(level)
