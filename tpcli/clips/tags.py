"""The source's tags that a clip must not simply copy: the place and the date of filming."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from av.container import InputContainer
from av.video.stream import VideoStream

LOCATION = re.compile(r"location|gps|geo|latitude|longitude|altitude|coordinates|iso6709|xyz|xmp", re.IGNORECASE)
APPLE_LOCATION = "com.apple.quicktime.location.ISO6709"
DATE_TAGS = ("creation_time", "modification_date")  # the second is what MXF calls it


def kept_tags(source: InputContainer, keep_location: bool) -> tuple[dict[str, str], tuple[str, ...]]:
    """The source's tags, and the names of those that tell the place of filming and are to be left out."""
    tags = dict(source.metadata)
    if keep_location:  # MP4 and MOV take a place only under this name
        return ({"location": tags[APPLE_LOCATION]} if APPLE_LOCATION in tags else {}) | tags, ()
    names = {name for part in (source, *source.streams) for name in part.metadata}
    hidden = tuple(sorted(filter(LOCATION.search, names)))
    return {name: value for name, value in tags.items() if name not in hidden}, hidden


def recording_date(source: InputContainer, picture: VideoStream, later: float = 0) -> str | None:
    """As ffmpeg writes it, `later` seconds after the one that the source states."""
    stated = (value for part in (source, picture) for name, value in part.metadata.items() if name.lower() in DATE_TAGS)
    return next(filter(None, (moved_date(date, later) for date in stated)), None)


def moved_date(date: str, seconds: float) -> str | None:
    """None for a text that is no date."""
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(date) + timedelta(seconds=seconds)
        moment = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
        return f"{moment.isoformat(timespec='microseconds')}Z"
    return None
