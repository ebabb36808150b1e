"""Encoding a clip's picture from the very frames that segmenting numbered."""

import os
import re
import struct
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache
from itertools import chain, pairwise
from math import inf
from pathlib import Path
from typing import IO, NamedTuple, cast

import av
from av.container import OutputContainer
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from av.video.stream import VideoStream

from tpcli.clips.scaling import Upright
from tpcli.clips.target import Target
from tpcli.core.settings import SPEEDS, ClipSettings
from tpcli.core.times import Ruler
from tpcli.video.decode import Image
from tpcli.video.display import Filter
from tpcli.video.probe import UPRIGHT, Header, ffmpeg_url, open_video

ENCODERS = {"h264": "libx264", "hevc": "libx265", "vp9": "libvpx-vp9", "av1": "libsvtav1", "prores": "prores_ks"}
DEFAULT_CRF = {"h264": 18, "hevc": 20, "vp9": 24, "av1": 24}
DEFAULT_SPEED = "veryfast"
ANY_RANGE = ("h264", "hevc", "vp9", "av1")  # codecs that can state a full range of levels
WITH_CAPTIONS = ("h264", "hevc", "mpeg2video")
ALPHA_LAYOUTS = {"prores": "yuva444p10le", "vp9": "yuva420p"}
PRORES_PROFILES = {"Proxy": "proxy", "LT": "lt", "Standard": "standard", "XQ": "4444xq"}
VARIABLE_UNIT = Fraction(1, 90000)
SAME_MOMENT = 1e-6  # seconds


class Picture(NamedTuple):
    """A clip's picture, written."""

    path: Path
    frames: int
    start: float  # on the source's clock
    length: float
    joined: bool = False  # whether it needs no other track, and so is the finished clip


class ClipFrames(NamedTuple):
    """A clip's frames, ready for an encoder."""

    first: av.VideoFrame
    frames: Iterator[av.VideoFrame]  # the first included
    expected: int  # the number of them
    start: float  # on the source's clock
    length: float


class RawPicture(NamedTuple):
    """A clip's picture for the ffmpeg program to encode."""

    send: Callable[[IO[bytes]], int]  # writes it as NUT, and returns the number of frames
    picture: Picture  # as planned
    input_options: dict[str, str]  # what NUT cannot state
    output_options: dict[str, str]


