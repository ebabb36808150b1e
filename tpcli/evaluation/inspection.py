"""Looking inside a model on one window of a video, for the paper's figures 6 and 7."""

import math
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from tpcli.core.errors import ModelError, SettingError
from tpcli.core.progress import Progress, silent
from tpcli.core.record import Record
from tpcli.core.settings import AudioTrack, DetectSettings
from tpcli.core.times import Ruler, Time
from tpcli.datasets.media import Layout, Reader
from tpcli.datasets.published.item import Item
from tpcli.datasets.source import Source
from tpcli.datasets.stored import StoredRows
from tpcli.detection.chapters import chapter_rows
from tpcli.detection.choices import choose_models, choose_track, for_video
from tpcli.detection.segment import find_record
from tpcli.detection.windows import detect, window_at
from tpcli.detection.words import find_words, sentences_in, sound_of
from tpcli.features.extractors import extractor_of
from tpcli.features.rows import Rows
from tpcli.model.detector import Detector
from tpcli.model.devices import choose_device, watching_gpu
from tpcli.model.heads import Estimates
from tpcli.model.presets import POSITIONS_A_SAMPLE, Preset
from tpcli.model.zoo import find_model, load_model
from tpcli.video.file import VideoFile
from tpcli.video.pace import LONGEST_STRIDE, SHORTEST_GAP

PICTURES = 10
CUE_REACH = 40  # positions; further than any cue looks


@dataclass(frozen=True)
class View:
    """One window. Positions count from its start, and those past the video's end are left out."""

    title: str
    preset: Preset
    threshold: float
    frames: np.ndarray  # [positions]: the frame at which each lies
    pictures: list[tuple[int, np.ndarray]]  # a few, with their positions
    coherence: np.ndarray  # [positions], from 0 to 1
    boundary_region: np.ndarray  # the K positions that rank highest
    locations: np.ndarray  # of the N_p proposals
    scores: np.ndarray
    attention: list[np.ndarray]  # [M, N] for each encoder layer, columns in ranked order


@watching_gpu()
def look_inside(
    video: Path,
    level: str | None = None,
    model: str | None = None,
    at: Time | None = None,
    threshold: float | None = None,
    *,
    device: str = "auto",
    encoder: Path | None = None,
    audio_track: AudioTrack = "first",
    subtitles: str | None = None,
    progress: Progress = silent,
) -> View:
    """The window is the one around `at`, or else the one with the most boundaries."""
    own = for_video(find_model(model)).level if model else None
    if level and own and level != own:
        raise ModelError(f"{model}: this model finds {own}s; use it with --level {own}")
    level = level or own or "shot"
    choice, file = (
        choose_models(level, [model] if model else [], threshold)[level],
        VideoFile(video, or_audio=level == "chapter"),
    )
    ruler, track = file.ruler(), choose_track(audio_track, video, file.header)
    if (middle := None if at is None else ruler.frame_at(at)) is not None and middle >= ruler.video.frames:
        raise SettingError(f"{video}: --at {at} is past its end, at {ruler.video.duration:.2f} s")
    detector = load_model(choice.path).to(choose_device(device))
    part = _part(detector, ruler, middle)
    reader = Reader(
        detector, Source((), encoder=encoder), False, lambda n: progress(f"Reading {video.name}", n, len(part)), track
    )
    with tempfile.TemporaryDirectory() as folder, torch.inference_mode():
        rows = StoredRows(Path(folder, "rows"), detector.preset.cue_width, np.float32)
        if level == "chapter":
            settings = DetectSettings(level, audio_track=audio_track, device=device, subtitles=subtitles)
            frames = _store_sentences(rows, detector, file, settings, progress)
        else:
            seconds = None if len(part) == ruler.video.frames else (ruler.time(part.start), ruler.time(part.stop))
            item = Item(video.name, "shot" if level == "scene" else "frame", [], video=video, part=seconds)
            frames = part.start + _frames_of(reader.store(item, video, rows))
        centre = _busiest(detector, rows, choice.threshold) if middle is None else int(np.searchsorted(frames, middle))
        window_around = _two_pace_window if detector.preset.backbone.slow_cues else _window
        window, own_rows = window_around(detector, rows, centre)
        prediction = detector.perceiver(window[None, :, :-1], window[None, :, -1])
    frames, answer = frames[own_rows], prediction.layers[-1]
    coherence, locations = window[: len(frames), -1].cpu(), answer.location[0].cpu().numpy()
    if detector.preset.backbone.slow_cues:  # whose window has its positions by sample, and padding among them
        real = np.flatnonzero(own_rows >= 0)
        shown = real[own_rows[real].argsort(kind="stable")]
        frames, coherence = frames[shown], coherence[shown]
        locations = np.interp(locations, own_rows[shown], np.arange(len(shown)))
    return View(
        title=f"{video.name}: {detector.name}",
        preset=detector.preset,
        threshold=choice.threshold,
        frames=frames,
        pictures=_pictures(file, frames) if file.header.width else [],
        coherence=coherence.sigmoid().numpy(),
        boundary_region=coherence.argsort(descending=True)[: detector.preset.perceiver.boundary_queries].numpy(),
        locations=locations,
        scores=answer.logit[0].sigmoid().cpu().numpy(),
        attention=[layer[0].cpu().numpy() for layer in prediction.attention],
    )


