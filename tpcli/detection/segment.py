"""From a video to its record."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from tpcli.core.content import Content
from tpcli.core.errors import SettingError
from tpcli.core.progress import Progress, silent
from tpcli.core.record import Level, Record
from tpcli.core.settings import NO_CONTROLS, AudioTrack, Controls, Crop, DetectSettings, Titling
from tpcli.core.times import Rate, Ruler
from tpcli.core.transcript import Caption
from tpcli.detection.choices import Choice, choose_models, choose_track
from tpcli.detection.excerpts import Placing, with_context, within
from tpcli.detection.words import find_words, sentences_in, sound_of, wanted_seconds, words_if_any
from tpcli.editing.shaping import shape, start_timecode, wanted_frames
from tpcli.editing.titles import with_titles
from tpcli.features.extractors import encoder_for, extractor_of, needs_of
from tpcli.video.display import Window
from tpcli.video.file import VideoFile
from tpcli.video.frames import WHOLE, Excerpt, Frame, Needs
from tpcli.video.hardware import check_hardware
from tpcli.video.inputs import Input, Source, open_arrays, open_input
from tpcli.video.probe import Header
from tpcli.video.source import decoding
from tpcli.video.timeline import Timeline
from tpcli.video.worker import decoding_in_worker, worth_a_process
from tpcli.words.sources import check_fit

log = logging.getLogger(__name__)


def segment(
    video: str | PathLike[str] | Iterable[Any],
    level: str = "shot",
    *,
    rate: Rate | None = None,
    model: str | Path | Sequence[str | Path] | None = None,
    threshold: float | None = None,
    device: str = "auto",
    encoder: str | PathLike[str] | None = None,
    controls: Controls = NO_CONTROLS,
    crop: str | None = None,
    hwaccel: str | None = None,
    audio_track: AudioTrack = "first",
    decode_process: bool = False,
    subtitles: str | PathLike[str] | None = None,
    titles: bool = False,
    title_server: str | None = None,
    title_model: str | None = None,
    progress: Progress = silent,
) -> Record:
    """Find a video's shots, events or scenes ("all" finds the three), or its chapters. No result is saved.

    `video` is a path, numbered pictures such as "shot/%04d.png", an http or https address, "-" for standard input,
    or any iterable of uint8 [height, width, RGB] arrays or tensors. Pictures and arrays need their frame `rate`.
    `model` is a bundled name, a weights file or a folder that `train` wrote, or several of those for several levels.
    `encoder` is a folder that holds the image encoder of the event and scene levels, which is otherwise fetched once.
    `crop`, as WIDTH:HEIGHT:LEFT:TOP, is the part of the picture that the models see.
    `hwaccel` names a kind of device to decode on, such as "cuda".
    `audio_track` counts from 0 among the audio tracks; with None the models hear nothing.
    With `decode_process`, a second Python decodes a long file, as for the commands. The record is the same.
    `subtitles` is a file, "speech" or "none". By default the words are those of a file beside the video, of a text
    track or, for chapters, of the speech. `titles` gives titles to scenes too. `title_server` is the address of an
    OpenAI-compatible server at which `title_model` makes the titles.
    """
    models = (model,) if isinstance(model, str | Path) else tuple(model or ())
    folder = None if encoder is None else Path(encoder)
    settings = DetectSettings(
        level,
        models,
        threshold,
        controls,
        crop,
        audio_track,
        rate,
        device,
        folder,
        hwaccel,
        decode_process,
        subtitles if subtitles is None or isinstance(subtitles, str) else Path(subtitles),
        Titling(titles, title_server, title_model),
    )
    check_settings(settings)
    if not isinstance(video, str | PathLike):
        return find_record(open_arrays(video, settings), settings, progress)
    if (given := Input.parse(video)).kind != "pictures" and rate is not None:
        raise SettingError(f"{given.name}: it has its own frame rate; a rate is for numbered pictures or arrays")
    with open_input(given, settings, progress) as source:
        return find_record(source, settings, progress)


def check_settings(settings: DetectSettings) -> None:
    """Refuse, before any video is opened, what would fail for every video."""
    if settings.crop is not None:
        Crop.parse(settings.crop)
    check_hardware(settings.hwaccel)
    settings.controls.check_threshold(settings.threshold)
    needs_of(choice.preset for choice in choose_models(settings.level, settings.model, settings.threshold).values())


def find_record(source: Source, settings: DetectSettings, progress: Progress) -> Record:
    path, header, controls = source.path, source.header, settings.controls
    choices = choose_models(settings.level, settings.model, settings.threshold)
    presets = [choice.preset for choice in choices.values()]
    needs = replace(needs_of(presets, choose_track(settings.audio_track, path, header)), sharpness=True)
    timecode = start_timecode(controls, path, header.rate) or header.timecode
    window = None if settings.crop is None else _window(Crop.parse(settings.crop), path, header)
    words_first = settings.needs_words or any(extractor_of(preset).words for preset in presets)
    transcript = None
    if words_first:
        transcript = find_words(source, settings, progress) if settings.needs_words else words_if_any(source, settings)
    encoder_file, captions = encoder_for(presets, settings.encoder), transcript.captions if transcript else ()
    run = _Run(source, settings, choices, needs, window, encoder_file, captions, progress)
    record, ruler = run.record(settings.level, controls, timecode)
    if transcript and not isinstance(source, VideoFile):  # whose length is known only now
        check_fit(transcript, record.video, whole=settings.level == "chapter")
    if not words_first:
        transcript = words_if_any(source, settings, record.video)
    record = replace(record, transcript=transcript)
    if "chapter" in choices:
        record = replace(record, levels=record.levels | {"chapter": run.chapters(record, ruler)})
    return with_titles(shape(record, controls, ruler), settings.titling)


@dataclass(frozen=True)
class _Run:
    source: Source
    settings: DetectSettings
    choices: dict[str, Choice]
    needs: Needs
    window: Window | None
    encoder_file: Path | None
    captions: tuple[Caption, ...]
    progress: Progress

    def record(self, asked: str, controls: Controls, timecode: str | None) -> tuple[Record, Ruler]:
        """Of a file, only the part between the controls' start and end is read, with its context."""
        source, is_part = self.source, (controls.start, controls.end) != (None, None)
        if isinstance(source, VideoFile) and not source.header.width:
            ruler = self._ruler(source.timeline, timecode)
            if ruler.video.cut_short:
                log.warning("%s: cut short: only its first %.2f s are there", source.path, ruler.video.duration)
            return Record(ruler.video, {}, asked), ruler
        if is_part and isinstance(source, VideoFile):
            ruler = self._ruler(source.timeline, timecode)
            presets = [choice.preset for choice in self.choices.values()]
            excerpt = with_context(wanted_frames(controls, ruler), source.timeline, presets)
            timeline, levels, content = self._find(excerpt, ruler.time(excerpt.frames.start if excerpt.frames else 0))
            placing = Placing(timeline, source.timeline)
            levels = {name: placing.level(found) for name, found in levels.items()}
            content = placing.content(content)
            if source.ending.cut_short:
                log.warning("%s: cut short: only its first %.2f s are there", source.path, ruler.video.duration)
                ruler = self._ruler(source.timeline, timecode)
        else:
            timeline, levels, content = self._find(WHOLE)
            ruler = self._ruler(timeline, timecode)
        if is_part:
            part = wanted_frames(controls, ruler)
            levels = {name: within(found, part) for name, found in levels.items()}
        return Record(ruler.video, levels, asked, content), ruler

    def chapters(self, record: Record, ruler: Ruler) -> Level:
        """`record` has the words, and the shots of a video that has a picture."""
        from tpcli.detection.chapters import find_chapters  # these import torch
        from tpcli.detection.pipeline import loaded
        from tpcli.model.devices import choose_device, watching_gpu

        assert record.transcript
        settings, part, task = self.settings, wanted_seconds(self.settings, ruler), f"Reading {self.source.path.name}"
        sentences = sentences_in(record.transcript, part, self.source.path)
        sound = sound_of(self.source, settings, record.video.origin, part[1])
        self.progress(task, 0, 1)
        with watching_gpu():
            detector = loaded(self.choices["chapter"], choose_device(settings.device))
            level = find_chapters(detector, settings.threshold, record, ruler, part, sentences, sound)
        self.progress(task, 1, 1)
        return level

    def _find(self, excerpt: Excerpt, start: float = 0) -> tuple[Timeline, dict[str, Level], Content]:
        """`start` is the time of the excerpt's first frame."""
        expected = len(excerpt.frames) if excerpt.frames else self.source.header.expected_frames
        self._report(0, expected)
        with self._decoding(replace(excerpt, window=self.window)) as batches:
            from tpcli.detection.pipeline import find_levels  # imports torch, while the decoder is already at work

            timeline, levels, content = find_levels(
                batches,
                self.choices,
                self.settings.device,
                self.encoder_file,
                lambda done: self._report(done, expected),
                self.settings.signature or "duplicate" in self.settings.controls.drop,
                [Caption(c.start - start, c.end - start, c.text) for c in self.captions],
            )
        self._report(len(timeline), len(timeline))
        return timeline, levels, content

    def _decoding(self, excerpt: Excerpt) -> AbstractContextManager[Iterator[list[Frame]]]:
        source = self.source
        if self.settings.decode_process and isinstance(source, VideoFile) and worth_a_process(source, excerpt):
            return decoding_in_worker(source, self.needs, excerpt)
        return decoding(source, self.needs, excerpt)

    def _ruler(self, timeline: Timeline, timecode: str | None) -> Ruler:
        return Ruler(replace(self.source.describe(timeline), timecode=timecode), timeline.time)

    def _report(self, done: int, total: int | None) -> None:
        self.progress(f"Segmenting {self.source.path.name}", done, total)


def _window(crop: Crop, path: Path, header: Header) -> Window:
    width, height = header.width, header.height
    if crop.left + crop.width > width or crop.top + crop.height > height:
        raise SettingError(f"{path}: --crop {':'.join(map(str, crop))} passes the edge of its {width}x{height} picture")
    return Window(crop.left / width, crop.top / height, crop.width / width, crop.height / height)
