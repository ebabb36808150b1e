"""`--hwaccel nvdec`: frames from NVIDIA's decoder through TorchCodec, scaled on the GPU and left there."""

import logging
from collections.abc import Generator
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from tpcli.core.errors import SettingError, VideoError
from tpcli.video.display import Size
from tpcli.video.frames import LUMA, SHARPNESS_A_SECOND, Frame, Needs, is_sampled, sharpness_of, size_for_sharpness
from tpcli.video.index import Index
from tpcli.video.probe import Header, ffmpeg_url

DEVICE = "cuda"
PIXELS_AT_ONCE = 2**26  # 32 frames of 1080p, which take 1 GB while they are scaled

log = logging.getLogger(__name__)


def decoder_class() -> Any:
    if DEVICE == "cuda" and not torch.cuda.is_available():
        raise SettingError("--hwaccel nvdec: no such decoder can be opened, as PyTorch finds no CUDA device")
    try:
        from torchcodec.decoders import VideoDecoder
    except (ImportError, OSError, RuntimeError) as error:  # the last two, if it finds no FFmpeg libraries
        cause = str(error).partition("\n")[0]
        raise SettingError(f"--hwaccel nvdec needs TorchCodec, from the extra tpcli[nvdec] ({cause})") from error
    return VideoDecoder


def device_frames(
    path: Path, header: Header, index: Index, needs: Needs, wanted: range, pictures_from: int
) -> Generator[Frame]:
    """The index gives the frames' times. Pictures are sampled from the time of frame `pictures_from`."""
    origin, previous = index.time(pictures_from), None
    for numbers, images in _decoded(path, header, index, wanted):
        times = [index.time(number) for number in numbers]
        thumbnails = list(scale(images, needs.thumbnail))
        squares = list(scale(images, (needs.square, needs.square))) if needs.square else None
        pictures: dict[int, Tensor] = {}
        pairs = list(enumerate(zip(times, [previous, *times], strict=False)))
        if needs.pictures:
            sampled = [place for place, pair in pairs if is_sampled(*pair, origin, needs.pictures.per_second)]
            pictures = dict(zip(sampled, scale(images[sampled], needs.pictures.size), strict=True))
        measured = [place for place, pair in pairs if needs.sharpness and is_sampled(*pair, origin, SHARPNESS_A_SECOND)]
        sharpness = {place: _sharpness(images[place]) for place in measured}
        for place, (number, time) in enumerate(zip(numbers, times, strict=True)):
            end = index.time(number + 1) if number + 1 < len(index) else index.end * index.unit
            square = squares[place] if squares else None
            frame = Frame(number, float(time), float(end - time), thumbnails[place], pictures.get(place))
            yield frame._replace(square=square, sharpness=sharpness.get(place))
        previous = times[-1]


def _sharpness(image: Tensor) -> float:
    (picture,) = scale(image[None], size_for_sharpness(image.shape[2], image.shape[1])).cpu().numpy()
    return sharpness_of(picture @ LUMA)


def _decoded(path: Path, header: Header, index: Index, wanted: range) -> Generator[tuple[range, Tensor]]:
    """Yield runs of frame numbers with their uint8 [B, RGB, H, W] images."""
    advice, step = "leave out --hwaccel", max(1, PIXELS_AT_ONCE // (header.width * header.height))
    try:
        decoder = decoder_class()(ffmpeg_url(path), stream_index=header.stream, device=DEVICE)
        if len(decoder) != len(index):
            raise VideoError(f"{path}: NVIDIA's decoder counts {len(decoder)} frames, not {len(index)}; {advice}")
        for start in wanted[::step]:
            numbers = range(start, min(start + step, wanted.stop))
            images = decoder.get_frames_in_range(numbers.start, numbers.stop).data
            if start == wanted.start and decoder.cpu_fallback:
                log.warning("%s: --hwaccel nvdec does not cover it, so it is decoded in software", path)
            yield numbers, images
    except torch.OutOfMemoryError:
        raise
    except (RuntimeError, ValueError, IndexError) as error:
        cause = str(error).partition("\n")[0]
        raise VideoError(f"{path}: NVIDIA's decoder cannot read it ({cause}); {advice}") from error


def scale(images: Tensor, size: Size) -> Tensor:
    """From uint8 [B, RGB, H, W] to uint8 [B, height, width, RGB], each pixel the mean of the area that it covers."""
    down = _coverage(images.shape[2], size[1], images.device)
    across = _coverage(images.shape[3], size[0], images.device)
    return (down @ images.float() @ across.T).round_().byte().permute(0, 2, 3, 1).contiguous()


@cache
def _coverage(old: int, new: int, device: torch.device) -> Tensor:
    """[new, old]: each old pixel's share in each new one."""
    edges, pixels = torch.linspace(0, old, new + 1)[:, None], torch.arange(old)
    overlap = (torch.minimum(edges[1:], pixels + 1) - torch.maximum(edges[:-1], pixels)).clamp(min=0)
    return (overlap * new / old).to(device)
