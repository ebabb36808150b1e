"""From a video to its record."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from tpcli.model.pretrained import find_encoder
from tpcli.progress import Progress, silent
from tpcli.record import Record
from tpcli.segmentation.choices import choose_models
from tpcli.video.frames import PICTURE, Sizes, decoding
from tpcli.video.probe import probe


def segment(
    video: str | PathLike[str],
    level: str = "shot",
    *,
    model: str | Path | Sequence[str | Path] | None = None,
    threshold: float | None = None,
    device: str = "auto",
    encoder: str | PathLike[str] | None = None,
    progress: Progress = silent,
) -> Record:
    """Find a video's shots, events or scenes ("all" finds the three) in one decode. Nothing is written.

    `model` is a bundled name, a weights file or a folder that `train` wrote, or several of those for several levels.
    `encoder` is a folder that holds the image encoder of the event and scene levels, which is otherwise fetched once.
    """
    path, header = Path(video), probe(Path(video))
    choices = choose_models(level, [model] if isinstance(model, str | Path) else model or [], threshold)
    encoder_file = None if level == "shot" else find_encoder(None if encoder is None else Path(encoder))
    task = f"Segmenting {path.name}"
    progress(task, 0, header.expected_frames)
    with decoding(path, Sizes(picture=PICTURE if encoder_file else None)) as batches:
        from tpcli.segmentation.pipeline import find_levels  # imports torch, while the decoder is already at work

        timeline, levels = find_levels(
            batches, choices, device, encoder_file, lambda n: progress(task, n, header.expected_frames)
        )
    progress(task, len(timeline), len(timeline))
    return Record(timeline.video(path, header), levels, level)
