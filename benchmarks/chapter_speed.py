"""Time the chapter level, whole process, with subtitles and with speech, and compare its memory at two lengths.

    python benchmarks/chapter_speed.py TALK SUBTITLES

TALK is a video of about ten minutes with speech, and SUBTITLES are its words. Both are looped to an hour and to three.
Run nothing else meanwhile.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pysubs2
from huggingface_hub.constants import HF_HOME
from speed import BIN, measure

from tpcli.video.file import VideoFile


def looped(talk: Path, subtitles: Path, path: Path, hours: int) -> Path:
    """A copy with its subtitles beside it. An .m4a has the sound alone."""
    copy = ["-t", str(3600 * hours), *["-vn"] * (path.suffix == ".m4a"), "-c", "copy"]
    subprocess.run(["ffmpeg", "-v", "error", "-stream_loop", "-1", "-i", talk, *copy, path], check=True)
    lines, seconds = pysubs2.SSAFile(), VideoFile(talk).ruler().video.duration
    for loop in range(int(3600 * hours / seconds) + 1):
        once = pysubs2.load(subtitles)
        once.shift(s=loop * seconds)
        lines += [line for line in once if line.end < 3_600_000 * hours]
    lines.save(path.with_suffix(".srt"))
    return path


def main(talk: Path, subtitles: Path, folder: Path) -> None:
    os.environ |= {"HF_HOME": HF_HOME, "XDG_CACHE_HOME": str(folder)}  # so that no kept transcript is found
    hour, segment = (
        looped(talk, subtitles, folder / "hour.mp4", 1),
        [BIN / "tpcli", "segment", "--device=cpu", "--out=-"],
    )
    chapters = [*segment, "--level=chapter"]
    jobs = {
        "An hour, ffmpeg -f null": ["ffmpeg", "-v", "error", "-i", hour, "-f", "null", "-"],
        "An hour, chapters from subtitles": [*chapters, hour],
        "An hour of audio": [*chapters, looped(talk, subtitles, folder / "one.m4a", 1)],
        "Three hours of audio": [*chapters, looped(talk, subtitles, folder / "three.m4a", 3)],
        "The talk, chapters from speech": [*chapters, "--subtitles=speech", talk],
    }
    for name, command in jobs.items():
        print("{}: {:.1f} s, {:.0f} MB".format(name, *measure(command)), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]), Path(temporary))
