"""Scaling a decoded frame to RGB as a player shows it: upright, free of combing, and with HDR toned down."""

from dataclasses import dataclass
from functools import cache

import av
import numpy as np
from av.filter import Graph
from av.video.reformatter import ColorTrc, VideoReformatter

from tpcli.video.probe import Header, on_its_side

Size = tuple[int, int]  # width, height

HDR = frozenset({int(ColorTrc.SMPTE2084), int(ColorTrc.ARIB_STD_B67)})
HDR_WHITE = 203  # nits, after ITU-R BT.2408
BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], "f")


@dataclass(frozen=True)
class Window:
    """A part of the displayed picture, as shares of its width and height."""

    left: float
    top: float
    width: float
    height: float


class Filter:
    """One ffmpeg filter that gives a frame for each frame. It is set up again when their size or format changes."""

    def __init__(self, name: str, arguments: str) -> None:
        self.name, self.arguments = name, arguments
        self._shape: tuple[int, int, str] | None = None

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        if (shape := (frame.width, frame.height, frame.format.name)) != self._shape:
            self._shape, self._graph = shape, Graph()
            source = f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/1"
            source += f":colorspace={frame.colorspace}:range={frame.color_range}"
            nodes = [("buffer", source), (self.name, self.arguments), ("buffersink", None)]
            self._graph.link_nodes(*(self._graph.add(*node) for node in nodes)).configure()
        self._graph.vpush(frame)
        return self._graph.vpull()


class Display:
    """Use one for each size wanted, as the scaler is set up for a size."""

    def __init__(self, header: Header, window: Window | None = None) -> None:
        a, b, _, c, d = header.matrix[:5]
        self._sideways = on_its_side(header.matrix)
        self._across, self._down = (-1 if entry < 0 else 1 for entry in ((c, b) if self._sideways else (a, d)))
        self._turned = self._sideways or self._across < 0 or self._down < 0
        self._crop = window and Filter("crop", self._stored(window))
        self._field, self._scaler = Filter("field", "top"), VideoReformatter()

    def __call__(self, frame: av.VideoFrame, size: Size) -> np.ndarray:
        """A uint8 [height, width, RGB] picture."""
        if frame.interlaced_frame:  # its two fields are two moments, which may lie in two shots
            frame = self._field(frame)
        if self._crop:
            frame = self._crop(frame)
        width, height = size[::-1] if self._sideways else size
        hdr = frame.color_trc in HDR
        scaled = self._scaler.reformat(
            frame, width, height, "rgb48le" if hdr else "rgb24", interpolation="AREA", threads=1
        )
        picture = _toned_down(scaled.to_ndarray(), frame.color_trc) if hdr else scaled.to_ndarray()
        if not self._turned:
            return picture
        upright = picture.swapaxes(0, 1) if self._sideways else picture
        return np.ascontiguousarray(upright[:: self._down, :: self._across])

    def only_scales(self, frame: av.VideoFrame) -> bool:
        return not (frame.interlaced_frame or self._crop or self._turned or frame.color_trc in HDR)

    def _stored(self, window: Window) -> str:
        """The crop filter's arguments for the same part of the picture as it is stored."""
        across = (window.left if self._across > 0 else 1 - window.left - window.width, window.width)
        down = (window.top if self._down > 0 else 1 - window.top - window.height, window.height)
        (left, width), (top, height) = (down, across) if self._sideways else (across, down)
        return f"max(2,round(iw*{width})):max(2,round(ih*{height})):round(iw*{left}):round(ih*{top})"


def _toned_down(picture: np.ndarray, transfer: int) -> np.ndarray:
    light = (_light(transfer)[picture] @ BT2020_TO_BT709.T).clip(min=0)
    return (255 * (light / (light + 0.5)) ** (1 / 2.2)).round().astype(np.uint8)


@cache
def _light(transfer: int) -> np.ndarray:
    """The light of each 16-bit signal under PQ or HLG (ITU-R BT.2100), where white is 1."""
    signal = np.linspace(0, 1, 2**16)
    if transfer == ColorTrc.SMPTE2084:
        power = signal ** (1 / 78.84375)
        nits = 10_000 * ((power - 0.8359375).clip(min=0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
    else:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = 1000 * scene**1.2
    return (nits / HDR_WHITE).astype(np.float32)
