"""Teach the bundled shot model a transition that it passes over: the whip pan from one set-up to the next.

python examples/fine_tune.py FOLDER

It draws twelve videos into FOLDER, each with a CSV of its shots, learns from eight, and scores the other four.
"""

import json
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

WIDTH, HEIGHT, SHOTS, WHIP = 160, 90, 9, 8


def draw(seed: int, video: Path) -> None:
    """A camera drifts along a wall of blotches and boxes, and between shots whips to another part of it."""
    random = np.random.default_rng(seed)
    lengths = random.integers(30, 60, SHOTS)
    whip = 45 * np.sin(np.pi * (np.arange(WHIP) + 0.5) / WHIP)
    speeds = np.concatenate([[*whip, *[random.uniform(0, 1)] * (length - WHIP)] for length in lengths])[WHIP:]
    wide = int(speeds.sum()) + 2 * WIDTH
    wall = cv2.resize(random.integers(30, 226, (4, wide // 40, 3), np.uint8), (wide, HEIGHT))
    for x, y, size in random.integers((0, 0, 6), (wide, HEIGHT, 30), (wide // 8, 3)).tolist():
        cv2.rectangle(wall, (x, y), (x + size, y + size), random.integers(0, 255, 3).tolist(), -1)
    views = zip(speeds.cumsum().astype(int), speeds.astype(int), strict=True)
    frames = np.stack([cv2.blur(wall[:, left : left + WIDTH], (1 + speed // 2, 1)) for left, speed in views])

    video.parent.mkdir(parents=True, exist_ok=True)
    picture = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{WIDTH}x{HEIGHT}", "-i", "-", "-pix_fmt", "yuv420p"]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *picture, f"file:{video}"], input=frames.tobytes(), check=True)
    edges = [0, *(lengths.cumsum()[:-1] - WHIP // 2), len(frames)]  # the middle of each whip
    video.with_suffix(".csv").write_text("start_frame,end_frame\n" + "".join(f"{a},{b}\n" for a, b in pairwise(edges)))


def tpcli(*arguments: object) -> str:
    return subprocess.check_output([sys.executable, "-m", "tpcli", *map(str, arguments)], text=True)


def main(folder: Path) -> None:
    for seed in range(12):
        draw(seed, folder / ("corrected" if seed < 8 else "others") / f"{seed}.mp4")
    data = ["--dataset", "folder", "--level", "shot", "--root"]
    print(tpcli("train", *data, folder / "corrected", "--model", "shot-v3", "--out", folder / "whips"), end="")
    for name, model in (("before", "shot-v3"), ("after", folder / "whips")):
        score = json.loads(tpcli("eval", *data, folder / "others", "--model", model, "--json"))["f1"]
        print(f"F1 on the other videos, {name}: {score:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
