"""What a run will take, told before it starts: its data, its steps, and the time and disk that they need."""

import logging
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import torch

from tpcli.core.errors import VideoError
from tpcli.core.progress import silent
from tpcli.datasets.catalogue import Parts
from tpcli.datasets.example import Example, Mark
from tpcli.datasets.features import read_features, shot_count
from tpcli.datasets.media import medium
from tpcli.datasets.published.item import Item
from tpcli.features.extractors import PICTURES
from tpcli.model.detector import Detector
from tpcli.model.presets import KEYFRAMES_A_SHOT, Preset
from tpcli.training.dense import BackboneStage, EncoderStage
from tpcli.training.loop import Stage
from tpcli.training.sparse import PerceiverStage
from tpcli.video.file import VideoFile
from tpcli.words.sentences import PIECE

MOST_MEASURED = 200  # items; the rest are taken to be like them
SECONDS_A_SHOT = 4  # where shots are yet to be detected
JPEG_BYTES_A_PIXEL = 0.4

log = logging.getLogger(__name__)


class Task(NamedTuple):
    words: str
    seconds: float


def announce(detector: Detector, parts: Parts, folder: Path, tune: bool) -> None:
    """`detector` is timed on random rows, and is of no use afterwards. Decoding and validation are not counted."""
    preset, positions = detector.preset, []
    for purpose, items in (("training", parts.train), ("validation", parts.validation)):
        present = [item for item in items if medium(item, preset)]
        positions.append(count_positions(present, preset))
        boundaries = sum(len(item.labels) for item in present)
        found = (
            f"videos {len(present):,} of {len(items):,}, boundaries {boundaries:,}, positions about {positions[-1]:,}"
        )
        log.info("For %s: %s", purpose, found)
    trained, held = positions
    if not trained:
        return
    tasks = list(_tasks(detector, trained, held, tune))
    for task in tasks:
        log.info("%s, at least %s", task.words, duration(task.seconds))
    needed, free = disk_bytes(preset, trained, held, tune), shutil.disk_usage(folder).free
    total = f"at least {duration(sum(task.seconds for task in tasks))} in one process on this {detector.device.type}"
    log.info("In all: %s, and about %s MB of disk", total, f"{needed / 1e6:,.0f}")
    if needed > free:
        log.warning("%s has only %s MB free", folder, f"{free / 1e6:,.0f}")


def count_positions(items: list[Item], preset: Preset) -> int:
    measured = items[:: 1 + len(items) // MOST_MEASURED]
    return round(sum(_positions(item, preset) for item in measured) * len(items) / max(1, len(measured)))


def disk_bytes(preset: Preset, trained: int, held: int, tune: bool) -> float:
    """The cached rows, and the backbone's output for the perceiver, at two bytes a value."""
    pictures = JPEG_BYTES_A_PIXEL * preset.picture_size**2 if tune else 0
    return (trained + held) * (2 * preset.cue_width + pictures) + trained * 2 * (preset.backbone.width + 1)


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} seconds"


def _positions(item: Item, preset: Preset) -> float:
    if item.transcript:
        return item.truth.seconds / PIECE
    rows_a_shot = KEYFRAMES_A_SHOT if preset.sees == "pictures" else 1
    if item.unit == "shot" and (item.shots is not None or item.scenes is None):
        return shot_count(item) * rows_a_shot
    path = medium(item, preset)
    assert path
    try:
        if preset.sees == "features":
            return len(read_features(path))
        header = VideoFile(path).header
    except VideoError:  # it is named when it is described
        return 0
    seconds = item.part[1] - item.part[0] if item.part else (header.expected_frames or 0) / float(header.rate)
    if item.unit == "shot":
        return seconds / SECONDS_A_SHOT * rows_a_shot
    if preset.level == "event" and preset.sees == "cues":
        return seconds * PICTURES.per_second
    return seconds * float(header.rate) / preset.stride


def _tasks(detector: Detector, trained: int, held: int, tune: bool) -> Iterator[Task]:
    preset, marks = detector.preset, [[Mark(1)]]
    rows = [Example("", torch.randn(max(preset.crop, preset.perceiver.window), preset.cue_width).half(), marks)]
    if encoder := detector.encoder:
        pictures = torch.zeros(preset.crop, preset.picture_size, preset.picture_size, 3, dtype=torch.uint8)
        if tune:
            yield _stage_task(EncoderStage(detector, [Example("", pictures, marks)]), trained / preset.crop)
        seconds = _timed(lambda: encoder.describe(pictures[:16]).cpu()) / len(pictures[:16])
        yield Task(f"Describing {trained + held:,} pictures", seconds * (trained + held))
    yield _stage_task(BackboneStage(detector, rows), trained / preset.crop)
    with tempfile.TemporaryDirectory() as folder:
        yield _stage_task(PerceiverStage(detector, rows, Path(folder), silent), trained / preset.perceiver.window)


def _stage_task(stage: Stage, cover: float) -> Task:
    schedule, device = stage.schedule, next(stage.module.parameters()).device.type
    batch = stage.samples.collate([stage.samples[draw] for draw in stage.draw(Random(0), schedule.batch)])

    def step() -> float:
        with torch.autocast(device, torch.float16, enabled=device == "cuda"):
            loss = stage.loss(stage.module.train(), batch)
        loss.backward()
        return loss.item()  # which waits for a GPU

    steps = schedule.epochs * schedule.steps_for(cover)
    words = f"The {stage.name}: {steps:,} steps with a batch size of {schedule.batch}"
    return Task(words, steps * _timed(step))


def _timed(work: Callable[[], object]) -> float:
    work()  # the first time is slower
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
