"""Time one epoch of the MovieNet preset, at full size, on three films' real labels with stand-in keyframes.

python benchmarks/movienet.py SCENE318
"""

import shutil
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from speed import BIN, measure

FILMS = ("tt1723811", "tt1454468", "tt0061722")


def lay_out(labels: Path, root: Path) -> None:
    """Each scene gets its own blotches, and each keyframe a variation on them."""
    random = np.random.default_rng(0)
    shutil.copytree(labels / "meta", root / "meta", copy_function=shutil.copyfile)
    for folder in ("label318", "shot_movie318"):
        (root / folder).mkdir()
        for film in FILMS:
            shutil.copyfile(labels / folder / f"{film}.txt", root / folder / f"{film}.txt")
    for film in FILMS:
        (keyframes := root / "240P" / film).mkdir(parents=True)
        endings = np.loadtxt(labels / "label318" / f"{film}.txt", int)[:, 1] != 0
        for shot, starts in enumerate([True, *endings]):
            if starts:
                scene = random.uniform(40, 215, (4, 6, 3))
            for place in range(3):
                picture = cv2.resize(scene + random.normal(0, 15, scene.shape), (426, 240)).clip(0, 255)
                cv2.imwrite(keyframes / f"shot_{shot:04}_img_{place}.jpg", picture.astype(np.uint8))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        lay_out(Path(sys.argv[1]), Path(root))
        command = [BIN / "tpcli", "train", "--dataset", "movienet", "--root", root, "--epochs", "1", "--device", "cpu"]
        seconds, peak = measure(command)
        print(f"{len(list(Path(root).rglob('*.jpg'))):,} keyframes: {seconds / 60:.1f} minutes, {peak:.0f} MB")
