"""What an editor must be told about the video file."""

import logging
from fractions import Fraction
from typing import NamedTuple

from tpcli.core.errors import VideoError
from tpcli.core.record import Video

log = logging.getLogger(__name__)


class Audio(NamedTuple):
    stream: int
    channels: int
    sample_rate: int


class Media(NamedTuple):
    width: int  # in stored pixels, once upright
    height: int
    pixel_aspect: Fraction = Fraction(1)
    first_field: str | None = None  # "upper" or "lower", if interlaced
    audio: tuple[Audio, ...] = ()

    @property
    def display_aspect(self) -> Fraction:
        return self.pixel_aspect * self.width / self.height

    @property
    def channels(self) -> int:
        return sum(stream.channels for stream in self.audio)


def read_media(video: Video) -> Media:
    """From the file's header and first frame. A timeline is still of use without its media, to be linked later."""
    from tpcli.video.fields import first_field
    from tpcli.video.probe import on_its_side, open_video, probe, stored_size

    try:
        header = probe(video.path)
        with open_video(video.path) as (_, picture):
            width, height = stored_size(picture)
        field = first_field(video.path, header)
    except VideoError as error:
        log.warning("%s; taking it for 1920x1080 with no audio", error)
        return Media(1920, 1080)
    audio = tuple(map(Audio, header.audio_streams, header.audio_channels, header.sample_rates))
    if on_its_side(header.matrix):
        return Media(height, width, 1 / header.pixel_aspect, field, audio)
    return Media(width, height, header.pixel_aspect, field, audio)