class _Muxed:
    """Holds what a muxer writes. Neither a broken pipe nor Ctrl-C could pass through FFmpeg's code."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []
        self.write = self._chunks.append

    def pass_on(self, pipe: IO[bytes]) -> None:
        pipe.writelines(self._chunks)
        self._chunks.clear()


class Encoder:
    def __init__(
        self, header: Header, target: Target, settings: ClipSettings, ruler: Ruler, variable_rate: bool
    ) -> None:
        self.header, self.target, self.settings, self.ruler = header, target, settings, ruler
        self._rate, self._variable = settings.rate or header.rate, variable_rate
        self._unit = VARIABLE_UNIT if self._variable else 1 / (settings.rate or ruler.video.rate)
        self._even, self._converter = Filter("pad", "ceil(iw/2)*2:ceil(ih/2)*2"), VideoReformatter()
        self._upright = Upright(header, settings.size, settings.fit) if settings.turns_upright else None
        with open_video(ruler.video.path) as (_, picture):
            self._tags, self._profile = target.tags, picture.codec_context.profile or ""
            self._field_order = picture.codec_context.field_order
        if self._rate != header.rate:  # a timecode's labels count the video's frames
            self._tags = {name: value for name, value in self._tags.items() if name.lower() != "timecode"}

    def prepare(self, first: Image, rest: Iterator[Image], end: int, count: int) -> ClipFrames:
        """`end` is the frame after the clip, and `count` the number of frames that the clip is to have."""
        start, images = self.ruler.time(first.number), chain([first], rest)
        if self.settings.rate:
            frames, length = self._resampled(images, start, count), float(count / self.settings.rate)
        else:
            frames = (self._timed(self._fitted(image.frame), self._stamp(image.number, start)) for image in images)
            length = self.ruler.time(end) - start
        opening = next(frames)
        return ClipFrames(opening, chain([opening], frames), count, float(first.time), length)

    def write(self, clip: ClipFrames, path: Path, alone: bool) -> Picture:
        """Every frame takes the size of the first. A picture that is `alone` in its clip is written as the clip."""
        muxing = {"movflags": "+faststart"} if alone else {}
        with av.open(ffmpeg_url(path), "w", self.target.container.interim, muxing) as output:
            codec = ENCODERS.get(self.target.codec, self.target.codec)
            count = self._mux(clip, output, codec, self._options(clip.first) | self._caption_options())
        return Picture(path, count, clip.start, clip.length, alone)

    def raw(self, clip: ClipFrames, path: Path) -> RawPicture:
        frame, extra = clip.first, self.settings.extra

        def send(pipe: IO[bytes]) -> int:
            """Python writes to the pipe. On Windows, FFmpeg's libraries cannot see its file descriptors."""
            muxed = _Muxed()

            def frames() -> Iterator[av.VideoFrame]:
                for each in clip.frames:
                    yield each
                    muxed.pass_on(pipe)

            with av.open(muxed, "w", "nut") as output:
                count = self._mux(clip._replace(frames=frames()), output, "rawvideo", {})
            muxed.pass_on(pipe)
            return count

        colour = {"color_primaries": frame.color_primaries, "color_trc": frame.color_trc}
        colour |= {"colorspace": frame.colorspace, "color_range": frame.color_range}
        reading = {name: str(int(value)) for name, value in colour.items()}
        if frame.interlaced_frame:
            reading["field_order"] = str(int(self._field_order))
        writing = {}
        if not extra.names_codec:
            writing = {"c": ENCODERS.get(self.target.codec, self.target.codec)} | self._options(frame)
        if extra.controls_rate and self.settings.crf is None:
            writing.pop("crf", None)
        aspect = (self._upright or self.header).pixel_aspect  # which does not pass through NUT
        writing["filter"] = ",".join(
            [f"setsar=sar={aspect}:max={max(aspect.as_integer_ratio())}", *extra.video_filters]
        )
        if not self._variable:
            reading["r"] = str(self._rate)
        elif "-r" not in extra.words:
            writing |= {"fps_mode": "passthrough", "enc_time_base": str(VARIABLE_UNIT)}
        return RawPicture(send, Picture(path, clip.expected, clip.start, clip.length), reading, writing)

    def _mux(self, clip: ClipFrames, output: OutputContainer, codec: str, options: dict[str, str]) -> int:
        output.metadata.update(self._tags | self.target.date_tags(clip.start))
        stream, count, held = self._add_stream(output, clip.first, codec, options), 0, None
        for frame in chain(clip.frames, [None]):  # None drains the encoder
            for packet in stream.encode(frame):
                if held:
                    output.mux(held)
                count, held, packet.duration = count + 1, packet, round(1 / self._rate / self._unit)
        if held:
            if self._variable:  # the last frame lasts until the next clip's first
                held.duration = max(1, round(clip.length / self._unit) - (held.pts or 0))
            output.mux(held)
        return count

    def _resampled(self, images: Iterator[Image], start: float, count: int) -> Iterator[av.VideoFrame]:
        """Each frame of the clip is the one that the video shows at that moment. The last is held if need be."""
        stamp = 0
        for image, following in pairwise(chain(images, [None])):
            assert image
            until = self.ruler.time(following.number) - start - SAME_MOMENT if following else inf
            frame = None
            while stamp < count and stamp * self._unit < until:
                frame = frame or self._fitted(image.frame)
                yield self._timed(frame, stamp)
                stamp += 1

    def _timed(self, frame: av.VideoFrame, stamp: int) -> av.VideoFrame:
        frame.pts, frame.time_base, frame.pict_type = stamp, self._unit, PictureType.NONE
        return frame

    def _stamp(self, frame: int, start: float) -> int:
        return round((self.ruler.time(frame) - start) / self._unit)

    def _fitted(self, frame: av.VideoFrame) -> av.VideoFrame:
        frame = self._in_range(frame)
        return self._evened(self._upright(frame) if self._upright else frame)

    def _in_range(self, frame: av.VideoFrame) -> av.VideoFrame:
        """RGB becomes BT.709. It and full-range pictures, in a codec with no flag for them, get video levels."""
        rgb = frame.format.is_rgb or frame.format.has_palette
        if not rgb and (frame.color_range != ColorRange.JPEG or self.target.codec in ANY_RANGE):
            return frame
        return self._converter.reformat(
            frame,
            format=self._layout(frame).replace("yuvj", "yuv"),
            dst_colorspace=Colorspace.ITU709 if rgb else None,
            dst_color_range=ColorRange.MPEG,
        )

    def _evened(self, frame: av.VideoFrame) -> av.VideoFrame:
        """Where colour is stored at half size, most encoders need even sides."""
        if self.target.codec == "vp9" or not (frame.width % 2 or frame.height % 2):
            return frame
        layout = self._layout(frame)
        if "420" not in layout and "422" not in layout:
            return frame
        even = av.VideoFormat(layout, 2, 2).chroma_height(2) == 2 and not frame.width % 2
        return frame if even else self._even(frame.reformat(format="yuv444p16le" if "p1" in layout else "yuv444p"))

    def _add_stream(
        self, output: OutputContainer, frame: av.VideoFrame, codec: str, options: dict[str, str]
    ) -> VideoStream:
        stream = cast(VideoStream, output.add_stream(codec, self._rate, options))
        context = stream.codec_context
        context.width, context.height = frame.width, frame.height
        context.pix_fmt = self._layout(frame)
        context.time_base = stream.time_base = self._unit
        context.sample_aspect_ratio, context.thread_type = (self._upright or self.header).pixel_aspect, "AUTO"
        context.color_primaries, context.color_trc = frame.color_primaries, frame.color_trc
        context.colorspace, context.color_range = frame.colorspace, frame.color_range
        if "flags" in options:
            context.field_order = self._field_order
        if self.header.matrix != UPRIGHT and not self._upright:
            stream.set_display_matrix(self.header.matrix)
        return stream

    def _layout(self, frame: av.VideoFrame) -> str:
        if self.target.alpha:
            return ALPHA_LAYOUTS[self.target.codec]
        return _pixel_format(frame.format.name, self.target.codec)

    def _caption_options(self) -> dict[str, str]:
        """Each frame carries a few letters of the closed captions, so another frame rate would garble them."""
        return {"a53cc": str(int(self._rate == self.header.rate))} if self.target.codec in WITH_CAPTIONS else {}

    def _options(self, frame: av.VideoFrame) -> dict[str, str]:
        codec, preset = self.target.codec, self.settings.speed or DEFAULT_SPEED
        layout = self._layout(frame)
        effort = SPEEDS.index(preset)
        crf = str(DEFAULT_CRF.get(codec) if self.settings.crf is None else self.settings.crf)
        fields = {"flags": "+ildct+ilme"} if frame.interlaced_frame else {}
        # Reordered frames would start these containers after zero, and lose the last duration if the rate varies.
        in_order = self._variable or self.target.suffix in ("avi", "ts", "mxf")
        match codec:
            case "h264":
                return {"crf": crf, "preset": preset} | fields | ({"bf": "0"} if in_order else {})
            case "hevc":
                extras = ["log-level=none", *["bframes=0"] * in_order, *_mastering(frame)]
                return {"crf": crf, "preset": preset, "x265-params": ":".join(extras)}
            case "vp9":
                speed = {"deadline": "realtime" if effort < 3 else "good", "cpu-used": str(8 - effort)}
                return {"crf": crf, "b": "0", "row-mt": "1"} | speed
            case "av1":
                os.environ.setdefault("SVT_LOG", "1")  # errors only
                best = "1"  # the encoder takes 0 for "unset", and then uses 35
                return {"crf": best if crf == "0" else crf, "preset": str(12 - effort)}
            case "prores":
                return {"profile": PRORES_PROFILES.get(self._profile, "4444" if "444" in layout else "hq")} | fields
            case "dnxhd" if fields and frame.height == 1080 and frame.width in (1440, 1920):
                return {"b": "220M"} | fields  # DNxHR has no interlaced form
            case "dnxhd":
                return {"profile": "dnxhr_444" if "444" in layout else "dnxhr_hqx" if "10" in layout else "dnxhr_hq"}
        return {"qmin": "1", "qmax": "2", "b": "50M", "g": "12"} | fields


