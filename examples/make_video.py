"""Draw a 22-second film with sound: six shots, parted by three cuts, a dissolve and a fade. Needs ffmpeg.

python examples/make_video.py demo.mp4
"""

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

WIDTH, HEIGHT, RATE = 640, 360, 25
SKIES = [(120, 180, 240), (240, 150, 90), (30, 30, 80), (200, 220, 200), (170, 90, 160), (250, 220, 120)]


def landscape(index: int, frames: int) -> np.ndarray:
    """A pan across hills and houses, with a ball that bounces."""
    random = np.random.default_rng(index)
    world = np.full((HEIGHT, 2 * WIDTH, 3), SKIES[index], np.uint8)
    for depth in range(4):
        ridge = cv2.resize(random.normal(110 + 60 * depth, 35, (1, 9)), (2 * WIDTH, 1), interpolation=cv2.INTER_CUBIC)
        world[np.arange(HEIGHT)[:, None] > ridge] = random.integers(20, 220, 3)
    for x, y, size in random.integers((0, 120, 15), (2 * WIDTH, HEIGHT, 60), (30, 3)).tolist():
        cv2.rectangle(world, (x, y), (x + size, y + size), random.integers(0, 255, 3).tolist(), -1)
    shot = np.stack([world[:, 2 * frame : 2 * frame + WIDTH] for frame in range(frames)])
    for frame, picture in enumerate(shot):
        place = (80 * index + 3 * frame, 300 - int(120 * abs(np.sin(frame / 9))))
        cv2.circle(picture, place, 18, (255, 255, 255), -1, cv2.LINE_AA)
    return shot


def film():
    """Cuts at frames 75, 150 and 475; a dissolve over 225 to 245; a fade through black over 345 to 375."""
    yield from landscape(0, 75)
    yield from landscape(1, 75)
    old, new = landscape(2, 95), landscape(3, 135)
    yield from old[:75]
    for step in range(20):
        yield cv2.addWeighted(old[75 + step], 1 - (step + 1) / 21, new[step], (step + 1) / 21, 0)
    yield from new[20:120]
    yield from (picture * (1 - (step + 1) / 15) for step, picture in enumerate(new[120:]))
    yield from (picture * min(1, step / 15) for step, picture in enumerate(landscape(4, 115)))
    yield from landscape(5, 75)


def main(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{WIDTH}x{HEIGHT}", "-r", str(RATE), "-i", "-"]
    sound = ["-f", "lavfi", "-i", "sine=frequency=220:beep_factor=2:duration=22"]
    command = ["ffmpeg", "-v", "error", "-y", *picture, *sound, "-preset", "veryfast", "-pix_fmt", "yuv420p"]
    with subprocess.Popen([*command, f"file:{path}"], stdin=subprocess.PIPE) as ffmpeg:
        for frame in film():
            ffmpeg.stdin.write(frame.astype(np.uint8).tobytes())
    sys.exit(ffmpeg.returncode)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
