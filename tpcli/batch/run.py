"""Running a batch, and keeping its totals."""

import logging
import pickle
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial

from tpcli.batch.cluster import connected, run_on_ray
from tpcli.batch.pool import run_here
from tpcli.batch.reorder_buffer import ReorderBuffer
from tpcli.batch.worker import Outcome
from tpcli.core.errors import ModelError, TpcliError
from tpcli.core.progress import Progress, silent
from tpcli.editing.duplicates import DuplicateFinder, without_duplicates
from tpcli.results.processing import Plan
from tpcli.results.saving import Saved
from tpcli.video.inputs import Input

FIRST_PASS = "Looking for duplicates"

log = logging.getLogger(__name__)


Results = Generator[tuple[int, Saved | TpcliError]]
Workers = Callable[[Sequence[Input], Plan], Generator[tuple[int, Outcome]]]


def run_batch(
    inputs: Sequence[Input], plan: Plan, workers: int | None = None, ray: str | None = None, progress: Progress = silent
) -> Results:
    """Yield each video's position with its results or its error, as they finish. Closing this stops the workers.

    Even a lone worker is another process, so that a file which crashes the decoder ends only that.
    """
    with nullcontext() if ray is None else connected(ray, workers) as cluster:
        run = partial(run_here, count=workers) if ray is None else partial(run_on_ray, cluster, ray, count=workers)
        if "duplicate" in plan.settings.controls.drop:
            yield from _without_duplicates(inputs, plan, run, progress)
        else:
            yield from _results(inputs, plan, run)


def _without_duplicates(inputs: Sequence[Input], plan: Plan, run: Workers, progress: Progress) -> Results:
    """One pass finds the segments of every video, and a second writes their files."""
    second_pass: dict[int, Input] = {}
    with (
        closing(DuplicateFinder(plan.destination.folder)) as finder,
        closing(ReorderBuffer(plan.destination.folder)) as waiting,
        closing(_results(inputs, replace(plan, save=False), run)) as results,
    ):
        progress(FIRST_PASS, 0, len(inputs))
        for done, finished in enumerate(results, 1):
            waiting.put(finished[0], pickle.dumps(finished))
            for position, result in map(pickle.loads, waiting.take()):
                if isinstance(result, TpcliError):
                    yield position, result
                    continue
                duplicates = {level: list(frames) for level, frames in finder.add(result.record).items()}
                if plan.destination.folder is None:
                    yield position, Saved(without_duplicates(result.record, duplicates))
                else:
                    second_pass[position] = inputs[position]._replace(duplicates=duplicates)
            progress(FIRST_PASS, done, len(inputs))
    if positions := list(second_pass):
        with closing(_results(list(second_pass.values()), plan, run)) as results:
            yield from ((positions[place], result) for place, result in results)


def _results(inputs: Sequence[Input], plan: Plan, run: Workers) -> Results:
    with closing(run(inputs, plan)) as outcomes:
        for position, outcome in outcomes:
            for level, message in outcome.notes:
                log.log(level, "%s", message)
            if isinstance(outcome.result, ModelError):  # it would be the same for every video
                raise outcome.result
            yield position, outcome.result


@dataclass
class Summary:
    done: int = 0
    skipped: int = 0
    failed: int = 0
    seconds: float = 0.0  # of video; like `segments`, it counts the skipped too
    segments: Counter[str] = field(default_factory=Counter)

    @property
    def seen(self) -> int:
        return self.done + self.skipped + self.failed

    def add(self, result: Saved | TpcliError) -> None:
        if isinstance(result, TpcliError) or result.record.video.cut_short:
            self.failed += 1
            return
        self.done += not result.skipped
        self.skipped += result.skipped
        self.seconds += result.record.video.duration
        self.segments.update({level: len(result.record.openings(level)) for level in result.record.asked_levels})
