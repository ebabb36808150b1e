"""Time the shot level on 300 clips of ten to thirty seconds, beside PySceneDetect in a pool of processes.

    python benchmarks/short_clips.py SOURCE [FILM [COUNT]]

The clips are copied out of one of speed.py's films, 360p unless FILM names another. Run nothing else meanwhile.
"""

import statistics
import subprocess
import sys
from pathlib import Path
from random import Random

from speed import BIN, FILMS, RUNS, make_film, measure

from tpcli.core import cores
from tpcli.video.probe import probe

ROUNDS = 3
POOL = """import multiprocessing, pathlib, sys
from scenedetect import AdaptiveDetector, detect
def cuts(path):
    return len(detect(str(path), AdaptiveDetector()))
with multiprocessing.get_context("fork").Pool(int(sys.argv[2])) as pool:
    pool.map(cuts, sorted(pathlib.Path(sys.argv[1]).iterdir()), 1)
"""


def make_clips(source: Path, name: str, count: int) -> Path:
    film, folder, random = make_film(source, name), RUNS / f"{source.stem}-{name}-{count}-clips", Random(0)
    if not folder.exists():
        (unfinished := folder.with_suffix(".part")).mkdir(exist_ok=True)
        for number in range(count):
            start, seconds = random.uniform(0, FILMS[name].seconds - 30), random.uniform(10, 30)
            # The clip starts at the keyframe before, so its length is given in frames.
            frames = round(seconds * probe(film).rate)
            part = ["-ss", str(start), "-i", film, "-frames:v", str(frames), "-c", "copy", "-shortest"]
            clip = ["-avoid_negative_ts", "make_zero", unfinished / f"{number:03}.mp4"]
            subprocess.run(["ffmpeg", "-v", "error", "-y", *part, *clip], check=True)
        unfinished.rename(folder)
    return folder


def time_both(clips: Path) -> tuple[float, float]:
    theirs, _ = measure([sys.executable, "-c", POOL, clips, str(cores.available())])
    ours, _ = measure([BIN / "tpcli", "segment", clips, "--device", "cpu", "--out", "results", "--quiet"])
    print(f"PySceneDetect {theirs:.1f} s, tpcli {ours:.1f} s", flush=True)
    return theirs, ours


def main(source: str, name: str = "360p", count: str = "300") -> None:
    clips = make_clips(Path(source), name, int(count))
    print(f"{count} clips of {name} on {cores.available()} cores")
    rounds = [time_both(clips) for _ in range(ROUNDS)]
    theirs, ours = map(statistics.median, zip(*rounds, strict=True))
    print(f"Medians: PySceneDetect {theirs:.1f} s, tpcli {ours:.1f} s: {ours / theirs:.2f} of its time")


if __name__ == "__main__":
    main(*sys.argv[1:])
