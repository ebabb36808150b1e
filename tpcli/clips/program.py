"""Finding and running the ffmpeg program."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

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


def run_ffmpeg(output: Any, own_clock: bool, source: Path) -> None:
    """`output` is ffmpeg-python's. With `own_clock`, the inputs keep their timestamps."""
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", *["-copyts"] * own_clock, *output.get_args()]
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode:
        lines = done.stderr.decode(errors="replace").strip().splitlines() or [f"status {done.returncode}"]
        raise OutputError(f"{source}: ffmpeg failed: {'; '.join(lines[:2] + lines[2:][-1:])}")
