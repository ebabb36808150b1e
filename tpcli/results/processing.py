"""The one path from an input to its saved files. `tpcli segment` takes it for one video, and so does every worker."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path

from tpcli.clips.report import ClipFacts
from tpcli.core.content import Signature
from tpcli.core.errors import SettingError
from tpcli.core.files import encoded
from tpcli.core.keys import cache_key, changed_fields
from tpcli.core.outputs import OutputFolder
from tpcli.core.progress import Progress, silent
from tpcli.core.record import SUFFIX, Record
from tpcli.core.record_json import parse_record, read_record
from tpcli.core.settings import NO_CONTROLS, Controls, DetectSettings
from tpcli.core.time_limit import time_limit
from tpcli.core.times import parse_rate
from tpcli.core.transcript import NO_WORDS
from tpcli.core.tuning import tune_process
from tpcli.detection.choices import Choice, choose_models
from tpcli.detection.segment import check_settings, find_record
from tpcli.editing.corrections import with_corrections
from tpcli.editing.duplicates import without_duplicates
from tpcli.export.formats import WITH_PICTURES
from tpcli.features.extractors import encoder_for
from tpcli.model.pretrained import find_encoder
from tpcli.model.zoo import bundled_models, model_name
from tpcli.results.destination import Destination
from tpcli.results.saving import Saved, check_destination, save_results, saved_record
from tpcli.video.download import current_version
from tpcli.video.inputs import Download, Input, Source, open_input, origin_of
from tpcli.video.probe import fingerprint
from tpcli.words.sources import subtitle_file

RESULTS_VERSION = 3  # raise it when the same models and settings give other results, so that a rerun makes them again
LINK_TO_VIDEO = frozenset({"html", "otio", "fcp7", "fcpxml"})  # the formats that point at the video's file
READ_VIDEO = WITH_PICTURES | LINK_TO_VIDEO
USE_CLIP_SETTINGS = frozenset({"clips", "still", "chaptered"})


@dataclass(frozen=True)
class Plan:
    """What is asked of every input of a command."""

    settings: DetectSettings
    destination: Destination
    redo: bool = False  # or else a video that an earlier run finished is skipped
    timeout: float | None = None  # seconds for each video
    save: bool = True  # or else the record is only found and returned, so that a batch can look for duplicates

    def check(self, inputs: Sequence[Input]) -> None:
        """Refuse once what would fail for every video, and fetch the image encoder before workers race for it."""
        destination, of_kind = self.destination, {given.kind: given.name for given in reversed(inputs)}
        destination.check(len(inputs), len(self.settings.levels))
        again = next((name for name in (*destination.formats, destination.text_format) if name in READ_VIDEO), None)
        if again and (pipe := of_kind.get("pipe")):
            raise SettingError(f"{pipe}: {again} must read the video again, which a pipe cannot give; name a file")
        if again and destination.folder is None and (address := of_kind.get("address")):
            raise SettingError(f"{address}: {again} needs a copy of the video beside it; give --out a folder")
        if "chaptered" in destination.formats and (pictures := of_kind.get("pictures")):
            raise SettingError(f"{pictures}: chaptered copies a video's file, and numbered pictures have none")
        if self.settings.rate is not None and parse_rate(self.settings.rate) and "pictures" not in of_kind:
            raise SettingError("--rate is for numbered pictures, such as shot/%04d.png, and no input names any")
        if len(inputs) > 1 and subtitle_file(None, self.settings.subtitles):
            raise SettingError("--subtitles FILE is for one video; for several, put each one's file beside it")
        check_settings(self.settings)
        self._models()
        if "embeddings" in destination.formats:
            find_encoder(destination.encoder)

    def key(self, given: Input, content: str | None) -> str:
        """A digest of all that decides a video's results. They name the video, so its place is part of that."""
        settings, destination, (choices, encoder) = self.settings, self.destination, self._models()
        return cache_key(
            RESULTS_VERSION,
            path=given.absolute().video,
            video=content,
            rate=str(parse_rate(settings.rate)) if given.kind == "pictures" and settings.rate else None,
            level=settings.level,
            models=[(model_name(c.path), fingerprint(c.path), c.preset.extractor, c.threshold) for c in choices],
            encoder=encoder and fingerprint(encoder),
            controls=changed_fields(settings.controls),
            crop=settings.crop,
            audio_track=None if settings.audio_track == "first" else str(settings.audio_track),
            formats=sorted(destination.formats),
            clips=None if USE_CLIP_SETTINGS.isdisjoint(destination.formats) else changed_fields(destination.clips),
            reel=destination.reel,
            **self._words(given),
        )

    def absolute(self) -> "Plan":
        """The same plan for a worker that does not share the current folder."""
        settings, folder = self.settings, self.destination.folder
        models = tuple(name if name in bundled_models() else Path(name).absolute() for name in settings.model)
        settings = replace(settings, model=models, encoder=settings.encoder and settings.encoder.absolute())
        if file := subtitle_file(None, settings.subtitles):
            settings = replace(settings, subtitles=file.absolute())
        destination = replace(self.destination, folder=folder and folder.absolute(), encoder=settings.encoder)
        return replace(self, settings=settings, destination=destination)

    def _words(self, given: Input) -> dict[str, object]:
        settings = self.settings
        file = subtitle_file(Path(given.video) if given.kind == "file" else None, settings.subtitles)
        words = fingerprint(file) if file and file.is_file() else str(settings.subtitles)
        return {"words": words, "titling": changed_fields(settings.titling)}

    def _models(self) -> tuple[list[Choice], Path | None]:
        choices = list(choose_models(self.settings.level, self.settings.model, self.settings.threshold).values())
        return choices, encoder_for((choice.preset for choice in choices), self.settings.encoder)


