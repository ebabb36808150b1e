"""`synthetic`: shot boundaries made by editing a folder of raw footage."""

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from tpcli.core.cores import available
from tpcli.core.errors import DatasetError
from tpcli.core.progress import Progress
from tpcli.datasets.example import Example, Split
from tpcli.datasets.generated.shots.footage import MOST_FRAMES, read_breaks, read_takes
from tpcli.datasets.generated.shots.reel import Editor
from tpcli.datasets.source import Source
from tpcli.features.extractors import stream_class
from tpcli.model.presets import Preset
from tpcli.video.probe import find_videos

EXPECTED = "put video clips there, the less edited the better, or name their folder with --root"
VALIDATION_SEEDS = 500_000  # where the validation reels' seeds start


def load(source: Source, preset: Preset, progress: Progress) -> Split:
    """Edit `preset.generated` reels for training, and others from footage that those never use."""
    train, held_back = read_footage(source, progress)
    seeds = range(source.seed * 2 * VALIDATION_SEEDS, (source.seed + 1) * 2 * VALIDATION_SEEDS)
    validation_seeds = seeds[VALIDATION_SEEDS:][: round(preset.generated * source.validation)]
    return Split(
        make_examples(train, seeds[: preset.generated], preset, "Editing training reels", progress),
        make_examples(held_back, validation_seeds, preset, "Editing validation reels", progress),
    )


def read_footage(source: Source, progress: Progress) -> tuple[list[np.ndarray], list[np.ndarray]]:
    clips = source.keep([clip for root in source.roots for clip in find_videos(root)], EXPECTED)
    breaks = {name: found for file in source.labels for name, found in read_breaks(file).items()}
    train: list[np.ndarray] = []
    held_back: list[np.ndarray] = []
    for index, clip in enumerate(clips):
        (held_back if source.held_back(index, len(clips)) else train).extend(read_takes(clip, breaks.get(clip.name)))
        if sum(map(len, train + held_back)) > MOST_FRAMES:
            raise DatasetError(f"{clip}: the footage passes the limit of {MOST_FRAMES:,} frames; use --exclude")
        progress("Reading footage", index + 1, len(clips))
    if len(train) < 2:
        raise DatasetError(f"{source.roots[0]}: edits need at least two takes of 16 frames or more")
    return train, held_back if len(held_back) > 1 else []


def make_examples(
    takes: list[np.ndarray], seeds: range, preset: Preset, task: str, progress: Progress
) -> list[Example]:
    if not takes:
        return []
    # Workers share the footage only where processes fork.
    workers = min(available(), 8) if torch.multiprocessing.get_start_method() == "fork" else 0
    examples = []
    reels = DataLoader(_Reels(Editor(takes), seeds, preset), None, num_workers=workers, worker_init_fn=_one_thread)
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
