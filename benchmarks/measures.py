"""Compare `motion` with dense optical flow, and list the shots that count as blank or static.

    python benchmarks/measures.py FOLDER

The flow is Farneback's, from OpenCV, at 160 pixels across, between twelve pairs of neighbouring frames of each shot of
a second or more. Its mean length is taken in picture widths a second, as `motion` is.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from scipy.stats import spearmanr

import tpcli
from tpcli.export.edits import clear_frames
from tpcli.export.stills import pictures

WIDTH, PAIRS = 160, 12


def flows(record: tpcli.Record) -> dict[int, float]:
    """By each shot's place among them all."""
    long = {n: frames for n, frames in enumerate(clear_frames(record, "shot")) if len(frames) >= record.video.rate}
    firsts = {n: np.linspace(frames[0], frames[-2], PAIRS).astype(int).tolist() for n, frames in long.items()}
    wanted = [frame + step for own in firsts.values() for frame in own for step in (0, 1)]
    greys = {n: cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for n, picture in pictures(record.video, wanted, WIDTH)}

    def speed(frame: int) -> float:
        flow = cv2.calcOpticalFlowFarneback(greys[frame], greys[frame + 1], None, 0.5, 3, 15, 3, 5, 1.2, 0)
        return np.linalg.norm(flow, axis=2).mean() / flow.shape[1] * float(record.video.rate)

    return {n: np.mean([speed(frame) for frame in own]) for n, own in firsts.items()}


def main(folder: Path) -> None:
    shots, pairs = [], []
    for video in sorted(folder.glob("*.mp4")):
        record = tpcli.segment(video)
        shots += (own := record.segments("shot"))
        pairs += [(own[number].motion, flow) for number, flow in flows(record).items()]
        for shot in own:
            if shot.blank or shot.static:
                kind = "blank" if shot.blank else "static"
                print(f"{video.name}, frames {shot.start_frame} to {shot.end_frame}: {kind}")
    motion, flow = np.array(pairs).T
    print(f"{len(pairs)} of {len(shots)} shots: Spearman correlation {spearmanr(motion, flow)[0]:.3f}")
    print(f"motion is {np.median(motion / flow):.2f} times the flow, at the median")
    for name in ("brightness", "motion", "sharpness"):
        print(f"{name}: 5%, 50% and 95%:", np.percentile([getattr(shot, name) for shot in shots], [5, 50, 95]).round(3))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
