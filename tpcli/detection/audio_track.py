"""Which audio track the models hear."""

from pathlib import Path

from tpcli.core.errors import SettingError
from tpcli.core.settings import AudioTrack
from tpcli.video.probe import Header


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
