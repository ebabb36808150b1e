"""Running one level's work beside the others'."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

MOST_WAITING = 4  # calls


@contextmanager
def in_background(work: Callable[[T], object]) -> Iterator[Callable[[T], None]]:
    """Yield a function that has `work` done in order in another thread. A later call, or the end, raises its errors."""
    waiting: deque[Future[object]] = deque()
    thread = ThreadPoolExecutor(1)

    def submit(argument: T) -> None:
        waiting.append(thread.submit(work, argument))
        if len(waiting) > MOST_WAITING:
            waiting.popleft().result()

    try:
        yield submit
        for call in waiting:
            call.result()
    finally:
        thread.shutdown(cancel_futures=True)
