"""The errors that tpcli raises on purpose. Each message is one line that names the file and the cause."""

import re
import signal

QUERY = re.compile(r"(https?:/[^\s?#]*)[?#]\S*?(?=[:;,)']?(?:\s|$))", re.IGNORECASE)


class TpcliError(Exception):
    """Base of every error that a user can mend."""

    def __init__(self, message: str) -> None:
        super().__init__(QUERY.sub(r"\1", message))  # an address's query is often a signature


class VideoError(TpcliError):
    """A video is missing or cannot be read."""


class NoPictureError(VideoError):
    """A file has sound alone, and what is asked of it needs a picture."""


class SubtitleError(TpcliError):
    """A video's words are missing, cannot be read, or are another video's."""


class RecordError(TpcliError):
    """A saved record is missing, damaged or no longer describes its video."""


class ModelError(TpcliError):
    """A model, an image encoder or a device cannot be used."""


class DeviceError(ModelError):
    """The GPU ran out of memory, or failed, during this video. It may do the next."""


class DatasetError(TpcliError):
    """Training data is missing or not in the expected layout."""


class OutputError(TpcliError):
    """A result cannot be written."""


class SettingError(TpcliError):
    """A time, a crop or another setting is malformed, or does not fit the video."""


def exit_cause(status: int) -> str:
    """Why a process ended, in words. A negative status is a signal."""
    return str(signal.strsignal(-status)) if status < 0 else f"exit status {status}"
