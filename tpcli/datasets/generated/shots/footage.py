"""Raw footage as takes: runs of frames with no edit in them."""

from io import BytesIO
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from tpcli.datasets.generated.chance import Dice
from tpcli.datasets.programme_labels import Span
from tpcli.video.file import VideoFile
from tpcli.video.frames import Needs

TAKE_SIZE = (128, 72)  # twice the thumbnail, to leave room for crops
SHORTEST_TAKE = 16
MOST_FRAMES_PER_CLIP = 1_800
MOST_FRAMES = 200_000  # 5.5 GB


def read_small(path: Path, most: int) -> np.ndarray:
    rough = Needs(TAKE_SIZE, deblock_below=0)  # the worst that the decoder's shortcut can do is learned as no edit
    return np.stack([frame.thumbnail for frame in islice(VideoFile(path).frames(rough), most)])


def read_takes(path: Path, breaks: list[Span] | None) -> list[np.ndarray]:
    """Split a clip at its known edits or, if none are given, wherever one is suspected."""
    frames = read_small(path, MOST_FRAMES_PER_CLIP)
    breaks = suspected_cuts(frames) if breaks is None else breaks
    starts, ends = [0, *(end for _, end in breaks)], [*(start for start, _ in breaks), len(frames)]
    takes = [frames[start:end] for start, end in zip(starts, ends, strict=True)]
    return [take for take in takes if len(take) >= SHORTEST_TAKE]


def recoded(take: np.ndarray, seed: int) -> np.ndarray:
    """The take as a starved codec stores it, decoded without deblocking: it drifts, and jumps back at each keyframe."""
    dice, stored, (width, height) = Dice(seed), BytesIO(), TAKE_SIZE
    options = {"crf": str(dice.randint(19, 29)), "g": str(dice.randint(20, 70)), "preset": "veryfast", "threads": "1"}
    with av.open(stored, "w", "h264") as container:
        stream = container.add_stream("libx264", 25, options, width=2 * width, height=2 * height)
        for frame in take:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    with av.open(BytesIO(stored.getvalue()), "r", "h264") as container:
        container.streams.video[0].codec_context.options = {"skip_loop_filter": "all"}
        frames = container.decode(video=0)
        large = [frame.to_ndarray(format="rgb24") for frame in frames]
    return np.stack([cv2.resize(frame, TAKE_SIZE, interpolation=cv2.INTER_AREA) for frame in large])


def suspected_cuts(frames: np.ndarray) -> list[Span]:
    """Find sudden changes. It errs towards too many: a wrong split costs a little footage, a missed cut mislabels."""
    change, usual = _changes(frames)
    return [(int(frame), int(frame)) for frame in np.flatnonzero((change > 2.5) & (change > 1.9 * (usual + 0.7)))]


def hard_moments(take: np.ndarray) -> list[int]:
    """The frames of a take that look most like an edit and are none: flashes, jolts, keyframes, bursts of motion."""
    change, usual = _changes(take)
    sudden = (change > 1.5 * (usual + 0.3)) | (change > 2.5 * (np.median(change) + 2))
    return np.flatnonzero(sudden).tolist()


def _changes(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's change from the one before, in grey levels, and what is usual within five frames of it."""
    coarse = frames.reshape(len(frames), -1, 4, frames.shape[2], 3).sum(2, dtype=np.int16)
    coarse = sum(coarse[:, :, column::4] for column in range(4)) / np.float32(16)
    change = np.pad(np.abs(np.diff(coarse, axis=0)).mean((1, 2, 3)), (6, 5))
    around = np.delete(np.lib.stride_tricks.sliding_window_view(change, 11), 5, axis=1)
    return change[5:-5], np.sort(around)[:, -2]  # the second largest, as a blended cut changes twice
