"""What is asked of every video in a batch."""

from dataclasses import dataclass, replace
from pathlib import Path

from tpcli.clips import require_ffmpeg
from tpcli.core.keys import cache_key, changed_fields
from tpcli.core.record import LEVELS
from tpcli.core.settings import AudioTrack, ClipSettings, Controls, Crop
from tpcli.detection.choices import Choice, choose_models
from tpcli.features.extractors import encoder_for, needs_of
from tpcli.model.zoo import bundled_models, model_name
from tpcli.video.hardware import check_hardware
from tpcli.video.probe import fingerprint

RESULTS_VERSION = 1  # raise it when the same models and settings give other results, so that a rerun makes them again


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

    @property
    def levels(self) -> tuple[str, ...]:
        return LEVELS if self.level == "all" else (self.level,)

    def check(self) -> None:
        """Refuse once what would fail for every video, and fetch the image encoder before workers race for it."""
        if "clips" in self.formats:
            require_ffmpeg()
        if self.crop is not None:
            Crop.parse(self.crop)
        check_hardware(self.hwaccel)
        self.controls.check_threshold(self.threshold)
        choices, _ = self._models()
        needs_of(choice.preset for choice in choices)

    def key(self, video: Path) -> str:
        """A digest of all that decides a video's results. They name the video, so its place is part of that."""
        choices, encoder = self._models()
        return cache_key(
            RESULTS_VERSION,
            path=str(video.absolute()),
            video=fingerprint(video),
            level=self.level,
            models=[(model_name(c.path), fingerprint(c.path), c.preset.extractor, c.threshold) for c in choices],
            encoder=encoder and fingerprint(encoder),
            controls=changed_fields(self.controls),
            crop=self.crop,
            audio_track=None if self.audio_track == "first" else str(self.audio_track),
            formats=sorted(set(self.formats)),
            clips=changed_fields(self.clips) if "clips" in self.formats else None,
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
