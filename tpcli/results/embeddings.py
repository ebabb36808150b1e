"""What a search index needs of each segment: its picture, and a vector of its pictures or of its words."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np

from tpcli.core.errors import SettingError, SubtitleError
from tpcli.core.record import Record
from tpcli.editing.shaping import at_level
from tpcli.export.edits import clear_frames
from tpcli.export.stills import pictures, still_frames

PICTURE_SIZE = (224, 128)  # as the image encoder sees it
PICTURE_WIDTH = 512  # of a vector: the mean and the peak of each of the encoder's 256 features
FEWEST_PICTURES, MOST_PICTURES = 3, 16  # of a segment, which otherwise has one a second
PICTURES_AT_ONCE = 32
WORDS_AT_ONCE = 40  # in one text, as the sentence encoder reads no more


def keyframes(record: Record, level: str | None = None) -> Iterator[np.ndarray]:
    """The picture that stands for each segment that is not dropped: uint8 [height, width, RGB], at full size."""
    frames = still_frames(record, _level(record, level))
    return (picture for _, picture in pictures(record.video, frames, None))


def embeddings(
    record: Record,
    level: str | None = None,
    of: Literal["pictures", "words"] = "pictures",
    *,
    device: str = "auto",
    encoder: str | PathLike[str] | None = None,
) -> np.ndarray:
    """float32 [segments, D], for the segments that are not dropped. Rows have unit length, as `embed` gives them."""
    level = _level(record, level)
    if of == "words":
        if record.transcript is None:
            advice = "segment it with subtitles, or with subtitles='speech'"
            raise SubtitleError(f"{record.video.location}: its record has no words; {advice}")
        return _of_texts([segment.text or "" for segment, _ in record.openings(level)], device)
    if of != "pictures":
        raise SettingError(f"embeddings are of 'pictures' or of 'words', not of {of!r}")
    owners: dict[int, int] = {}  # each frame's segment
    for place, frames in enumerate(ranges := clear_frames(record, level)):
        count = min(max(FEWEST_PICTURES, int(len(frames) / record.video.rate)), MOST_PICTURES)
        owners |= {frames[len(frames) * (2 * number + 1) // (2 * count)]: place for number in range(count)}
    sums, decoded = (
        np.zeros((len(ranges), PICTURE_WIDTH), np.float32),
        pictures(record.video, owners, 2 * PICTURE_SIZE[0]),
    )
    while batch := dict(islice(decoded, PICTURES_AT_ONCE)):
        np.add.at(sums, [owners[frame] for frame in batch], _of_pictures(list(batch.values()), device, encoder))
    return _unit(sums)


def embed(query: str | np.ndarray, *, device: str = "auto", encoder: str | PathLike[str] | None = None) -> np.ndarray:
    """The vector of a text, or of a uint8 [height, width, RGB] picture, to compare with those of segments."""
    if isinstance(query, str):
        return _of_texts([query], device)[0]
    picture = np.asarray(query)
    if picture.dtype != np.uint8 or picture.ndim != 3 or picture.shape[2] != 3 or not picture.size:
        raise SettingError(
            f"embed takes a text or a uint8 [height, width, 3] picture, not {picture.dtype} {picture.shape}"
        )
    return _of_pictures([picture], device, encoder)[0]


def embedding_files(record: Record, level: str, device: str, encoder: Path | None) -> Iterator[tuple[str, bytes]]:
    """The suffix and content of each file of `--format embeddings`."""
    kinds: dict[str, Literal["pictures", "words"]] = {} if record.video.audio_only else {"embeddings.npy": "pictures"}
    if record.transcript:
        kinds["word-embeddings.npy"] = "words"
    for suffix, of in kinds.items():
        np.save(file := BytesIO(), embeddings(record, level, of, device=device, encoder=encoder))
        yield suffix, file.getvalue()


def _level(record: Record, level: str | None) -> str:
    first, *others = at_level(record, level, record.video.path).asked_levels
    if others:
        raise SettingError(f"{record.video.location}: name one of its levels, such as {first!r}")
    return first


def _of_pictures(images: Sequence[np.ndarray], device: str, folder: str | PathLike[str] | None) -> np.ndarray:
    import cv2
    import torch

    from tpcli.features.encoder import load_encoder
    from tpcli.model.devices import choose_device, watching_gpu
    from tpcli.model.pretrained import find_encoder

    small = np.stack([cv2.resize(image, PICTURE_SIZE, interpolation=cv2.INTER_AREA) for image in images])
    with watching_gpu():
        encoder = load_encoder(find_encoder(None if folder is None else Path(folder)), choose_device(device))
        _, maps = encoder(torch.from_numpy(small).permute(0, 3, 1, 2) / 255)
    pooled = torch.stack([maps.mean((2, 3)), maps.amax((2, 3))], 1).sqrt().cpu().numpy()  # [pictures, 2, 256]
    # No feature is negative, so without centring all pictures would look alike.
    return _unit(_unit(pooled - pooled.mean(2, keepdims=True)).reshape(len(images), -1))


def _of_texts(texts: Sequence[str], device: str) -> np.ndarray:
    """A long text has the mean of its parts. One with no word has the vector of the empty text."""
    from tpcli.model.devices import choose_device, watching_gpu
    from tpcli.words.sentence_encoder import WIDTH, load_sentence_encoder

    parts, owners = [], []
    for place, words in enumerate(text.split() for text in texts):
        count = max(1, -(-len(words) // WORDS_AT_ONCE))
        parts += [" ".join(words[len(words) * n // count : len(words) * (n + 1) // count]) for n in range(count)]
        owners += [place] * count
    sums = np.zeros((len(texts), WIDTH), np.float32)
    with watching_gpu():
        np.add.at(sums, np.array(owners, int), load_sentence_encoder(choose_device(device))(parts))
    return _unit(sums)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
