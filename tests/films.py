"""Small films with known cuts. Every frame carries its own number, so a clip can be checked frame for frame."""

import json
import subprocess
from pathlib import Path

import av
import cv2
import numpy as np

from tpcli.core.record import Boundary, Level, Record
from tpcli.video.file import VideoFile

WIDTH, HEIGHT = 192, 108
BITS = 12
# 25 a second, then a third of that
VARIABLE = ("-vf", "setpts='round((N+2*max(0,N-50))/25/TB)'", "-fps_mode", "vfr")


def shot(seed, frames, speed=1.0):
    """A pan across blotches and boxes."""
    random = np.random.default_rng(seed)
    wide = WIDTH + int(frames * speed) + 1
    world = cv2.resize(
        random.integers(30, 226, (4, 2 + wide // 40, 3), np.uint8), (wide, HEIGHT), interpolation=cv2.INTER_CUBIC
    )
    for x, y, size in random.integers((0, 0, 6), (wide, HEIGHT, 30), (wide // 8, 3)).tolist():
        cv2.rectangle(world, (x, y), (x + size, y + size), random.integers(0, 255, 3).tolist(), -1)
    shifts = [np.float32([[1, 0, -frame * speed], [0, 1, 0]]) for frame in range(frames)]
    return np.stack([cv2.warpAffine(world, shift, (WIDTH, HEIGHT)) for shift in shifts])


def cut_together(*lengths):
    return np.concatenate([shot(seed, length) for seed, length in enumerate(lengths)])


def numbered(frames):
    frames = frames.copy()
    for number, frame in enumerate(frames):
        for bit in range(BITS):
            frame[:4, 4 * bit : 4 * bit + 4] = 255 * (number >> bit & 1)
    return frames


def frame_numbers(path):
    with av.open(f"file:{path}") as container:
        greys = (frame.to_ndarray(width=WIDTH, height=HEIGHT, format="gray") for frame in container.decode(video=0))
        return [
            sum(int(grey[1:3, 4 * bit + 1 : 4 * bit + 3].mean() > 128) << bit for bit in range(BITS)) for grey in greys
        ]


def ffmpeg(*arguments, data=None):
    return subprocess.run(
        ["ffmpeg", "-v", "error", "-y", *map(str, arguments)], input=data, check=True, stdout=subprocess.PIPE
    ).stdout


def rotated(source, name, degrees, *options):
    """A copy with a display matrix. ffmpeg 6 changed how to ask for one, and later ones ignore the old way."""
    if b"-display_rotation" in ffmpeg("-h", "full"):
        ffmpeg("-display_rotation", degrees, "-i", source, "-c", "copy", *options, name)
    else:
        ffmpeg("-i", source, "-c", "copy", "-metadata:s:v", f"rotate={degrees}", *options, name)
    return Path(name)


def ffprobe(path, *options):
    command = ["ffprobe", "-v", "error", "-of", "json", *options, f"file:{path}"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def record_of(path, cuts=(37, 90)):
    """A record with these cuts, made with no model."""
    file = VideoFile(path)
    timeline = file.decoded_timeline()
    boundaries = tuple(Boundary(cut, timeline.time(cut), 0.9, "cut", (cut, cut)) for cut in cuts)
    return Record(file.describe(timeline), {"shot": Level("shot-v1", 0.5, boundaries)}, "shot")


def kept(record, level=None):
    return [(segment.start_frame, segment.end_frame) for segment, _ in record.openings(level or record.asked)]


def encode(path, frames, *options, rate="25", sound=None):
    """`sound` is a lavfi source; `options` are ffmpeg's, for the output."""
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{WIDTH}x{HEIGHT}", "-r", rate, "-i", "-"]
    audio = ["-f", "lavfi", "-i", sound] if sound else []
    quality = ["-pix_fmt", "yuv420p", "-g", "40", "-crf", "16", "-qmax", "18", "-b:v", "3M"]
    ffmpeg(*picture, *audio, *quality, *options, f"file:{path}", data=frames.astype(np.uint8).tobytes())
    return path
