"""Short clips with an events.json, each also replayed at other speeds so that few labels go further."""

import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tpcli.core.errors import DatasetError
from tpcli.core.progress import Progress
from tpcli.datasets.example import Example, Mark, Split
from tpcli.datasets.folder import EXPECTED, event_files, read_event_times
from tpcli.datasets.source import Source
from tpcli.features.encoder import ImageEncoder, load_encoder
from tpcli.features.extractors import needs_of, stream_class
from tpcli.features.rows import Block
from tpcli.model.presets import Preset
from tpcli.model.pretrained import find_encoder
from tpcli.video.file import VideoFile
from tpcli.video.folders import find_videos
from tpcli.video.source import decoding
from tpcli.video.timeline import Timeline

LONGEST_CLIP = 600  # seconds; a clip's descriptions are held whole, at 12 MB a minute
VARIANTS = 7


class EventClip(NamedTuple):
    name: str
    descriptions: Tensor  # [samples, ...]
    positions: np.ndarray

    def example(self, preset: Preset) -> Example:
        cues = stream_class(preset).cues(Block(self.descriptions.float(), slice(None), 0))
        return Example(self.name, cues, [[Mark(float(position)) for position in sorted(self.positions)]])


def load(source: Source, preset: Preset, progress: Progress) -> Split:
    originals, held_back = source.hold_back(read_clips(source, preset, progress))
    random = np.random.default_rng(source.seed)
    return Split(training_examples(originals, preset, random), [clip.example(preset) for clip in held_back])


def training_examples(clips: list[EventClip], preset: Preset, random: np.random.Generator) -> list[Example]:
    return [
        variant.example(preset)
        for clip in clips
        for variant in (clip, *(replay(clip, random) for _ in range(VARIANTS)))
    ]


def replay(clip: EventClip, random: np.random.Generator) -> EventClip:
    """Part of the clip at another speed, perhaps backwards."""
    count = len(clip.descriptions)
    first, last = random.uniform(0, 0.15, 2) * (count - 1) * [1, -1] + [0, count - 1]
    shown = np.arange(first, last + 1e-6, random.choice([1, random.uniform(1, 1.7)]))[:: random.choice([1, 1, -1])]
    direction = np.sign(shown[-1] - shown[0]) or 1
    positions = (
        np.interp((clip.positions - 0.5) * direction, shown.round() * direction, np.arange(len(shown)), -1, -1) + 0.5
    )
    return EventClip(clip.name, clip.descriptions[shown.round().astype(int)], positions[positions > 0])


def read_clips(source: Source, preset: Preset, progress: Progress) -> list[EventClip]:
    """Describe every labelled video. One that the labels do not list is left out, not taken for eventless."""
    labels = {name: times for file in event_files(source) for name, times in read_event_times(file).items()}
    videos = [video for root in source.roots for video in find_videos(root) if video.name in labels]
    missing = sorted(labels.keys() - {video.name for video in videos})
    videos = source.keep(videos, EXPECTED)
    if missing:
        logging.getLogger(__name__).warning("%d labelled videos are missing, such as %s", len(missing), missing[0])
    if len({video.name for video in videos}) < len(videos):
        raise DatasetError(f"{source.roots[0]}: two labelled videos have the same file name")
    encoder, clips = load_encoder(find_encoder(source.encoder), torch.device("cpu")), []
    for video in videos:
        clips.append(_read_clip(video, labels[video.name], preset, encoder))
        progress("Describing clips", len(clips), len(videos))
    return clips


def _read_clip(video: Path, times: list[float], preset: Preset, encoder: ImageEncoder) -> EventClip:
    timeline, descriptions = Timeline(), []
    with decoding(VideoFile(video), needs_of([preset])) as batches:
        for frames in batches:
            timeline.extend(frames)
            if timeline.time(len(timeline)) > LONGEST_CLIP:
                raise DatasetError(f"{video}: longer than the {LONGEST_CLIP} s that a training clip may be")
            if pictures := [frame.picture for frame in frames if frame.picture is not None]:
                descriptions.append(stream_class(preset).describe(encoder, pictures).half())
    if outside := [time for time in times if not 0 <= time <= timeline.time(len(timeline))]:
        raise DatasetError(f"{video}: it has a label at {outside[0]} s, outside the video")
    return EventClip(video.name, torch.cat(descriptions), np.array([timeline.sample_at_time(time) for time in times]))
