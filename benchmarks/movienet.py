"""Train the MovieNet preset, reduced, on a stand-in with MovieNet's real labels and layout, and score its test films.

    python benchmarks/movienet.py LABELS.tar.xz [OPTION...]

The keyframes are drawn, so this shows that the preset learns, and says nothing of its score on MovieNet. Each OPTION
goes to `tpcli train`.
"""

import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import cv2
import numpy as np
from speed import BIN

FILMS = {"train": 12, "val": 2, "test": 4}  # the shortest of each split
REDUCED = (
    *("picture_size=32", "backbone.width=64", "backbone_schedule.learning_rate=0.001", "backbone_schedule.batch=32"),
    *("perceiver.width=64", "perceiver.heads=4", "perceiver.encoder_layers=2", "perceiver.decoder_layers=2"),
    *("perceiver_schedule.epochs=8", "perceiver_schedule.batch=32", "perceiver_schedule.steps=250"),
    "perceiver_schedule.learning_rate=0.001",
)


def draw_keyframes(folder: Path, endings: np.ndarray, random: np.random.Generator) -> None:
    """Each scene gets its own blotches, each shot a variation on them, and each keyframe a smaller one."""
    folder.mkdir(parents=True)
    for number, starts in enumerate([True, *endings]):
        if starts:
            scene = random.uniform(40, 215, 3) + random.normal(0, 30, (4, 6, 3))
        shot = scene + random.normal(0, 10, scene.shape)
        for place in range(3):
            picture = cv2.resize(shot + random.normal(0, 4, shot.shape), (64, 36)).clip(0, 255)
            cv2.imwrite(folder / f"shot_{number:04}_img_{place}.jpg", picture.astype(np.uint8))


def lay_out(labels: Path, root: Path) -> float:
    """Returns the AP of chance: the share of the test films' shots that end a scene."""
    with tarfile.open(labels) as archive:
        archive.extractall(root, filter="data")
    random, endings = np.random.default_rng(0), {}
    splits, files = json.loads((root / "scene318/meta/split318.json").read_text()), root / "scene318/label318"
    for split, count in FILMS.items():
        films = sorted(splits[split], key=lambda film: (files / f"{film}.txt").stat().st_size)[:count]
        endings[split] = [np.loadtxt(files / f"{film}.txt", int)[:, 1] != 0 for film in films]
        for film, own in zip(films, endings[split], strict=True):
            draw_keyframes(root / "240P" / film, own, random)
    return np.concatenate(endings["test"]).mean()


def main(labels: str, *options: str) -> None:
    with tempfile.TemporaryDirectory() as root:
        chance = lay_out(Path(labels), Path(root))
        data, model = ["--dataset", "movienet", "--root", root, "--device", "cpu"], Path(root, "model")
        changes = [f"--set={change}" for change in REDUCED]
        subprocess.run([BIN / "tpcli", "train", *data, "--out", model, *changes, *options], check=True)
        subprocess.run([BIN / "tpcli", "eval", *data, "--model", model], check=True)
        print(f"The AP of chance is {100 * chance:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
