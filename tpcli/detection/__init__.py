"""From a video to its record."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from tpcli.core.errors import SettingError
from tpcli.core.progress import Progress, silent
from tpcli.core.record import Record
from tpcli.core.settings import NO_CONTROLS, AudioTrack, Controls, Crop
from tpcli.core.times import Ruler
from tpcli.detection.audio_track import choose_track
from tpcli.detection.choices import choose_models
from tpcli.detection.excerpts import Placing
from tpcli.detection.shaping import shape, start_timecode, wanted_frames
from tpcli.features.extractors import encoder_for, needs_of
from tpcli.video.display import Window
from tpcli.video.file import VideoFile
from tpcli.video.frames import Excerpt
from tpcli.video.hardware import check_hardware
from tpcli.video.probe import Header
from tpcli.video.source import decoding


def segment(
    video: str | PathLike[str],
    level: str = "shot",
    *,
    model: str | Path | Sequence[str | Path] | None = None,
    threshold: float | None = None,
    device: str = "auto",
    encoder: str | PathLike[str] | None = None,
    controls: Controls = NO_CONTROLS,
    crop: str | None = None,
    hwaccel: str | None = None,
    audio_track: AudioTrack = "first",
    progress: Progress = silent,
) -> Record:
    """Find a video's shots, events or scenes ("all" finds the three) in one decode. Nothing is written.

    `model` is a bundled name, a weights file or a folder that `train` wrote, or several of those for several levels.
    `encoder` is a folder that holds the image encoder of the event and scene levels, which is otherwise fetched once.
    `crop`, as WIDTH:HEIGHT:LEFT:TOP, is the part of the picture that the models see.
    `hwaccel` names a kind of device to decode on, such as "cuda".
    `audio_track` counts from 0 among the audio tracks; with None the models hear nothing.
    """
    path = Path(video)
    check_hardware(hwaccel)
    controls.check_threshold(threshold)
    file = VideoFile(path, hardware=hwaccel)
    header = file.header
    track = choose_track(audio_track, path, header)
    timecode = start_timecode(controls, path, header.rate) or header.timecode
    excerpt, whole = Excerpt(window=None if crop is None else _window(Crop.parse(crop), path, header)), None
    choices = choose_models(level, [model] if isinstance(model, str | Path) else model or [], threshold)
    presets = [choice.preset for choice in choices.values()]
    encoder_file = encoder_for(presets, None if encoder is None else Path(encoder))
    task, expected = f"Segmenting {path.name}", header.expected_frames
    progress(task, 0, expected)
    if (controls.start, controls.end) != (None, None):
        whole = file.timeline
        part = wanted_frames(controls, Ruler(replace(file.describe(whole), timecode=timecode), whole.time))
        excerpt, expected = replace(excerpt, frames=part), len(part)
    with decoding(file, needs_of(presets, track), excerpt) as batches:
        from tpcli.detection.pipeline import find_levels  # imports torch, while the decoder is already at work

        timeline, levels, content = find_levels(
            batches, choices, device, encoder_file, lambda n: progress(task, n, expected)
        )
    progress(task, len(timeline), len(timeline))
    if whole:
        placing = Placing(timeline, whole)
        levels = {name: placing.level(found) for name, found in levels.items()}
        content, timeline = placing.content(content), whole
    record = Record(replace(file.describe(timeline), timecode=timecode), levels, level, content)
    return shape(record, controls, Ruler(record.video, timeline.time))


def _window(crop: Crop, path: Path, header: Header) -> Window:
    width, height = header.width, header.height
    if crop.left + crop.width > width or crop.top + crop.height > height:
        raise SettingError(f"{path}: --crop {':'.join(map(str, crop))} passes the edge of its {width}x{height} picture")
    return Window(crop.left / width, crop.top / height, crop.width / width, crop.height / height)
