"""Which model, threshold and audio track serve each level. It needs no torch, so a wrong option is refused at once."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tpcli.core.errors import ModelError, SettingError
from tpcli.core.record import LEVELS, PICTURE_LEVELS
from tpcli.core.settings import AudioTrack, check_threshold
from tpcli.model.presets import Preset
from tpcli.model.zoo import DEFAULT_MODELS, find_model, read_preset
from tpcli.video.probe import Header


class Choice(NamedTuple):
    path: Path
    preset: Preset
    threshold: float


def choose_models(level: str, models: Sequence[str | Path], threshold: float | None) -> dict[str, Choice]:
    """Shots are always found, as the other levels build on them. `threshold` is for the levels asked for."""
    if level not in (*LEVELS, "all"):
        raise ModelError(f"unknown level {level!r}; choose {', '.join(LEVELS)} or all")
    check_threshold(threshold)
    asked = PICTURE_LEVELS if level == "all" else (level,)
    needed = [name for name in LEVELS if name == "shot" or name in asked]
    given: dict[str, Path] = {}
    for path in map(find_model, models):
        own = for_video(path).level
        if own not in needed:
            raise ModelError(f"{path}: this model finds {own}s; use it with --level {own}")
        if own in given:
            raise ModelError(f"{path}: a second model for the {own} level; give one for each")
        given[own] = path
    paths = {name: given.get(name) or find_model(DEFAULT_MODELS[name]) for name in needed}
    choices = {}
    for name, path in paths.items():
        preset = read_preset(path)
        choices[name] = Choice(path, preset, threshold if threshold is not None and name in asked else preset.threshold)
    return choices


def for_video(path: Path) -> Preset:
    """The preset of a model that is to be shown a video."""
    if (preset := read_preset(path)).sees == "features":
        raise ModelError(f"{path}: this model takes ready features and cannot see a video; score it with tpcli eval")
    return preset


def choose_track(asked: AudioTrack, path: Path, header: Header) -> int | None:
    """The track's place among those that can be decoded. One that is asked for is numbered among all, as in ffmpeg."""
    if asked is None:
        return None
    if asked == "first":
        return 0
    if not isinstance(asked, int) or asked < 0:
        raise SettingError(f"{asked!r} is not an audio track; give its number from 0, or None for no audio")
    numbers = [header.audio_tracks.index(stream) for stream in header.audio_streams]
    if asked in numbers:
        return numbers.index(asked)
    tracks = ", ".join(f"{n} ({count}-channel)" for n, count in zip(numbers, header.audio_channels, strict=True))
    if asked < len(header.audio_tracks):
        raise SettingError(f"{path}: its audio track {asked} cannot be decoded; it also has {tracks or 'no other'}")
    raise SettingError(f"{path}: it has no audio track {asked}; it has {tracks or 'no audio'}")
