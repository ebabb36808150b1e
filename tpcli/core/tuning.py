"""Settings of the whole process that speed up segmenting. The commands make them; the Python API leaves them alone."""

import gc
import os
import sys
from contextlib import suppress
from functools import cache

MEGABYTE = 2**20
# The models have one thread, which must not fall behind, or it ends the film alone. Much more would let other programs
# starve the decoders.
DECODER_NICENESS = 4


@cache
def tune_process() -> None:
    # The decoder's thread needs the interpreter for a moment each frame, also while torch is being imported.
    sys.setswitchinterval(0.0002)
    gc.set_threshold(50_000)  # or torch's import is searched for garbage hundreds of times


def tune_decoder_process() -> None:
    """For a process that writes frames to its standard output, a pipe."""
    tune_process()
    if sys.platform == "linux":
        import fcntl

        os.nice(DECODER_NICENESS)
        with suppress(PermissionError):  # a user may have only so many large pipes
            fcntl.fcntl(sys.stdout, fcntl.F_SETPIPE_SZ, MEGABYTE)
