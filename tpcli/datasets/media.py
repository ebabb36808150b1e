"""Reading an item's video, keyframes or features into the rows that a model takes."""

from collections.abc import Callable, Generator, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tpcli.core.errors import VideoError
from tpcli.datasets.features import feature_places, read_features, shot_count
from tpcli.datasets.keyframes import read_keyframes
from tpcli.datasets.published.item import Item
from tpcli.datasets.published.scenes import first_and_last
from tpcli.datasets.shot_features import read_film
from tpcli.datasets.source import Source
from tpcli.datasets.stored import StoredPictures, StoredRows
from tpcli.detection.segment import segment
from tpcli.features.encoder import load_encoder
from tpcli.features.extractors import encoder_for, needs_of, open_stream, stream_class
from tpcli.features.sentence_cues import SentenceCues
from tpcli.features.shot_similarity import GRADUAL_FRAMES
from tpcli.features.streams import FrameStream, ShotList, ShotStream
from tpcli.model.detector import Detector
from tpcli.model.presets import Preset
from tpcli.video.file import VideoFile
from tpcli.video.frames import WHOLE, Excerpt, Frame
from tpcli.video.source import decoding
from tpcli.video.timeline import Timeline
from tpcli.words.sentences import split_sentences

KEYFRAME_RATE = 24  # MovieNet states none; its metrics assume this
SHOTS_AT_ONCE = 40  # whose keyframes are described


class Layout(NamedTuple):
    """What is known once all of an item's rows have been read."""

    places: np.ndarray  # of each row, in the item's unit
    shots: np.ndarray  # [shots, 2], first and last frames; empty unless they had to be detected


Reading = Generator[Tensor, None, Layout]
NO_SHOTS = np.empty((0, 2), int)


def medium(item: Item, preset: Preset) -> Path | None:
    """The file or folder that a model of this preset reads for an item."""
    if preset.sees == "features" or (preset.sees == "cues" and item.features and item.features.suffix == ".npz"):
        return item.features
    return item.transcript or item.keyframes or item.video


