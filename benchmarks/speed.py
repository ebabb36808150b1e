"""Time the shot level beside PySceneDetect and a bare decode, whole process, on ten minutes of 720p H.264.

    python benchmarks/speed.py SOURCE

SOURCE is looped and scaled into the test film, which is kept in runs/. Run nothing else meanwhile.
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROUNDS = 3
BIN = Path(sys.executable).parent


def make_film(source: Path) -> Path:
    film = Path("runs", f"{source.stem}-720p.mp4")
    if not film.exists():
        film.parent.mkdir(exist_ok=True)
        part = film.with_suffix(".part.mp4")
        picture = ["-t", "600", "-vf", "scale=1280:720", "-an", "-c:v", "libx264", "-preset", "veryfast", "-crf", "20"]
        subprocess.run(["ffmpeg", "-v", "error", "-y", "-stream_loop", "-1", "-i", source, *picture, part], check=True)
        part.rename(film)
    return film


def measure(command: list) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    began = time.perf_counter()
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - began, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main(source: Path) -> None:
    film = make_film(source)
    commands = {
        "ffmpeg -f null": ["ffmpeg", "-v", "error", "-i", film, "-f", "null", "-"],
        "PySceneDetect detect-adaptive": [BIN / "scenedetect", "-q", "-i", film, "detect-adaptive"],
        **{
            f"tpcli --level {level}": [
                BIN / "tpcli",
                "segment",
                film,
                "--level",
                level,
                "--device",
                "cpu",
                "--out",
                "-",
            ]
            for level in ("shot", "scene", "all")
        },
    }
    rounds = [{name: measure(command) for name, command in commands.items()} for _ in range(ROUNDS)]
    seconds = {name: statistics.median(results[name][0] for results in rounds) for name in commands}
    print(f"{film.name}, {film.stat().st_size / 1e6:.0f} MB; {os.cpu_count()} cores; median of {ROUNDS} rounds")
    print(f"{'':30} {'seconds':>8} {'of PySceneDetect':>17} {'peak MB':>8}")
    for name, taken in seconds.items():
        ratio, peak = taken / seconds["PySceneDetect detect-adaptive"], max(results[name][1] for results in rounds)
        print(f"{name:30} {taken:8.1f} {ratio:17.2f} {peak:8.0f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
