"""What `tpcli segment` shows: a bar and a table for one video, and one bar and a summary for a batch."""

import pickle
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import click

from tpcli.batch.reorder_buffer import ReorderBuffer
from tpcli.batch.run import Summary, run_batch
from tpcli.cli.terminal import complain, counted, is_quiet, plain, print_table, progress_bar, say, wrote
from tpcli.core.errors import TpcliError
from tpcli.core.record import Record
from tpcli.export.text import clock_time, one_line
from tpcli.results.manifest import Manifest
from tpcli.results.processing import Plan, process
from tpcli.results.saving import Saved
from tpcli.video.inputs import Input

MOST_ROWS, FIRST_ROWS = 30, 10  # of a table that is shown whole, and that are shown of a longer one
LOG_LINES = 20  # of progress off a terminal, in a batch of at least as many videos


def segment_one(given: Input, plan: Plan, manifest: Manifest | None) -> None:
    """A video that is named alone is segmented in this process, and never skipped."""
    with progress_bar() as progress:
        saved = process(given, replace(plan, redo=True), progress)
    if manifest:
        manifest.add(saved, (plan.destination.folder or Path()) / given.folder)
    with _finishing(manifest, list(saved.paths), saved.kept):
        if plan.destination.folder is None:
            click.echo(plan.destination.text(saved.record), nl=False)
        elif not is_quiet():
            _print_tables(saved.record, given.name, saved.paths)
    if saved.record.video.cut_short:  # which a warning has told
        sys.exit(1)


def segment_many(
    inputs: Sequence[Input], plan: Plan, manifest: Manifest | None, workers: int | None, ray: str | None
) -> None:
    destination, summary, task, printed = plan.destination, Summary(), "Segmenting videos", False
    stdout = sys.stdout  # while a cluster is joined, Ray's notices take its place
    try:
        with (
            progress_bar(LOG_LINES if len(inputs) >= LOG_LINES else 0) as progress,
            closing(ReorderBuffer()) as texts,
            _listing(manifest, plan, inputs) as add_to_manifest,
            closing(run_batch(inputs, plan, workers, ray, progress)) as results,
        ):
            if "duplicate" not in plan.settings.controls.drop:  # which has a pass before this one
                progress(task, 0, len(inputs))
            for position, result in results:
                if isinstance(result, TpcliError):
                    complain(str(result))
                saved = result if isinstance(result, Saved) else None
                add_to_manifest(position, saved)
                if destination.folder is None:
                    texts.put(position, destination.text(saved.record) if saved else b"")
                    for text in filter(None, texts.take()):
                        click.echo(destination.continuation(text) if printed else text, stdout, nl=False)
                        printed = True
                summary.add(result)
                progress(task, summary.seen, len(inputs))
    except KeyboardInterrupt:
        if destination.folder:
            say(f"Stopped with {summary.done + summary.skipped:,} of {len(inputs):,} finished; run again to go on")
        raise
    with _finishing(manifest, []):
        for line in () if is_quiet() else _closing_lines(summary):
            click.echo(line, err=destination.folder is None)
        if summary.skipped:
            say("Skipped videos were finished before, with the same options; add --redo to do them again")
    if summary.failed:
        say(f"{summary.failed:,} of {counted(len(inputs), 'video')} failed")
        sys.exit(1)


@contextmanager
def _listing(
    manifest: Manifest | None, plan: Plan, inputs: Sequence[Input]
) -> Iterator[Callable[[int, Saved | None], None]]:
    """Yield a function that takes the videos as they finish. If the batch is stopped, the manifest lists those."""
    if manifest is None:
        yield lambda position, saved: None
        return

    def add_all(results: Iterator[bytes]) -> None:
        for position, saved in map(pickle.loads, results):
            if saved:
                manifest.add(saved, (plan.destination.folder or Path()) / inputs[position].folder)

    def add(position: int, saved: Saved | None) -> None:
        waiting.put(position, pickle.dumps((position, saved)))
        add_all(waiting.take())
        manifest.checkpoint()

    with closing(ReorderBuffer(manifest.folder)) as waiting:
        try:
            yield add
        except KeyboardInterrupt:  # which SIGTERM raises too
            add_all(waiting.take_rest())
            manifest.checkpoint(now=True)
            raise


@contextmanager
def _finishing(manifest: Manifest | None, written: list[Path], kept: Collection[Path] = ()) -> Iterator[None]:
    """Finish the files before the block prints, as standard output may fail, and name them after it."""
    if manifest:
        written += manifest.write()
    yield
    if written:
        say(wrote(written, kept))


def _closing_lines(summary: Summary) -> list[str]:
    counts = f"{summary.done:,} done, {summary.skipped:,} skipped, {summary.failed:,} failed"
    lines = [f"{counted(summary.seen, 'video')}: {counts}"]
    if found := ", ".join(counted(count, level) for level, count in summary.segments.items()):
        lines.append(f"{found} in {clock_time(summary.seconds, 1)} of video")
    return lines


def _print_tables(record: Record, video: str, paths: Sequence[Path]) -> None:
    """Of a long result, the first rows and the file that has the rest. The last of the paths is the record's."""
    counter = record.video.counter
    for level in record.asked_levels:
        rows: list[tuple[object, ...]] = [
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
        length = clock_time(record.video.duration, 1) + " of audio" if record.video.audio_only else length
        title = f"{video}: {counted(len(rows), level)} in {length}"
        columns = [">#", "Start", ">First frame", ">Frames", ">Seconds", "Opens with", ">Score"]
        if record.levels[level].titles:  # which take the place of the frames and the kind
            titled = zip(rows, record.openings(level), strict=True)
            rows = [(*row[:2], row[4], row[6], one_line(part.title or "")) for row, (part, _) in titled]
            columns = [">#", "Start", ">Seconds", ">Score", "Title"]
        shown = rows if len(rows) <= MOST_ROWS else rows[:FIRST_ROWS]
        print_table(title, columns, shown)
        if len(shown) < len(rows):
            table = next((path for path in paths if path.name.endswith(f".{level}.csv")), paths[-1])
            click.echo(plain(f"... and {len(rows) - len(shown):,} more, which are in {table}"))