def process(given: Input, plan: Plan, progress: Progress = silent, alone: bool = True) -> Saved:
    """A process that is `alone` has no other to report for it."""
    tune_process()
    if plan.timeout is None:
        return _process(given, plan, progress)
    import_module("tpcli.detection.pipeline")  # with torch, which must neither count nor be interrupted
    with time_limit(given.name, plan.timeout, last_words=alone):
        return _process(given, plan, progress)


def _process(given: Input, plan: Plan, progress: Progress) -> Saved:
    content = given.fingerprint()
    if plan.destination.folder is None:
        with open_input(given, plan.settings, progress) as source:
            return Saved(find_record(source, plan.settings, progress))
    folder = plan.destination.folder / given.folder
    if given.kind == "address" and not plan.redo and (folder / (given.stem + SUFFIX)).is_file():
        content = current_version(given.video)
    job = _Job(given, plan, folder, content, progress)
    if not plan.save:
        return Saved(job.find())
    return (None if plan.redo else job.finished()) or job.save()


class _Job:
    """One video and its output folder, in whose hidden files work is kept for a rerun or for a batch's second pass."""

    def __init__(self, given: Input, plan: Plan, folder: Path, content: str | None, progress: Progress) -> None:
        self.given, self.stem, self.settings, self.progress = given, given.stem, plan.settings, progress
        self.destination, self.redo = replace(plan.destination, folder=folder), plan.redo
        self.output = OutputFolder(folder, overwrite=plan.destination.overwrite)
        self._key_of = partial(plan.key, given)
        self.key = self._key_of(content)

    @property
    def results_key(self) -> str:
        return cache_key(RESULTS_VERSION, key=self.key, duplicates=self.given.duplicates)

    def finished(self) -> Saved | None:
        if (report := self.output.finished(self.stem, self.results_key)) is None:
            return None
        clips = {level: [[ClipFacts(**clip) for clip in own] for own in parts] for level, parts in report.items()}
        record = read_record(self.output.folder / (self.stem + SUFFIX))
        return Saved(self._with_signature(record) if self.settings.signature else record, clips=clips, skipped=True)

    def save(self) -> Saved:
        given, settings, destination = self.given, self.settings, self.destination
        with self._opened() as source:
            needs_scores = "scores" in destination.formats  # which a record does not keep
            record = (None if given.duplicates is None or needs_scores else self._kept()) or self._found(
                source, settings
            )
            record = without_duplicates(record, given.duplicates or {})
            saved = save_results(record, destination, self.stem, settings, self.progress, True, given.duplicates)
        # A skipped video is listed from its record, which keeps corrected levels as they were before any shaping.
        is_listable = saved.record is record or (settings.controls, settings.threshold) == (NO_CONTROLS, None)
        if is_listable and not record.video.cut_short:
            report = {
                level: [[clip._asdict() for clip in own] for own in parts] for level, parts in saved.clips.items()
            }
            self.output.mark_finished(self.stem, self.results_key, saved.paths, report)
        return saved

    def find(self) -> Record:
        """The record as it would be exported, with its signature. No result is written."""
        if self.redo or (record := self._kept()) is None:
            with self._opened() as source:
                record = self._found(source, self.settings)
            self.output.keep(self.stem, "found", self.key, encoded(record.to_json()))
        earlier = saved_record(self.output.folder / (self.stem + SUFFIX))
        return with_corrections(self._with_signature(record), earlier, self.settings)[1]

    @contextmanager
    def _opened(self) -> Iterator[Source]:
        destination = self.destination
        keep_copy = not LINK_TO_VIDEO.isdisjoint((*destination.formats, destination.text_format))
        with open_input(self.given, self.settings, self.progress, self.output, keep_copy) as source:
            if isinstance(source, Download):  # if its server cannot tell of a change, only another download can
                self.key = self._key_of(source.version or fingerprint(source.path))
            destination.check_picture(source.path, bool(source.header.width))
            check_destination(origin_of(source), destination, self.stem, self.settings.levels)
            yield source

    def _found(self, source: Source, settings: DetectSettings) -> Record:
        record = find_record(source, settings, self.progress)
        if record.content and (signature := record.content.signature):
            self.output.keep(self.stem, "signature", self.key, b"%r\n%b" % (signature.start, signature.pictures))
        return record

    def _kept(self) -> Record | None:
        with suppress(ValueError, KeyError, TypeError):
            return parse_record(json.loads(self.output.kept(self.stem, "found", self.key) or b""))
        return None

    def _with_signature(self, record: Record) -> Record:
        """An earlier run that had no manifest kept none. The shot level is then the quickest way to the same frames."""
        if record.content is None or record.content.signature:
            return record
        if (kept := self.output.kept(self.stem, "signature", self.key)) is None:
            own = self.settings
            part = Controls(own.controls.start, own.controls.end, timecode=own.controls.timecode)
            quick = DetectSettings(
                controls=part, crop=own.crop, rate=own.rate, device=own.device, subtitles=NO_WORDS, signature=True
            )
            with open_input(self.given, own, self.progress, self.output) as source:
                content = self._found(source, quick).content
            return replace(record, content=replace(record.content, signature=content.signature if content else None))
        start, _, pictures = kept.partition(b"\n")
        return replace(record, content=replace(record.content, signature=Signature(pictures, float(start))))