def _store_sentences(
    rows: StoredRows, detector: Detector, file: VideoFile, settings: DetectSettings, progress: Progress
) -> np.ndarray:
    """Returns the frame at which each sentence starts."""
    transcript, ruler = find_words(file, settings, progress), file.ruler()
    video, shots = ruler.video, DetectSettings(device=settings.device)
    record = Record(video, {}, "chapter") if video.audio_only else find_record(file, shots, progress)
    sentences = sentences_in(transcript, (0, video.duration), file.path)
    rows.write(
        [chapter_rows(detector, record, ruler, sentences, sound_of(file, settings, video.origin, video.duration))]
    )
    return np.array([ruler.within(0, sentence.start) for sentence in sentences]).clip(max=video.frames - 1)


def _window(detector: Detector, rows: Rows, centre: int) -> tuple[Tensor, np.ndarray]:
    """The encoded window around a row, and the row of each of its positions."""
    length, context = detector.preset.perceiver.window, detector.backbone.context
    start = max(0, min(centre - length // 2, len(rows) - length))
    first = max(0, start - context)
    encoded = detector.backbone.encode(rows[first : start + length + context]).positions
    return window_at(encoded, start - first, length), np.arange(start, min(start + length, len(rows)))


def _two_pace_window(detector: Detector, rows: Rows, centre: int) -> tuple[Tensor, np.ndarray]:
    """The same, where padding has the row -1."""
    length, width = detector.preset.perceiver.window, detector.preset.backbone.width
    reach = (length // POSITIONS_A_SAMPLE + detector.backbone.context) * LONGEST_STRIDE
    first = max(0, centre - reach)
    encoded = detector.backbone.encode(rows[first : centre + reach], start=first).positions
    middle = POSITIONS_A_SAMPLE * int((encoded[::POSITIONS_A_SAMPLE, width] < centre).sum())
    window = window_at(encoded, max(0, min(middle - length // 2, len(encoded) - length)), length)
    own = Estimates.from_columns(window[:, width:-1].cpu())
    return window, own.frame.round().long().clamp(min=0).where(own.inside > 0, -1).numpy()


def _part(detector: Detector, ruler: Ruler, middle: int | None) -> range:
    """The frames that the window depends on. A scene depends on the whole film."""
    preset, video = detector.preset, ruler.video
    if middle is None or preset.level == "scene":
        return range(video.frames)
    positions = preset.perceiver.window + detector.backbone.context + CUE_REACH
    sampled = extractor_of(preset).pictures
    reach = round(positions * (max(1, float(video.rate) / sampled.per_second) if sampled else preset.stride))
    if preset.backbone.slow_cues:
        reach = positions * math.ceil(float(video.rate) * SHORTEST_GAP)
    return range(max(0, middle - reach), min(video.frames, middle + reach))


def _frames_of(layout: Layout) -> np.ndarray:
    """A shot's rows lie evenly inside it."""
    if not len(layout.shots):
        return layout.places.astype(int)
    each = len(layout.places) // len(layout.shots)
    first, last = layout.shots.T[..., None]
    return (first + (last - first) * (np.arange(each) + 0.5) / each).astype(int).ravel()


def _busiest(detector: Detector, rows: Rows, threshold: float) -> int:
    """The middle of the window whose central half holds the highest total score."""
    found, reach = [p for p in detect(detector, rows) if p.score >= threshold], detector.preset.perceiver.window // 4
    scores = np.bincount([round(p.position) for p in found], [p.score for p in found], len(rows))
    return int(np.convolve(scores, 1 + np.bartlett(2 * reach + 1))[reach : reach + len(rows)].argmax())


def _pictures(file: VideoFile, frames: np.ndarray) -> list[tuple[int, np.ndarray]]:
    shown = min(PICTURES, len(frames))
    positions = {int(frames[place]): place for place in (int((n + 0.5) * len(frames) / shown) for n in range(shown))}
    return [(positions[frame], picture) for frame, picture in file.pictures_at(positions, 192)]
