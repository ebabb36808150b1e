"""Finding and running the ffmpeg program."""

import errno
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any

from tpcli.core.errors import OutputError

OLDEST = "5.1"
OLDEST_LIBAVFORMAT = (59, 27)  # that of 5.1; a build from git states no release, but does state this
ADVICE = "apt install ffmpeg, brew install ffmpeg, conda install -c conda-forge ffmpeg"


def require_ffmpeg() -> None:
    program = shutil.which("ffmpeg")
    if program is None:
        raise OutputError(f"clips need ffmpeg, which is not on PATH; install it ({ADVICE})")
    try:
        banner = subprocess.run([program, "-version"], capture_output=True, text=True, errors="replace").stdout
    except OSError as error:
        raise OutputError(f"{program}: cannot run it ({error.strerror})") from error
    stated = re.search(r"version (\S+).*^libavformat +(\d+)\. *(\d+)", banner, re.DOTALL | re.MULTILINE)
    if stated is None:
        raise OutputError(f"{program}: it does not state its version; install ffmpeg again ({ADVICE})")
    if (int(stated[2]), int(stated[3])) < OLDEST_LIBAVFORMAT:
        advice = "conda-forge and ffmpeg.org have newer builds"
        raise OutputError(f"{program}: clips need ffmpeg {OLDEST} or newer, and this is {stated[1]}; {advice}")


def run_ffmpeg(
    output: Any, own_clock: bool, source: Path, more: Sequence[str] = (), feed: Callable[[IO[bytes]], int] | None = None
) -> int | None:
    """`output` is ffmpeg-python's, and `more` follows its options. With `own_clock`, inputs keep their timestamps.

    `feed` writes ffmpeg's standard input. Its result is returned, unless ffmpeg had all that it wanted before the end.
    """
    *options, result = output.get_args()
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", *["-copyts"] * own_clock, *options, *more, result]
    fed, stdin = None, subprocess.PIPE if feed else subprocess.DEVNULL
    with tempfile.TemporaryFile() as errors:  # a pipe that nobody reads would fill, and stop ffmpeg
        with subprocess.Popen(command, bufsize=0, stdin=stdin, stdout=subprocess.DEVNULL, stderr=errors) as process:
            try:
                if feed and process.stdin:
                    fed = _fed(feed, process.stdin)
                process.wait()
            except BaseException:
                process.kill()
                raise
        if process.returncode:
            errors.seek(0)
            lines = errors.read().decode(errors="replace").strip().splitlines() or [f"status {process.returncode}"]
            raise OutputError(f"{source}: ffmpeg failed: {'; '.join(lines[:2] + lines[2:][-1:])}")
    return fed


def _fed(feed: Callable[[IO[bytes]], int], pipe: IO[bytes]) -> int | None:
    try:
        with pipe:
            return feed(pipe)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is how Windows says that the reader has left
            raise
        return None
