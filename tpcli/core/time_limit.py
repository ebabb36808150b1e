"""`--timeout`: giving up on a video that takes too long, in the process that works on it."""

import _thread
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tpcli.core.errors import SettingError, VideoError
from tpcli.core.times import parse_time

STUCK = 5  # seconds more, after which the work is taken to be stuck where it cannot be interrupted
STUCK_STATUS = 124  # as that of the `timeout` program
LONGEST = 4 * 10**6  # seconds that every system's timer can count


class _Overdue(BaseException):
    """Like Ctrl-C, it passes every `except Exception` on its way through the blocks that remove unfinished files."""


def parse_timeout(text: str) -> float:
    """Seconds. No video is at hand, so a bare number is not frames."""
    amount = parse_time(text)
    if amount.unit == "timecode" or text.strip().lower().endswith("f") or amount.value <= 0:
        raise SettingError(f"--timeout {text}: give a length of time above zero, such as 90s or 10m")
    return min(amount.value, LONGEST)


def overdue(video: str, seconds: float) -> VideoError:
    return VideoError(f"{video}: not finished within the --timeout of {seconds:g} s")


@contextmanager
def time_limit(video: str, seconds: float, last_words: bool) -> Iterator[None]:
    """A stuck process ends itself. It says why if no other is there to do so."""

    def interrupt(*_: object) -> None:
        raise _Overdue

    def end() -> None:
        if last_words:
            print(f"Error: {overdue(video, seconds)}", file=sys.stderr, flush=True)
        os._exit(STUCK_STATUS)

    watchdog = threading.Timer(seconds + STUCK, end)
    try:
        watchdog.start()
        with _alarm(seconds, interrupt):
            yield
    except _Overdue:
        raise overdue(video, seconds) from None
    finally:
        watchdog.cancel()


@contextmanager
def _alarm(seconds: float, handler: Callable[..., None]) -> Iterator[None]:
    """Windows has no alarm signal, so a thread has Python act as if another had come. That cuts no wait short."""
    has_signal = hasattr(signal, "setitimer")
    number = signal.SIGALRM if has_signal else signal.SIGABRT
    before, timer = signal.signal(number, handler), threading.Timer(seconds, _thread.interrupt_main, [number])
    try:
        try:
            if has_signal:
                signal.setitimer(signal.ITIMER_REAL, seconds)
            else:
                timer.start()
            yield
        finally:
            timer.cancel()
            if has_signal:
                signal.setitimer(signal.ITIMER_REAL, 0)
    finally:
        signal.signal(number, before)