class Reader:
    def __init__(
        self, detector: Detector, source: Source, raw: bool, report: Callable[[int], None], audio_track: int | None = 0
    ) -> None:
        """`raw` gives pictures in place of their features. `report` gets the frames done, or keyframes' shots."""
        self.detector, self.preset, self.source, self.raw, self.report = detector, detector.preset, source, raw, report
        self.audio_track = audio_track

    def store(self, item: Item, path: Path, rows: StoredRows | StoredPictures) -> Layout:
        layouts = []

        def pieces() -> Iterator[Tensor]:
            layouts.append((yield from self._read(item, path)))

        rows.write(pieces())
        return layouts[0]

    def _read(self, item: Item, path: Path) -> Reading:
        if self.preset.sees == "features":
            return self._features(item, path)
        if path == item.features:
            return self._shot_features(path)
        weights = encoder_for([self.preset], self.source.encoder)
        stream = open_stream(self.detector, load_encoder(weights, self.detector.device) if weights else None, self.raw)
        if item.transcript:
            return self._sentences(item, stream)
        if item.unit != "shot":
            return self._frames(item, path, stream)
        return self._keyframes(item, path, stream) if path == item.keyframes else self._shots(item, path, stream)

    def _features(self, item: Item, path: Path) -> Reading:
        rows = read_features(path)
        if rows.shape[1] != self.preset.cue_width:
            raise VideoError(f"{path}: its rows are {rows.shape[1]} wide, and the model takes {self.preset.cue_width}")
        layout = Layout(feature_places(item, len(rows), self.source, self.preset.stride), NO_SHOTS)
        yield torch.from_numpy(rows.astype(np.float16))
        return layout

    def _shot_features(self, path: Path) -> Reading:
        if (film := read_film(path)) is None:
            raise VideoError(f"{path}: it has no features")
        yield (cues := stream_class(self.preset).cues(film.shots))
        return Layout(np.arange(len(cues)) - 1, NO_SHOTS)

    def _sentences(self, item: Item, stream: SentenceCues) -> Reading:
        if not (sentences := split_sentences(item.truth.captions)):
            raise VideoError(f"{item.transcript}: {item.id} has no words")
        yield stream.rows(sentences, item.truth.seen)
        return Layout(np.array([sentence.start for sentence in sentences]), NO_SHOTS)

    def _frames(self, item: Item, video: Path, stream: FrameStream) -> Reading:
        timeline = Timeline()
        for frames in self._decoded(video, timeline, _excerpt(video, item.part)):
            yield from stream.push(frames)
        places, numbers = stream.places(len(timeline)), range(len(timeline))
        seconds = np.interp(places, numbers, [timeline.time(number) for number in numbers])
        return Layout(seconds if item.unit == "second" else places, NO_SHOTS)

    def _shots(self, item: Item, video: Path, stream: ShotStream) -> Reading:
        excerpt = _excerpt(video, item.part)
        shots = self._detect_shots(video, excerpt.frames) if item.shots is None else item.shots
        timeline, starts = Timeline(), shots[1:, 0]
        for frames in self._decoded(video, timeline, excerpt):
            cuts = starts[(starts >= len(timeline) - len(frames)) & (starts < len(timeline))]
            stream.push(frames, [(cut, cut) for cut in cuts.tolist()], len(timeline))
        edges = np.minimum([0, *starts, shots[-1, 1] + 1], len(timeline)).tolist()
        yield (rows := stream.rows(ShotList(edges, [timeline.time(edge) for edge in edges], _gradual(shots))))
        return Layout(_shot_places(len(rows), len(shots)), shots if item.shots is None else NO_SHOTS)

    def _keyframes(self, item: Item, path: Path, stream: ShotStream) -> Reading:
        count = shot_count(item)
        if item.shots is None and self.preset.sees != "pictures":
            raise VideoError(f"{path}: this model needs the shots' lengths, from shot_movie318/")
        shots = np.zeros((count, 2), int) if item.shots is None else item.shots
        needs = needs_of([self.preset])
        assert needs.pictures
        pictures = read_keyframes(path, count, (needs.square,) * 2 if needs.square else needs.pictures.size)
        described: list[Tensor] = []
        while batch := list(islice(pictures, SHOTS_AT_ONCE)):
            described += stream.describe(np.concatenate(batch)).chunk(len(batch))
            self.report(len(described))
        edges = np.append(0, np.cumsum(shots[:, 1] - shots[:, 0] + 1))
        listed = ShotList(edges.tolist(), (edges / KEYFRAME_RATE).tolist(), _gradual(shots))
        yield (rows := stream.rows_from(described, listed))
        return Layout(_shot_places(len(rows), count), NO_SHOTS)

    def _decoded(self, video: Path, timeline: Timeline, excerpt: Excerpt) -> Iterator[list[Frame]]:
        """Batches of frames, then the empty batch that ends a stream."""
        with decoding(_opened(video), needs_of([self.preset], self.audio_track), excerpt) as batches:
            for frames in chain(batches, [[]]):
                if frames:
                    timeline.extend(frames)
                yield frames
                self.report(len(timeline))

    def _detect_shots(self, video: Path, part: range | None) -> np.ndarray:
        """As the published lists do, leave a gradual transition's frames out of both its shots."""
        record = segment(video, device=self.detector.device.type)
        frames = part or range(record.video.frames)
        return first_and_last([b.span for b in record.levels["shot"].boundaries if b.frame in frames[1:]], frames)


def _gradual(shots: np.ndarray) -> Tensor:
    return torch.from_numpy(np.append(False, shots[1:, 0] - shots[:-1, 1] > GRADUAL_FRAMES))


def _shot_places(rows: int, shots: int) -> np.ndarray:
    """A scene that starts with a shot's first row ends with the shot before."""
    return np.arange(rows) * shots / rows - 1


def _excerpt(video: Path, part: tuple[float, float] | None) -> Excerpt:
    if part is None:
        return WHOLE
    timeline = _opened(video).timeline
    times = [timeline.time(frame) for frame in range(len(timeline))]
    first, end = np.searchsorted(times, np.subtract(part, 1e-4)).tolist()
    if first >= end:
        raise VideoError(f"{video}: it has no frame from {part[0]:g} s to {part[1]:g} s")
    return Excerpt(range(first, end))


def _opened(video: Path) -> VideoFile:
    return _kept_open(video.absolute(), video.stat().st_mtime_ns if video.exists() else 0)


@lru_cache(1)  # a video's parts come one after another, and share its index
def _kept_open(video: Path, changed: int) -> VideoFile:
    return VideoFile(video)
