"""Compare the peak memory of `--level all` on two minutes and on twenty, of 720p H.264.

python benchmarks/memory.py SOURCE
"""

import subprocess
import sys
from pathlib import Path

from speed import BIN, RUNS, make_film, measure

if __name__ == "__main__":
    film, peaks = make_film(Path(sys.argv[1]), "720p"), []
    for minutes in (2, 20):
        looped = ["-stream_loop", "-1", "-i", film, "-t", str(60 * minutes), "-c", "copy"]
        subprocess.run(["ffmpeg", "-v", "error", "-y", *looped, RUNS / "looped.mp4"], check=True)
        peaks.append(measure([BIN / "tpcli", "segment", RUNS / "looped.mp4", "--level", "all", "--device", "cpu"])[1])
        print(f"{minutes} minutes: {peaks[-1]:.0f} MB, {peaks[-1] / peaks[0]:.3f} of the first")
