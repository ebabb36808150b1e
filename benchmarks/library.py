"""Check that a killed batch, run again, ends as a clean one does, and measure how a batch scales with its files.

    python benchmarks/library.py [FOLDER]

FOLDER, runs/library by default, gets 200 short videos with bad files among them, and the results. It needs the dev
extra. The exit status is 1 if any results differ.
"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

FILES = 200
FEW, MANY = 100, 10_000
SOURCES = ("testsrc2", "mandelbrot", "smptebars", "rgbtestsrc", "yuvtestsrc")
SUFFIXES = (".mp4", ".mkv", ".mov")


def make_library(folder: Path) -> int:
    """Every video is two shots, of lengths of its own. Returns how many of the files are bad."""
    bad = range(7, FILES, 20)
    for number in range(FILES):
        path = folder / f"shelf-{number // 50}" / f"{number:03}{SUFFIXES[number % 3]}"
        path.parent.mkdir(parents=True, exist_ok=True)
        if number in bad:
            path.write_bytes(b"not a video" * (number // 20))  # the first is empty
        elif not path.exists():
            first, second = (f"{SOURCES[(number + step) % len(SOURCES)]}=s=320x180:r=25" for step in (0, 1))
            graph = f"{first},trim=end_frame={20 + number % 23}[a];{second},trim=end_frame={20 + number % 29}[b]"
            part = path.with_name(f".{path.name}")
            command = ["ffmpeg", "-v", "error", "-y", "-filter_complex", f"{graph};[a][b]concat,format=yuv420p"]
            subprocess.run([*command, "-preset", "ultrafast", part], check=True)
            part.rename(path)
    return len(bad)


def start(videos: Path, out: Path, *options: str) -> psutil.Popen:
    command = [sys.executable, "-m", "tpcli", "segment", videos, "--out", out, "--manifest", out / "all.csv", *options]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)


def summary(batch: psutil.Popen) -> str:
    return batch.communicate()[0].partition("\n")[0]


def results(out: Path) -> dict[Path, bytes]:
    """Records, tables and the manifest."""
    return {path.relative_to(out): path.read_bytes() for path in out.rglob("[!.]*") if path.is_file()}


def wait_until(condition: Callable[[], bool], batch: psutil.Popen) -> None:
    while not condition():
        if batch.poll() is not None:
            sys.exit("the batch ended before it could be killed")
        time.sleep(0.02)


def size(process: psutil.Process) -> int:
    with suppress(psutil.NoSuchProcess):
        return process.memory_info().rss
    return 0


def interrupt(videos: Path, out: Path, options: list[str]) -> str:
    """Kill a worker a quarter of the way through, and the command itself half way. Then run it again."""

    def finished() -> int:
        return len(list(out.glob("*/*.tpcli.json")))

    batch = start(videos, out, *options)
    wait_until(lambda: finished() >= FILES // 4, batch)
    max(batch.children(recursive=True), key=size).kill()
    wait_until(lambda: finished() >= FILES // 2, batch)
    family = batch.children(recursive=True)
    batch.kill()
    batch.communicate()
    orphans = [process for process in psutil.wait_procs(family, timeout=30)[1] if size(process)]
    return f"killed with {finished()} finished, {len(orphans)} orphans; then {summary(start(videos, out, *options))}"


def scaling(video: Path, count: int, folder: Path) -> str:
    """The time for each file and the peak memory, for so many copies of a video in one folder."""
    (folder / "videos").mkdir(parents=True)
    for number in range(count):
        os.link(video, folder / "videos" / f"{number}{video.suffix}")
    batch, command, worker = start(folder / "videos", folder / "out", "--jobs", "2"), 0, 0
    while batch.poll() is None:
        with suppress(psutil.NoSuchProcess):
            command, worker = max(command, size(batch)), max([worker, *map(size, batch.children())])
        time.sleep(0.5)
    if batch.returncode:
        sys.exit(f"the batch of {count} failed")
    ends = sorted(path.stat().st_mtime for path in (folder / "out").glob("*.tpcli.json"))
    whole, last = (1000 * (part[-1] - part[0]) / (len(part) - 1) for part in (ends, ends[-FEW:]))
    memory = f"command {command / 1e6:.0f} MB, worker {worker / 1e6:.0f} MB"
    return f"{whole:.1f} ms a file, {last:.1f} for the last {FEW}; peak memory: {memory}"


def main(folder: Path) -> None:
    videos, runs = folder / "videos", folder / "results"
    bad = make_library(videos)
    shutil.rmtree(runs, ignore_errors=True)
    print(f"{'clean':12} {summary(start(videos, runs / 'clean', '--jobs', '2'))}", flush=True)
    clean = results(runs / "clean")
    agreed = sum(path.name.endswith(".tpcli.json") for path in clean) == FILES - bad
    for name, options in {"local": ["--jobs", "2"], "ray": ["--jobs", "2", "--ray", "local"]}.items():
        story = interrupt(videos, runs / name, options)
        agreed &= (same := results(runs / name) == clean)
        print(f"{name:12} {story}; {len(clean)} files {'the same' if same else 'DIFFERENT'}", flush=True)
    for count in (FEW, MANY):
        print(f"{f'{count} files':12}", scaling(videos / "shelf-0" / "000.mp4", count, runs / str(count)), flush=True)
    sys.exit(not agreed)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "runs/library"))
