"""Settings of the whole process that speed up segmenting. The commands make them; the Python API leaves them alone."""

import ctypes
import gc
import platform
import sys
from functools import cache

import numpy as np

TRIM_THRESHOLD, TOP_PAD, MMAP_THRESHOLD, ARENA_MAX = -1, -2, -3, -8  # from glibc's malloc.h
MEGABYTE = 2**20


@cache
def tune_process() -> None:
    # The decoder's thread needs the interpreter for a moment each frame, also while torch is being imported.
    sys.setswitchinterval(0.0002)
    gc.set_threshold(50_000)  # or torch's import is searched for garbage hundreds of times
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        _tune_heap()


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
