"""Check a GPU's boundaries against the CPU's, and time each stage.

    python benchmarks/gpu.py VIDEO [DEVICE]

DEVICE is cuda unless named. Each way of decoding that this machine offers is timed alone, and then with all three
levels behind it. The models' stages are timed on the first minute or so of frames, decoded beforehand.
"""

import sys
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import torch

import tpcli
from tpcli.detection.choices import choose_models
from tpcli.detection.pipeline import find_levels
from tpcli.features.extractors import encoder_for, needs_of
from tpcli.model.devices import choose_device
from tpcli.video.file import VideoFile
from tpcli.video.hardware import check_hardware
from tpcli.video.source import BATCH_SIZE

HELD_FRAMES = 2048
PRESETS = [choice.preset for choice in choose_models("all", [], None).values()]


def timed(title: str, frames: int, work: Callable):
    began = time.perf_counter()
    result = work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    seconds = time.perf_counter() - began
    print(f"{title:44} {seconds:8.1f} s {frames / seconds:9.0f} frames a second", flush=True)
    return result


def time_models(video: Path, device: str) -> None:
    frames = list(islice(VideoFile(video).frames(needs_of(PRESETS)), HELD_FRAMES))
    batches = [frames[start : start + BATCH_SIZE] for start in range(0, len(frames), BATCH_SIZE)]

    def run(level: str) -> None:
        find_levels(iter(batches), choose_models(level, [], None), device, encoder_for(PRESETS, None), lambda _: None)

    run("all")  # loads the models and the device's kernels
    for level in ("shot", "event", "scene", "all"):
        timed(f"models alone, --level {level}", len(frames), lambda level=level: run(level))


def time_decoder(video: Path, device: str, hwaccel: str | None, reference: tpcli.Record) -> bool:
    """Return whether the shots are the CPU's."""
    title, count = f"--hwaccel {hwaccel}" if hwaccel else "software", reference.video.frames
    frames = VideoFile(video, hardware=hwaccel).frames(needs_of(PRESETS))
    timed(f"{title}: decoding alone", count, lambda: sum(1 for _ in frames))
    record = timed(f"{title}: all levels", count, lambda: tpcli.segment(video, "all", device=device, hwaccel=hwaccel))
    for level in record.levels:
        ours, theirs = ({boundary.frame for boundary in own.levels[level].boundaries} for own in (record, reference))
        print(
            f"    {level}: {len(ours & theirs)} of the CPU's {len(theirs)} boundaries, and {len(ours - theirs)} others"
        )
    return record.segments("shot") == reference.segments("shot")


def main(path: str, device: str = "cuda") -> None:
    video, agreed = Path(path), []
    print(torch.cuda.get_device_name() if choose_device(device).type == "cuda" else device)
    reference = tpcli.segment(video, "all", device="cpu")
    time_models(video, device)
    for hwaccel in (None, "cuda", "nvdec"):
        try:
            check_hardware(hwaccel)
        except tpcli.SettingError as error:
            print(f"Not timed: {error}")
        else:
            agreed.append(time_decoder(video, device, hwaccel, reference))
    if not all(agreed):
        sys.exit("The shots differ from the CPU's")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except tpcli.TpcliError as error:
        sys.exit(str(error))
