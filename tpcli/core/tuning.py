"""Settings of the whole process that speed up segmenting. The commands make them; the Python API leaves them alone."""

import ctypes
import gc
import os
import platform
import sys
from contextlib import suppress
from functools import cache

import numpy as np

TRIM_THRESHOLD, TOP_PAD, MMAP_THRESHOLD, ARENA_MAX = -1, -2, -3, -8  # from glibc's malloc.h
MEGABYTE = 2**20
# The models have one thread, which must not fall behind, or it ends the film alone. Much more would let other programs
# starve the decoders.
DECODER_NICENESS = 4


@cache
def tune_process() -> None:
    # The decoder's thread needs the interpreter for a moment each frame, also while torch is being imported.
    sys.setswitchinterval(0.0002)
    gc.set_threshold(50_000)  # or torch's import is searched for garbage hundreds of times
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        _tune_heap()


def tune_decoder_process() -> None:
    """For a process that writes frames to its standard output, a pipe."""
    tune_process()
    if sys.platform == "linux":
        import fcntl

        os.nice(DECODER_NICENESS)
        with suppress(PermissionError):  # a user may have only so many large pipes
            fcntl.fcntl(sys.stdout, fcntl.F_SETPIPE_SZ, MEGABYTE)


def _tune_heap() -> None:
    libc = ctypes.CDLL(None)
    # glibc would hand each large tensor's memory back to the system, and fetch it again page by page.
    for setting, size in ((MMAP_THRESHOLD, 32), (TRIM_THRESHOLD, 256), (TOP_PAD, 16)):
        libc.mallopt(setting, size * MEGABYTE)
    # Frames decode faster in huge pages. NumPy asks for those under a large array, and the heap keeps them when the
    # array is freed. With one arena, the decoders' threads use that heap too.
    libc.mallopt(ARENA_MAX, 1)
    arrays = [np.empty(30 * MEGABYTE, np.uint8) for _ in range(7)]
    arrays.clear()
