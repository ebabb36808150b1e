"""One video of a batch, from its file to its saved results. Every kind of worker runs this."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from tpcli.batch.done_marker import DoneMarker
from tpcli.batch.jobs import Job
from tpcli.batch.plan import Plan
from tpcli.clips.report import ClipReport
from tpcli.core.errors import ModelError, TpcliError
from tpcli.core.progress import Progress, silent
from tpcli.core.record import SUFFIX, Record
from tpcli.detection import segment
from tpcli.results.loading import select
from tpcli.results.record_file import RecordFile
from tpcli.results.saving import refuse_edited, write_formats
from tpcli.video.probe import probe

Notes = list[tuple[int, str]]
"""Log messages, each with its level."""


@dataclass(frozen=True)
class Finished:
    record: Record
    written: Sequence[Path] = ()
    clips: ClipReport = field(default_factory=dict)
    skipped: bool = False


@dataclass(frozen=True)
class Outcome:
    """What a worker sends back."""

    result: Finished | TpcliError
    notes: Notes = field(default_factory=list)


def process(job: Job, plan: Plan, progress: Progress = silent) -> Finished:
    video = Path(job.video)
    if plan.out is None:
        return Finished(_segment(video, plan, progress))
    if not video.is_file():
        probe(video)  # says what it is instead
    folder = plan.out / job.folder
    marker = DoneMarker(folder, job.stem, plan.key(video))
    if not plan.redo and (saved := marker.results()):
        return Finished(saved[0], clips=saved[1], skipped=True)
    if not plan.overwrite:
        refuse_edited(video, folder, job.stem, plan.levels, plan.formats)
    record = _segment(video, plan, progress)
    file = RecordFile(folder / (job.stem + SUFFIX), record, plan.overwrite)
    if file.carried:  # the controls shape the exports, and the record keeps the corrected levels whole
        record = select(file.record, threshold=plan.threshold, controls=plan.controls)
    marker.remove()
    paths, clips = write_formats(
        record, folder, plan.formats, job.stem, plan.clips, plan.controls, plan.overwrite, progress
    )
    paths.append(file.write())
    if record == file.record:  # a video that is skipped is listed from its record
        marker.write(paths, clips)
    return Finished(record, paths, clips)


def attempt(job: Job, plan: Plan) -> Outcome:
    """Process a video where no one is watching: errors and log messages are returned."""
    result: Finished | TpcliError
    with _collected_log() as notes:
        try:
            result = replace(process(job, plan), written=())
        except ModelError as error:
            result = error
        except Exception as error:  # whatever one file provokes must not end a night's work
            cause = str(error) if isinstance(error, TpcliError) else f"{type(error).__name__}: {error}"
            result = TpcliError(cause if cause.startswith(f"{job.video}: ") else f"{job.video}: {cause}")
    return Outcome(result, notes)


def _segment(video: Path, plan: Plan, progress: Progress) -> Record:
    # The decoder's thread needs the interpreter for a moment each frame, also while torch is being imported.
    sys.setswitchinterval(0.0002)
    return segment(
        video,
        plan.level,
        model=plan.model,
        threshold=plan.threshold,
        device=plan.device,
        encoder=plan.encoder,
        controls=plan.controls,
        crop=plan.crop,
        hwaccel=plan.hwaccel,
        audio_track=plan.audio_track,
        progress=progress,
    )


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
