"""What `tpcli segment` shows: a bar and a table for one video, and one bar and a summary for a batch."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import click

from tpcli import batch
from tpcli.batch.destination import Destination
from tpcli.batch.jobs import Job
from tpcli.batch.manifest import Manifest
from tpcli.batch.plan import Plan
from tpcli.batch.reorder_buffer import ReorderBuffer
from tpcli.batch.summary import Summary
from tpcli.batch.work import Finished, process
from tpcli.cli.terminal import complain, counted, is_quiet, print_table, progress_bar, say, wrote
from tpcli.core.errors import TpcliError
from tpcli.core.output_folder import OutputFolder
from tpcli.core.record import Record
from tpcli.export.text import clock_time
from tpcli.results.saving import recipe_of

LOG_LINES = 20  # of progress off a terminal, in a batch of at least as many videos


@dataclass(frozen=True)
class Run:
    plan: Plan
    destination: Destination
    manifest: Manifest | None

    def single(self, job: Job) -> None:
        """A video that is named alone is segmented in this process, and never skipped."""
        file = self.destination.file
        if file:
            output = OutputFolder(file.parent, Path(job.video), self.plan.overwrite)
            output.check(file.name)
        with progress_bar() as progress:
            finished = process(job, replace(self.plan, redo=True), progress)
        written = []
        if file:
            recipe = min(recipe_of(finished.record, level) for level in finished.record.asked_levels)
            written.append(output.write(file.name, self._text(finished), recipe))
        self._list(0, job, finished)
        with self._closing([*written, *finished.written]):
            if self.plan.out is None:
                click.echo(self._text(finished), nl=False)
            elif not is_quiet():
                _print_tables(finished.record, job.stem if job.is_pipe else job.video)
        if finished.cut_short:
            sys.exit(1)

    def batch(self, jobs: Sequence[Job], workers: int | None, ray: str | None) -> None:
        summary = Summary()
        try:
            self._work_through(jobs, workers, ray, summary)
        except KeyboardInterrupt:
            if self.plan.out:
                say(f"Stopped with {summary.done + summary.skipped:,} of {len(jobs):,} finished; run again to go on")
            raise
        with self._closing([]):
            for line in () if is_quiet() else _closing_lines(summary):
                click.echo(line, err=self.plan.out is None)
            if summary.skipped:
                say("Skipped videos were finished before, with the same options; add --redo to do them again")
        if summary.failed:
            say(f"{summary.failed:,} of {counted(len(jobs), 'video')} failed")
            sys.exit(1)

    def _work_through(self, jobs: Sequence[Job], workers: int | None, ray: str | None, summary: Summary) -> None:
        task, printed = "Segmenting videos", False
        with (
            progress_bar(LOG_LINES if len(jobs) >= LOG_LINES else 0) as progress,
            closing(ReorderBuffer()) as texts,
            closing(batch.run(jobs, self.plan, workers, ray)) as results,
        ):
            progress(task, 0, len(jobs))
            for position, result in results:
                if isinstance(result, TpcliError):
                    complain(str(result))
                finished = result if isinstance(result, Finished) else None
                self._list(position, jobs[position], finished)
                if self.plan.out is None:
                    texts.put(position, self._text(finished) if finished else b"")
                    for text in filter(None, texts.take()):
                        click.echo(self.destination.continuation(text) if printed else text, nl=False)
                        printed = True
                summary.add(result)
                progress(task, summary.seen, len(jobs))

    def _text(self, finished: Finished) -> bytes:
        return self.destination.text(finished.record, self.plan.reel)

    def _list(self, position: int, job: Job, finished: Finished | None) -> None:
        if self.manifest:
            self.manifest.add(position, finished, (self.plan.out or Path()) / job.folder)

    @contextmanager
    def _closing(self, written: list[Path]) -> Iterator[None]:
        """Finish the files before the block prints, as standard output may fail, and name them after it."""
        if self.manifest:
            self.manifest.write()
            written.append(self.manifest.path)
        yield
        if written:
            say(wrote(written))


def _closing_lines(summary: Summary) -> list[str]:
    counts = f"{summary.done:,} done, {summary.skipped:,} skipped, {summary.failed:,} failed"
    lines = [f"{counted(summary.seen, 'video')}: {counts}"]
    if found := ", ".join(counted(count, level) for level, count in summary.segments.items()):
        lines.append(f"{found} in {clock_time(summary.seconds, 1)} of video")
    return lines


def _print_tables(record: Record, video: str) -> None:
    counter = record.video.counter
    for level in record.asked_levels:
        rows = [
            (
                number,
                counter.label(record.video.tick(part.start_frame, part.start)),
                part.start_frame,
                part.end_frame - part.start_frame,
                f"{part.end - part.start:.2f}",
                *((boundary.kind, f"{boundary.score:.2f}") if boundary else ("", "")),
            )
            for number, (part, boundary) in enumerate(record.openings(level), 1)
        ]
        length = f"{counted(record.video.frames, 'frame')} at {float(record.video.rate):.5g} fps"
        title = f"{video}: {counted(len(rows), level)} in {length}"
        print_table(title, [">#", "Start", ">First frame", ">Frames", ">Seconds", "Opens with", ">Score"], rows)
