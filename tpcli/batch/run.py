"""Running a batch, and keeping its totals."""

import logging
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from tpcli.batch.cluster import run_on_ray
from tpcli.batch.pool import run_here
from tpcli.core.errors import ModelError, TpcliError
from tpcli.results.processing import Plan
from tpcli.results.saving import Saved
from tpcli.video.inputs import Input

log = logging.getLogger(__name__)


def run_batch(
    inputs: Sequence[Input], plan: Plan, workers: int | None = None, ray: str | None = None
) -> Generator[tuple[int, Saved | TpcliError]]:
    """Yield each video's position with its results or its error, as they finish. Closing this stops the workers.

    Even a lone worker is another process, so that a file which crashes the decoder ends only that.
    """
    outcomes = run_here(inputs, plan, workers) if ray is None else run_on_ray(inputs, plan, ray, workers)
    with closing(outcomes):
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
