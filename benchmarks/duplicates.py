"""How many copies are found, how many distinct shots are taken for copies, and how the time grows.

    python benchmarks/duplicates.py FOLDER [COPIES]

Each MP4 in FOLDER is copied in one of four ways, into COPIES if given, where a later run finds them. The model then
finds the shots of originals and copies. Pieces of two seconds are the harder case: those of one shot are like takes.
The time is the search's own, in CPU seconds, on videos of ten segments that blend two originals; a tenth are copies.
"""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from tpcli import Boundary, Content, Controls, Level, Record, Video, select
from tpcli.core.content import Signature
from tpcli.core.progress import silent
from tpcli.core.settings import DetectSettings
from tpcli.detection.segment import find_record
from tpcli.editing.duplicates import DuplicateFinder
from tpcli.video.file import VideoFile
from tpcli.video.signature import ROWS_A_SECOND, rows_of

WAYS = {
    "160 wide, CRF 26": "-vf scale=160:-2 -crf 26",
    "CRF 33": "-crf 33",
    "128 wide, 25 fps": "-vf scale=128:-2,fps=25 -crf 23",
    "320 wide, CRF 28, five frames off": "-vf trim=start_frame=5,setpts=PTS-STARTPTS,scale=320:-2 -crf 28",
}
SEGMENTS, ROWS = 10, 12  # of a made video, and of each of its segments


def segmented(video: Path) -> Record:
    return find_record(VideoFile(video), DetectSettings(signature=True), silent)


def copied(video: Path, way: str, folder: Path) -> Path:
    if not (copy := folder / video.name).exists():
        subprocess.run(
            ["ffmpeg", "-v", "error", "-i", video, *WAYS[way].split(), "-preset", "veryfast", copy], check=True
        )
    return copy


def score(originals: list[Record], copies: list[tuple[str, Record]]) -> None:
    marked, counts = Counter[str](), Counter[str]()
    with closing(DuplicateFinder()) as finder:
        for record in originals:
            if found := finder.add(record)["shot"]:
                print(f"  {record.video.path.name}: marked at frames {list(found)}")
            marked["originals"] += len(found)
            counts["originals"] += len(record.segments("shot"))
        for original, (way, record) in zip(originals, copies, strict=True):
            right = sum(name.startswith(original.video.location) for name in finder.add(record)["shot"].values())
            for group in (way, "all copies"):
                marked[group] += right
                counts[group] += len(record.segments("shot"))
    for group in ("originals", *WAYS, "all copies"):
        print(f"  {group:36} {marked[group]:5} of {counts[group]:5} marked {marked[group] / counts[group]:7.1%}")


def made_video(number: int, sources: list[np.ndarray]) -> Record:
    random, parts = np.random.default_rng(number - 9 if number % 10 == 9 else number), []
    for first, second in random.integers(len(sources), size=(SEGMENTS, 2)):
        share = random.uniform(0.2, 0.8)
        one, other = (rows[random.integers(len(rows) - ROWS) :][:ROWS] for rows in (sources[first], sources[second]))
        parts.append((share * one + (1 - share) * other).astype(np.uint8))
    frames = SEGMENTS * ROWS
    video = Video(Path(f"{number}.mp4"), frames, Fraction(ROWS_A_SECOND), frames / ROWS_A_SECOND, None, 0, False, "")
    cuts = tuple(Boundary(cut, cut / ROWS_A_SECOND, 1, "cut", (cut, cut)) for cut in range(ROWS, frames, ROWS))
    content = replace(Content(), signature=Signature(np.concatenate(parts).tobytes()))
    return Record(video, {"shot": Level("", 0.5, cuts)}, "shot", content)


def time_search(originals: list[Record]) -> None:
    sources = [rows for record in originals if len(rows := rows_of(record.content.signature)) > ROWS]
    seconds, marked = 0.0, 0
    with closing(DuplicateFinder()) as finder:
        for number in range(100_000 // SEGMENTS):
            record, start = made_video(number, sources), time.process_time()
            marked += len(finder.add(record)["shot"])
            seconds += time.process_time() - start
            if (segments := (number + 1) * SEGMENTS) in (10_000, 100_000):
                print(f"  {segments:7,} segments: {seconds:5.1f} s, {marked:,} marked")


def main(folder: Path, copies_folder: Path) -> None:
    if not (videos := sorted(folder.glob("*.mp4"))):
        sys.exit(f"{folder}: no MP4 in this folder")
    copies_folder.mkdir(exist_ok=True)
    originals, ways = list(map(segmented, videos)), list(WAYS) * len(videos)
    copies = [(way, segmented(copied(video, way, copies_folder))) for video, way in zip(videos, ways, strict=False)]
    print("Shots")
    score(originals, copies)
    print("Pieces of up to two seconds")
    pieces = Controls(max_length="2s")
    score([select(r, controls=pieces) for r in originals], [(way, select(r, controls=pieces)) for way, r in copies])
    print("Time")
    time_search(originals)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(sys.argv[2] if sys.argv[2:] else temporary))
