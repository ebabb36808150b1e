"""MovieNet's keyframes: `shot_0000_img_0.jpg` and so on, in a folder or a tar file."""

import logging
import re
import tarfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from tpcli.core.errors import VideoError
from tpcli.model.presets import KEYFRAMES_A_SHOT

NAME = re.compile(r"(?:.*/)?shot_(\d+)_img_(\d)\.jpe?g", re.IGNORECASE)
LARGEST_FILE = 2**24  # bytes

Readers = dict[tuple[int, int], Callable[[], bytes]]  # by shot and keyframe


def read_keyframes(path: Path, shots: int, size: tuple[int, int]) -> Iterator[np.ndarray]:
    """Yield uint8 [3, height, width, RGB] for each shot. A picture that is missing takes the place of its neighbour."""
    wanted = [(shot, place) for shot in range(shots) for place in range(KEYFRAMES_A_SHOT)]
    with _opened(path) as readers:
        previous = next((p for key in wanted if (p := _picture(readers.get(key), size)) is not None), None)
        if previous is None:
            raise VideoError(f"{path}: it holds no readable keyframe named like shot_0000_img_0.jpg")
        lacking, pictures = [], []
        for key in wanted:
            if (picture := _picture(readers.get(key), size)) is None:
                lacking.append(key)
            previous = previous if picture is None else picture
            pictures.append(previous)
            if len(pictures) == KEYFRAMES_A_SHOT:
                yield np.stack(pictures)
                pictures = []
    if lacking:
        message = "%s: %d keyframes are missing or unreadable, from shot_%04d_img_%d.jpg on; neighbours stand in"
        logging.getLogger(__name__).warning(message, path, len(lacking), *lacking[0])


@contextmanager
def _opened(path: Path) -> Iterator[Readers]:
    try:
        if path.is_dir():
            yield _by_place({f.name: f.read_bytes for f in path.iterdir() if f.stat().st_size <= LARGEST_FILE})
        else:
            with tarfile.open(path) as tar:
                yield _by_place(
                    {m.name: partial(_member, tar, m) for m in tar if m.isfile() and m.size <= LARGEST_FILE}
                )
    except (OSError, EOFError, tarfile.TarError) as error:
        raise VideoError(f"{path}: its keyframes cannot be read ({str(error).splitlines()[0]})") from error


def _by_place(files: dict[str, Callable[[], bytes]]) -> Readers:
    return {(int(parts[1]), int(parts[2])): read for name, read in files.items() if (parts := NAME.fullmatch(name))}


def _member(tar: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    return file.read() if (file := tar.extractfile(member)) else b""


def _picture(read: Callable[[], bytes] | None, size: tuple[int, int]) -> np.ndarray | None:
    content = read() if read else b""
    picture = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR) if content else None
    return None if picture is None else cv2.resize(picture, size, interpolation=cv2.INTER_AREA)[..., ::-1]
