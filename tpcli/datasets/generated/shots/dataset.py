"""`synthetic`: shot boundaries made by editing raw footage, and taken from labelled programmes."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from tpcli.core.cores import available
from tpcli.core.errors import DatasetError
from tpcli.core.files import prepare_folder, replacing
from tpcli.core.keys import cache_key
from tpcli.core.progress import Progress
from tpcli.datasets.example import Example, Mark, Split
from tpcli.datasets.generated.shots.drawings import DrawingEditor
from tpcli.datasets.generated.shots.footage import MOST_FRAMES, read_takes, recoded
from tpcli.datasets.generated.shots.programmes import Part, read_parts
from tpcli.datasets.generated.shots.reel import Editor
from tpcli.datasets.programme_labels import read_labels
from tpcli.datasets.source import Source
from tpcli.features.extractors import stream_class
from tpcli.model.presets import Preset
from tpcli.video.folders import find_videos
from tpcli.video.probe import fingerprint

EXPECTED = "put video clips there, the less edited the better, or name their folder with --root"
VALIDATION_SEEDS = 500_000  # where the validation reels' seeds start
DRAWN_SEEDS = 750_000  # and those of the reels of drawings
MOST_VALIDATION_REELS = 300
RECODED_EVERY = 6  # takes
REELS_VERSION = 2  # of the editing, for the cache


class Footage(NamedTuple):
    takes: list[np.ndarray]
    parts: list[Part]  # of labelled programmes


def load(source: Source, preset: Preset, progress: Progress) -> Split:
    """Edit `preset.generated` reels for training, and others from footage that those never use."""
    footage = cache(partial(read_footage, source, progress))  # which is not read if the cache has every reel
    seeds = range(source.seed * 2 * VALIDATION_SEEDS, (source.seed + 1) * 2 * VALIDATION_SEEDS)
    count = min(MOST_VALIDATION_REELS, round(preset.generated * source.validation))
    folder = _cache_folder(source, preset)

    def editor(purpose: str) -> Editor | None:
        if purpose == "drawn":
            return DrawingEditor()
        train, held_back = footage()
        if purpose == "training":
            return Editor(*train)
        # Real edits weigh more in choosing the epoch and threshold.
        return Editor(*held_back, real_share=0.4) if len(held_back.takes) >= 2 else None

    def examples(purpose: str, wanted: range) -> list[Example]:
        found = {seed: _read_reel(path) for seed in wanted if folder and (path := folder / f"{seed}.npz").exists()}
        if missing := [seed for seed in wanted if seed not in found]:
            if (own := editor(purpose)) is None:
                return []
            for seed, example in zip(missing, make_examples(own, missing, preset), strict=True):
                found[seed] = example
                if folder:
                    _write_reel(example, folder / f"{seed}.npz")
                progress(f"Editing {purpose} reels", len(found), len(wanted))
        return [found[seed] for seed in wanted]

    drawn = round(preset.generated * preset.drawn)
    training = examples("training", seeds[: preset.generated]) + examples("drawn", seeds[DRAWN_SEEDS:][:drawn])
    return Split(training, examples("validation", seeds[VALIDATION_SEEDS:][:count]))


def _cache_folder(source: Source, preset: Preset) -> Path | None:
    """Reels are kept only where `--cache` asks for it. The name changes with anything that would change them."""
    if source.cache is None:
        return None
    files = [(file.name, fingerprint(file)) for file in (*_videos(source), *source.labels)]
    key = cache_key(REELS_VERSION, extractor=preset.extractor, files=files, validation=source.validation)
    prepare_folder(folder := source.cache / f"reels-{key}")
    return folder


def _write_reel(example: Example, path: Path) -> None:
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez(file, cues=example.cues[:].numpy(), marks=np.array(example.marks))


def _read_reel(path: Path) -> Example:
    with np.load(path) as stored:
        marks = [Mark(position, width, int(kind)) for position, width, kind in stored["marks"].tolist()]
        return Example(f"reel {path.stem}", torch.from_numpy(stored["cues"]), [marks])


def _videos(source: Source) -> list[Path]:
    return source.keep([video for root in source.roots for video in find_videos(root)], EXPECTED)


def read_footage(source: Source, progress: Progress) -> tuple[Footage, Footage]:
    """That to train on, and that to validate on."""
    videos = _videos(source)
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
    for takes in (train.takes, held_back.takes):
        for index in range(RECODED_EVERY - 1, len(takes), RECODED_EVERY):
            takes[index] = recoded(takes[index], index)
    return train, held_back


def make_examples(editor: Editor, seeds: Sequence[int], preset: Preset) -> Iterator[Example]:
    # Workers share the footage only where processes fork.
    workers = min(available(), 8) if torch.multiprocessing.get_start_method() == "fork" else 0
    for example in DataLoader(_Reels(editor, seeds, preset), None, num_workers=workers, worker_init_fn=_one_thread):
        # A tensor from a worker holds a file open until it is copied.
        yield Example(example.name, example.cues.clone(), example.raters)


class _Reels(Dataset[Example]):
    def __init__(self, editor: Editor, seeds: Sequence[int], preset: Preset) -> None:
        self.editor, self.seeds, self.cues = editor, seeds, stream_class(preset).film_cues

    def __len__(self) -> int:
        return len(self.seeds)

    def __getitem__(self, index: int) -> Example:
        frames, marks, rate = self.editor.make_reel(self.seeds[index])
        return Example(f"reel {self.seeds[index]}", self.cues(torch.from_numpy(frames), rate).half(), [marks])


def _one_thread(worker: int) -> None:
    cv2.setNumThreads(0)
