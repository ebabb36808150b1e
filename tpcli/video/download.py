"""Downloading the video at an http or https address that the user gave.

Python does it, and ffmpeg gets only the file: ffmpeg would follow redirects and playlists to any address.
"""

import hashlib
import os
import re
import shutil
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from tpcli.core.errors import OutputError, VideoError
from tpcli.core.names import as_file_name, without_device_name
from tpcli.core.progress import Progress
from tpcli.video.playlists import is_playlist

MEGABYTE = 2**20
LONGEST_NAME = 100  # bytes


def is_address(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def without_query(address: str) -> str:
    """All of an address that may be stored or shown. Its query is often a signature."""
    return re.split("[?#]", address)[0]


def query_digest(address: str) -> str | None:
    return hashlib.sha256(os.fsencode(address)).hexdigest()[:8] if address != without_query(address) else None


def file_name(address: str) -> str:
    """The last part of the address's path, as a name that a file may have on any system."""
    address = without_query(address)
    try:
        parts = urlsplit(address)
    except ValueError as error:
        raise VideoError(f"{address}: not a valid address ({error})") from error
    if "@" in parts.netloc:
        host = parts.netloc.rpartition("@")[2]
        raise VideoError(f"{host}: an address may hold no user or password, as results name it; pipe it in from curl")
    name = as_file_name(PurePosixPath(unquote(parts.path).replace("\\", "/")).name)
    return without_device_name(name.encode()[-LONGEST_NAME:].decode(errors="ignore").strip(". ") or "video")


def download(signed: str, path: Path, progress: Progress) -> str | None:
    """Return what `current_version` would have given."""
    from tpcli.video.transfer import Transfer  # late, as it brings the HTTP client with it

    address, task = without_query(signed), f"Downloading {file_name(signed)}, in MB"
    room = shutil.disk_usage(path.parent).free
    with Transfer(signed, address) as transfer, path.open("wb") as file:
        for place, chunk in transfer.chunks():
            if max(transfer.size or 0, place + len(chunk)) > room:
                raise OutputError(f"{path.parent}: its disk has {room // MEGABYTE:,} MB free, too little for {address}")
            if place < file.tell():
                file.truncate(file.seek(place))
            file.write(chunk)
            progress(task, file.tell() // MEGABYTE, transfer.size and transfer.size // MEGABYTE)
    if is_playlist(path):
        raise VideoError(f"{address}: not a video but a playlist, and what a download lists is never opened")
    return transfer.version


def current_version(signed: str) -> str | None:
    """A text that changes with the video at this address, or None if its server cannot tell. No video is fetched."""
    from tpcli.video.transfer import Transfer

    with Transfer(signed, without_query(signed)) as transfer:
        transfer.open()
        return transfer.version
