"""What a worker does with one video of a batch, on this machine or on a cluster."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from tpcli.core.errors import DeviceError, ModelError, TpcliError
from tpcli.results.processing import Plan, process
from tpcli.results.saving import Saved
from tpcli.video.inputs import Input

Notes = list[tuple[int, str]]
"""Log messages, each with its level."""


@dataclass(frozen=True)
class Outcome:
    """What a worker sends back."""

    result: Saved | TpcliError
    notes: Notes = field(default_factory=list)
    gpu_failed: bool = False


def attempt(given: Input, plan: Plan) -> Outcome:
    """Process a video where no one is watching: errors and log messages are returned."""
    result: Saved | TpcliError
    with _collected_log() as notes:
        try:
            result = replace(process(given, plan, alone=False), paths=(), kept=())
        except DeviceError as error:  # a new error, as this one's traceback holds tensors
            return Outcome(TpcliError(f"{given.name}: {error}"), notes, gpu_failed=True)
        except ModelError as error:
            result = error
        except Exception as error:  # whatever one file provokes must not end a night's work
            cause = str(error) if isinstance(error, TpcliError) else f"{type(error).__name__}: {error}"
            result = TpcliError(cause if cause.startswith(f"{given.name}: ") else f"{given.name}: {cause}")
    return Outcome(result, notes)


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