@cache
def _pixel_format(name: str, codec: str) -> str:
    """The encoder's planar format that loses least: first of the bit depth, then of the colour."""
    own = av.VideoFormat(name)

    def loss(layout: av.VideoFormat) -> tuple[int, ...]:
        bits = layout.components[0].bits - max(component.bits for component in own.components)
        colour = _colour_samples(layout) - _colour_samples(own)
        return -min(bits, 0), -min(colour, 0), bits, colour, layout.name != own.name

    layouts = av.Codec(ENCODERS.get(codec, codec), "w").video_formats or []
    return min((layout for layout in layouts if re.match("yuv[^a]", layout.name)), key=loss).name


def _colour_samples(layout: av.VideoFormat) -> int:
    return 0 if len(layout.components) < 3 else layout.chroma_width(4) * layout.chroma_height(4)


def _mastering(frame: av.VideoFrame) -> list[str]:
    """HDR10's description of the mastering display and the light levels, as x265 takes them."""
    stated = []
    if (display := frame.side_data.get("MASTERING_DISPLAY_METADATA")) is not None:
        terms = struct.unpack_from("20i", bytes(display))  # ratios: red, green, blue and white, then two luminances
        ratios = [top / (bottom or 1) for top, bottom in zip(terms[::2], terms[1::2], strict=True)]
        red, green, blue, white = (f"({ratios[n] * 50_000:.0f},{ratios[n + 1] * 50_000:.0f})" for n in (0, 2, 4, 6))
        light = f"({ratios[9] * 10_000:.0f},{ratios[8] * 10_000:.0f})"
        stated.append(f"master-display=G{green}B{blue}R{red}WP{white}L{light}")
    if (levels := frame.side_data.get("CONTENT_LIGHT_LEVEL")) is not None:
        stated.append("max-cll={},{}".format(*struct.unpack_from("2I", bytes(levels))))
    return stated
