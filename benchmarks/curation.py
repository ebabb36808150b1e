"""Time making clips to train on, beside PySceneDetect's split-video with the same ffmpeg settings.

    python benchmarks/curation.py FOLDER [ROUNDS]

Each tool finds the shots of every MP4 in FOLDER, and writes those of a second or more as silent H.264 at CRF 18,
preset veryfast, 120 pixels high and 12 frames a second. tpcli takes the folder in one command, and also leaves out
transitions and blank frames. PySceneDetect takes one video a command. Run nothing else meanwhile.
"""

import statistics
import sys
from pathlib import Path

from speed import BIN, PEER_SPLIT, measure

from tpcli.core import cores

OURS = "--device cpu -q --out data --format clips --trim-transitions --min-length 1s --drop-short --drop blank"
OURS += " --scale -2:120 --fps 12 --mute --manifest data/clips.csv"
THEIRS = "-q -o data -m 1s --drop-short-scenes detect-adaptive split-video --args"
FFMPEG = "-v error -map 0:v:0 -vf fps=12,scale=-2:120 -c:v libx264 -preset veryfast -crf 18 -an -movflags +faststart"


def main(folder: Path, rounds: int) -> None:
    videos = sorted(folder.absolute().rglob("*.mp4"))
    if not videos:
        sys.exit(f"{folder}: no MP4 in this folder or below it")
    jobs = {
        PEER_SPLIT: [[BIN / "scenedetect", "-i", video, *THEIRS.split(), FFMPEG] for video in videos],
        "tpcli segment": [[BIN / "tpcli", "segment", *videos, *OURS.split()]],
    }
    results = [{job: sum(measure(command)[0] for command in own) for job, own in jobs.items()} for _ in range(rounds)]
    seconds = {job: statistics.median(own[job] for own in results) for job in jobs}
    print(f"{len(videos)} videos; {cores.available()} cores")
    print(f"{f'median of {rounds}':28} {'seconds':>8} {'of PySceneDetect':>17}")
    for job, taken in seconds.items():
        print(f"{job:28} {taken:8.1f} {taken / seconds[PEER_SPLIT]:17.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1)
