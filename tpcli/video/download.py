"""Downloading the video at an http or https address that the user gave.

Python does it, and ffmpeg gets only the file: ffmpeg would follow redirects and playlists to other addresses.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote, unquote, urljoin, urlsplit

from tpcli.core.errors import OutputError, VideoError
from tpcli.core.progress import Progress
from tpcli.video.playlists import is_playlist

TIMEOUT = 30  # seconds of silence
CHUNK = 2**20  # bytes
LONGEST_NAME = 100  # bytes


def is_address(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def without_query(address: str) -> str:
    """All of an address that may be stored or shown. Its query is often a signature."""
    return re.split("[?#]", address)[0]


def query_digest(address: str) -> str | None:
    return hashlib.sha256(os.fsencode(address)).hexdigest()[:8] if address != without_query(address) else None


def file_name(address: str) -> str:
    """The last part of the address's path, as a plain file's name."""
    address = without_query(address)
    try:
        parts = urlsplit(address)
    except ValueError as error:
        raise VideoError(f"{address}: not a valid address ({error})") from error
    if "@" in parts.netloc:
        host = parts.netloc.rpartition("@")[2]
        raise VideoError(f"{host}: an address may hold no user or password, as results name it; pipe it in from curl")
    name = PurePosixPath(unquote(parts.path).replace("\\", "/")).name
    name = "".join(character for character in name if character.isprintable())
    return name.encode()[-LONGEST_NAME:].decode(errors="ignore").lstrip(".") or "video"


def download(signed: str, path: Path, progress: Progress) -> None:
    address = without_query(signed)
    with _reading(address):
        response = _open(signed)
    with response, path.open("wb") as file:
        size, task = response.length, f"Downloading {file_name(address)}, in MB"
        room = shutil.disk_usage(path.parent).free
        while chunk := _next_chunk(address, response):
            if max(size or 0, file.tell() + len(chunk)) > room:
                raise OutputError(f"{path.parent}: its disk has {room // 2**20:,} MB free, too little for {address}")
            file.write(chunk)
            progress(task, file.tell() // CHUNK, size and size // CHUNK)
        if size and file.tell() < size:
            raise VideoError(f"{address}: the download broke off after {file.tell():,} of {size:,} bytes")
    if is_playlist(path):
        raise VideoError(f"{address}: not a video but a playlist, and what a download lists is never opened")


def _open(address: str) -> Any:
    from urllib import request

    class NoRedirects(request.HTTPRedirectHandler):
        def redirect_request(self, *_: Any) -> None:
            return None

    typed = quote(address, safe="%/:=&?~#+!$,;'@()*[]")
    wanted = request.Request(typed, headers={"User-Agent": "tpcli"})
    return request.build_opener(NoRedirects).open(wanted, timeout=TIMEOUT)


def _next_chunk(address: str, response: Any) -> bytes:
    with _reading(address):
        return response.read(CHUNK)


@contextmanager
def _reading(address: str) -> Iterator[None]:
    from http.client import HTTPException
    from urllib.error import HTTPError

    try:
        yield
    except HTTPError as error:
        error.close()
        if target := error.headers.get("Location"):
            advice = "give that address if you want it"
            raise VideoError(
                f"{address}: it redirects to {without_query(urljoin(address, target))}; {advice}"
            ) from error
        raise VideoError(f"{address}: the server answers {error.code} {error.reason}") from error
    except (OSError, HTTPException, ValueError) as error:
        reason = getattr(error, "reason", error)
        raise VideoError(f"{address}: cannot download it: {getattr(reason, 'strerror', None) or reason}") from error
