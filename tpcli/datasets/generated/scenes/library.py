"""Real shots to assemble films from: labelled programmes and raw footage, as the scene model's extractor sees them."""

from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from tpcli.core.errors import DatasetError
from tpcli.core.progress import Progress
from tpcli.core.transcript import Caption
from tpcli.datasets.programme_labels import Programme, read_labels
from tpcli.datasets.shot_features import Film
from tpcli.datasets.source import Source
from tpcli.detection.levels import SceneFinder, ShotFinder
from tpcli.features.encoder import load_encoder
from tpcli.features.extractors import extractor_of, needs_of, open_stream
from tpcli.features.shot_similarity import GRADUAL_FRAMES, Shots
from tpcli.features.shot_similarity_2 import SceneCues
from tpcli.features.streams import ShotList, Span
from tpcli.model.detector import Detector
from tpcli.model.presets import Preset
from tpcli.model.pretrained import find_encoder
from tpcli.model.zoo import DEFAULT_MODELS, find_model, load_model
from tpcli.video.file import VideoFile
from tpcli.video.source import decoding
from tpcli.video.timeline import Timeline
from tpcli.words.sources import find_subtitles, recognise_speech

FARTHEST_CUT = 3.0  # seconds from a labelled start to the cut that stands for it


class Library(NamedTuple):
    programmes: list[Film]
    clips: list[Shots]  # of raw footage, each from another recording


class Describer:
    def __init__(self, preset: Preset, encoder: Path | None, progress: Progress) -> None:
        self.detector, self.progress = Detector(preset, preset.name), progress
        self.shot_model = load_model(find_model(DEFAULT_MODELS["shot"]))
        self.encoder = load_encoder(find_encoder(encoder), torch.device("cpu"))

    def clip(self, video: Path, breaks: list[Span]) -> Shots:
        """Raw footage is parted at its labelled breaks, and not heard."""
        stream, timeline = open_stream(self.detector, self.encoder), Timeline()
        with decoding(VideoFile(video), needs_of([self.detector.preset], audio_track=None)) as batches:
            for frames in chain(batches, [[]]):
                before = len(timeline)
                if frames:
                    timeline.extend(frames)
                stream.push(
                    frames, [span for span in breaks if before <= sum(span) // 2 < len(timeline)], len(timeline)
                )
        inside = [(start, end) for start, end in breaks if 0 < (start + end) // 2 < len(timeline)]
        edges = [0, *((start + end) // 2 for start, end in inside), len(timeline)]
        gradual = torch.tensor([False, *(end - start >= GRADUAL_FRAMES for start, end in inside)])
        listed = ShotList(edges, [timeline.time(edge) for edge in edges], gradual)
        return stream.shots(stream.keyframes.by_shot(edges), listed)

    def programme(self, video: Path, labels: Programme) -> Film:
        """It has the shots that `segment` finds. Its second rater also takes the starts on which viewers differ."""
        shots = ShotFinder(self.shot_model, self.shot_model.preset.threshold, None)
        scenes, timeline = SceneFinder(self.detector, 0, self.encoder, self._captions(video, labels)), Timeline()
        with decoding(VideoFile(video), needs_of([self.shot_model.preset, self.detector.preset])) as batches:
            for frames in chain(batches, [[]]):
                scenes.push(frames, shots.push(frames), shots.detection.settled)
                if frames:
                    timeline.extend(frames)
        if len(timeline) != labels.frames:
            raise DatasetError(f"{video}: it has {len(timeline)} frames, and its labels are for {labels.frames}")
        listed, sure = scenes.shot_list(timeline, shots.level(timeline).boundaries), labels.scene_starts or []
        starts = np.zeros((2, len(listed.edges) - 1), bool)
        for rater, scene_starts in enumerate([sure, sure + labels.maybe]):
            for frame in scene_starts:
                distances = np.abs(np.subtract(listed.times[:-1], timeline.time(min(frame, len(timeline)))))
                starts[rater, distances.argmin()] |= distances.min() <= FARTHEST_CUT
        assert isinstance(scenes.stream, SceneCues)
        return Film(video.name, scenes.stream.shots(scenes.stream.keyframes.by_shot(listed.edges), listed), starts)

    def _captions(self, video: Path, labels: Programme) -> tuple[Caption, ...]:
        if not extractor_of(self.detector.preset).words:
            return ()
        file = VideoFile(video)
        whole, streams = file.ruler().video, file.header.audio_streams
        transcript = find_subtitles(video, None, lambda: whole.origin)
        if transcript is None and labels.transcribe and streams:
            transcript = recognise_speech(video, whole, streams[0], (0.0, whole.duration), "auto", self.progress)
        return transcript.captions if transcript else ()


def read_library(videos: list[Path], source: Source, preset: Preset, progress: Progress) -> Library:
    breaks, programmes = read_labels([path for path in source.labels if path.suffix.lower() == ".json"])
    describer, library = Describer(preset, source.encoder, progress), Library([], [])
    for done, video in enumerate(videos, 1):
        if video.name not in programmes:
            library.clips.append(describer.clip(video, breaks.get(video.name, [])))
        elif programmes[video.name].scene_starts is not None:
            library.programmes.append(describer.programme(video, programmes[video.name]))
        progress("Describing videos", done, len(videos))
    return library
