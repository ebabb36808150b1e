"""Which audio track the models hear."""

from pathlib import Path

from tpcli.core.errors import SettingError
from tpcli.core.settings import AudioTrack
from tpcli.video.probe import Header


def choose_track(asked: AudioTrack, path: Path, header: Header) -> int | None:
    """The track's number among the audio tracks. One that is asked for by number must be there."""
    if asked is None:
        return None
    if asked == "first":
        return 0
    if not isinstance(asked, int) or asked < 0:
        raise SettingError(f"{asked!r} is not an audio track; give its number from 0, or None for no audio")
    if asked >= len(header.audio_channels):
        tracks = ", ".join(f"{number} ({count}-channel)" for number, count in enumerate(header.audio_channels))
        raise SettingError(f"{path}: it has no audio track {asked}; it has {tracks or 'no audio'}")
    return asked
