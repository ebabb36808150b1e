"""`synthetic`: shot boundaries made by editing raw footage, and taken from labelled programmes."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from tpcli.core.cores import available
from tpcli.core.errors import DatasetError
from tpcli.core.progress import Progress
from tpcli.datasets.example import Example, Split
from tpcli.datasets.generated.shots.footage import MOST_FRAMES, read_takes
from tpcli.datasets.generated.shots.programmes import Part, read_parts
from tpcli.datasets.generated.shots.reel import Editor
from tpcli.datasets.programme_labels import read_labels
from tpcli.datasets.source import Source
from tpcli.features.extractors import stream_class
from tpcli.model.presets import Preset
from tpcli.video.folders import find_videos

EXPECTED = "put video clips there, the less edited the better, or name their folder with --root"
VALIDATION_SEEDS = 500_000  # where the validation reels' seeds start
MOST_VALIDATION_REELS = 400


class Footage(NamedTuple):
    takes: list[np.ndarray]
    parts: list[Part]  # of labelled programmes


def load(source: Source, preset: Preset, progress: Progress) -> Split:
    """Edit `preset.generated` reels for training, and others from footage that those never use."""
    train, held_back = read_footage(source, progress)
    seeds = range(source.seed * 2 * VALIDATION_SEEDS, (source.seed + 1) * 2 * VALIDATION_SEEDS)
    count = min(MOST_VALIDATION_REELS, round(preset.generated * source.validation))
    examples = make_examples(Editor(*train), seeds[: preset.generated], preset, "Editing training reels", progress)
    if len(held_back.takes) < 2:
        return Split(examples)
    editor = Editor(*held_back, real_share=0.4)  # so that real edits weigh more in choosing the epoch and threshold
    validation_seeds = seeds[VALIDATION_SEEDS:][:count]
    return Split(examples, make_examples(editor, validation_seeds, preset, "Editing validation reels", progress))


def read_footage(source: Source, progress: Progress) -> tuple[Footage, Footage]:
    """That to train on, and that to validate on."""
    videos = source.keep([video for root in source.roots for video in find_videos(root)], EXPECTED)
    breaks, programmes = read_labels(source.labels)
    clips = [video for video in videos if video.name not in programmes]
    held_clips = set(source.hold_back(clips)[1])
    train, held_back, frames = Footage([], []), Footage([], []), 0
    for done, video in enumerate(videos, 1):
        if labels := programmes.get(video.name):
            own, parts = held_back if labels.shot_validation else train, read_parts(video, labels)
            own.parts.extend(parts)
            own.takes.extend(take for part in parts for take in part.takes())
            frames += labels.frames
        else:
            takes = read_takes(video, breaks.get(video.name))
            (held_back if video in held_clips else train).takes.extend(takes)
            frames += sum(map(len, takes))
        if frames > MOST_FRAMES:
            raise DatasetError(f"{video}: the footage passes the limit of {MOST_FRAMES:,} frames; use --exclude")
        progress("Reading footage", done, len(videos))
    if len(train.takes) < 2:
        raise DatasetError(f"{source.roots[0]}: edits need at least two takes of 16 frames or more")
    return train, held_back


def make_examples(editor: Editor, seeds: range, preset: Preset, task: str, progress: Progress) -> list[Example]:
    # Workers share the footage only where processes fork.
    workers = min(available(), 8) if torch.multiprocessing.get_start_method() == "fork" else 0
    examples = []
    reels = DataLoader(_Reels(editor, seeds, preset), None, num_workers=workers, worker_init_fn=_one_thread)
    for example in reels:
        # A tensor from a worker holds a file open until it is copied.
        examples.append(Example(example.name, example.cues.clone(), example.raters))
        progress(task, len(examples), len(seeds))
    return examples


class _Reels(Dataset[Example]):
    def __init__(self, editor: Editor, seeds: range, preset: Preset) -> None:
        self.editor, self.seeds, self.cues = editor, seeds, stream_class(preset).cues

    def __len__(self) -> int:
        return len(self.seeds)

    def __getitem__(self, index: int) -> Example:
        frames, marks = self.editor.make_reel(self.seeds[index])
        return Example(f"reel {self.seeds[index]}", self.cues(torch.from_numpy(frames)).half(), [marks])


def _one_thread(worker: int) -> None:
    cv2.setNumThreads(0)
