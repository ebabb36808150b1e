"""What is asked of every video in a batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tpcli.batch.jobs import Job
from tpcli.clips import require_ffmpeg
from tpcli.core.errors import SettingError
from tpcli.core.keys import cache_key, changed_fields
from tpcli.core.record import LEVELS, PIPE
from tpcli.core.sequences import ImageSequence
from tpcli.core.settings import AudioTrack, ClipSettings, Controls, Crop
from tpcli.core.times import parse_rate
from tpcli.detection.choices import Choice, choose_models
from tpcli.export import VIDEOS, WITH_PICTURES
from tpcli.export.naming import check_reel
from tpcli.features.extractors import encoder_for, needs_of
from tpcli.model.zoo import bundled_models, model_name
from tpcli.video.hardware import check_hardware
from tpcli.video.probe import fingerprint

RESULTS_VERSION = 1  # raise it when the same models and settings give other results, so that a rerun makes them again
LINK_TO_VIDEO = frozenset({"html", "otio", "fcp7", "fcpxml"})  # the formats that point at the video's file
READ_VIDEO = WITH_PICTURES | LINK_TO_VIDEO | {"edl-audio"}
USE_CLIP_SETTINGS = frozenset({"clips", "still", "chaptered"})


@dataclass(frozen=True)
class Plan:
    level: str
    model: tuple[str, ...]
    threshold: float | None
    device: str
    encoder: Path | None
    controls: Controls
    crop: str | None
    hwaccel: str | None
    out: Path | None  # None saves nothing
    formats: tuple[str, ...]
    clips: ClipSettings
    overwrite: bool
    redo: bool
    audio_track: AudioTrack = "first"
    rate: str | None = None  # of numbered pictures
    reel: str | None = None
    timeout: float | None = None  # seconds for each video
    text_format: str = ""  # of the file or of standard output that the caller writes

    @property
    def levels(self) -> tuple[str, ...]:
        return LEVELS if self.level == "all" else (self.level,)

    @property
    def writes_video(self) -> bool:
        return not set(VIDEOS).isdisjoint(self.formats)

    @property
    def keeps_downloads(self) -> bool:
        """The caller writes its text when the work is done, and may need the video for that."""
        return not LINK_TO_VIDEO.isdisjoint(self.formats) or self.text_format in READ_VIDEO

    def rate_of(self, video: Path) -> str | None:
        return self.rate if ImageSequence.named_by(video) else None

    def check_inputs(self, jobs: Sequence[Job]) -> None:
        """Refuse a format that needs a second read which an input cannot give, and a rate with no use."""
        again = [name for name in (*self.formats, self.text_format) if name in READ_VIDEO]
        if again and jobs[0].is_pipe:
            raise SettingError(f"{PIPE}: {again[0]} must read the video again, which a pipe cannot give; name a file")
        if again and self.out is None and (address := next((job.video for job in jobs if job.is_address), None)):
            raise SettingError(f"{address}: {again[0]} needs a copy of the video beside it; give --out a folder")
        pictures = next((job.video for job in jobs if job.named and ImageSequence.named_by(Path(job.video))), None)
        if pictures and "chaptered" in self.formats:
            raise SettingError(f"{pictures}: chaptered copies a video's file, and numbered pictures have none")
        if self.rate is not None:
            parse_rate(self.rate)
            if not pictures:
                raise SettingError("--rate is for numbered pictures, such as shot/%04d.png, and no input names any")

    def check(self) -> None:
        """Refuse once what would fail for every video, and fetch the image encoder before workers race for it."""
        if "clips" in self.formats:
            require_ffmpeg()
        if self.crop is not None:
            Crop.parse(self.crop)
        check_reel(self.reel)
        check_hardware(self.hwaccel)
        self.controls.check_threshold(self.threshold)
        choices, _ = self._models()
        needs_of(choice.preset for choice in choices)

    def key(self, video: Path | str) -> str:
        """A digest of all that decides a video's results. They name the video, so its place is part of that.

        A text is an address or a pipe, whose content is not known beforehand.
        """
        choices, encoder = self._models()
        rate = self.rate_of(video) if isinstance(video, Path) else None
        return cache_key(
            RESULTS_VERSION,
            path=str(video.absolute()) if isinstance(video, Path) else video,
            video=fingerprint(video) if isinstance(video, Path) else None,
            rate=rate and str(parse_rate(rate)),
            level=self.level,
            models=[(model_name(c.path), fingerprint(c.path), c.preset.extractor, c.threshold) for c in choices],
            encoder=encoder and fingerprint(encoder),
            controls=changed_fields(self.controls),
            crop=self.crop,
            audio_track=None if self.audio_track == "first" else str(self.audio_track),
            formats=sorted(set(self.formats)),
            clips=None if USE_CLIP_SETTINGS.isdisjoint(self.formats) else changed_fields(self.clips),
            reel=self.reel,
        )

    def absolute(self) -> "Plan":
        """The same plan for a worker that does not share the current folder."""
        return replace(
            self,
            model=tuple(name if name in bundled_models() else str(Path(name).absolute()) for name in self.model),
            encoder=self.encoder and self.encoder.absolute(),
            out=self.out and self.out.absolute(),
        )

    def _models(self) -> tuple[list[Choice], Path | None]:
        choices = list(choose_models(self.level, self.model, self.threshold).values())
        return choices, encoder_for((choice.preset for choice in choices), self.encoder)
