"""Working through many videos, in worker processes on this machine or on a Ray cluster."""

import logging
from collections.abc import Generator, Sequence
from contextlib import closing

from tpcli.batch.jobs import Job
from tpcli.batch.plan import Plan
from tpcli.batch.work import Finished
from tpcli.core.errors import ModelError, TpcliError

log = logging.getLogger(__name__)


def run(
    jobs: Sequence[Job], plan: Plan, workers: int | None = None, ray: str | None = None
) -> Generator[tuple[int, Finished | TpcliError]]:
    """Yield each job's position with its results or its error, as they finish. Closing this stops the workers.

    Even a lone worker is another process, so that a file which crashes the decoder ends only that.
    """
    from tpcli.batch.cluster import run_on_ray  # late, so that a single video's decoding does not wait for them
    from tpcli.batch.pool import run_here

    outcomes = run_here(jobs, plan, workers) if ray is None else run_on_ray(jobs, plan, ray, workers)
    with closing(outcomes):
        for position, outcome in outcomes:
            for level, message in outcome.notes:
                log.log(level, "%s", message)
            if isinstance(outcome.result, ModelError):  # it would be the same for every video
                raise outcome.result
            yield position, outcome.result
