"""Settings of the whole process that speed up segmenting. The commands make them; the Python API leaves them alone."""

import ctypes
import gc
import platform
import sys

TRIM_THRESHOLD, TOP_PAD, MMAP_THRESHOLD = -1, -2, -3  # from glibc's malloc.h
MEGABYTE = 2**20


def tune_process() -> None:
    # The decoder's thread needs the interpreter for a moment each frame, also while torch is being imported.
    sys.setswitchinterval(0.0002)
    gc.set_threshold(50_000)  # or torch's import is searched for garbage hundreds of times
    # glibc would hand each large tensor's memory back to the system, and fetch it again page by page.
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        for setting, size in ((MMAP_THRESHOLD, 32), (TRIM_THRESHOLD, 256), (TOP_PAD, 16)):
            ctypes.CDLL(None).mallopt(setting, size * MEGABYTE)
