"""A video in a file, or in numbered pictures: its header, its index, its clock and its frames."""

import logging
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from tpcli.core.cores import available
from tpcli.core.errors import NoPictureError, RecordError, SettingError, VideoError
from tpcli.core.record import Video
from tpcli.core.sequences import ImageSequence
from tpcli.core.times import Ruler
from tpcli.video import chunks
from tpcli.video.audio import read_audio, with_audio
from tpcli.video.audio_file import audio_timeline, probe_audio
from tpcli.video.decode import FAITHFUL, Decoder, Image, decode
from tpcli.video.display import Display
from tpcli.video.frames import WHOLE, Excerpt, Frame, Needs, scaled
from tpcli.video.hardware import NVDEC, hardware_for
from tpcli.video.index import Index, decode_parts, read_index
from tpcli.video.packets import Ending, Irregular
from tpcli.video.playlists import is_playlist
from tpcli.video.probe import displayed_size, fingerprint, open_video, probe
from tpcli.video.timeline import Timeline

log = logging.getLogger(__name__)


class VideoFile:
    """It is probed at once. Its index and its timeline are read when first needed, and kept."""

    may_block = False

    def __init__(
        self,
        path: Path,
        frame_count: int | None = None,
        hardware: str | None = None,
        rate: Fraction | None = None,
        or_audio: bool = False,
    ) -> None:
        """`frame_count` is that of the video's record, if it has one. `hardware` is a kind of device to decode on.

        Numbered pictures need a `rate`. A file has its own. With `or_audio` it may be an audio file, which has a
        header and a timeline, and no frames to read.
        """
        if rate is None and ImageSequence.named_by(path):
            raise SettingError(f"{path}: numbered pictures need a frame rate; run tpcli segment with --rate")
        self.path, self.frame_count, self.hardware = path, frame_count, None
        self.ending = Ending()
        try:
            self.header = probe(path, rate)
        except NoPictureError:
            if not or_audio:
                raise
            self.header = probe_audio(path)
        if hardware and self.header.width:
            with open_video(path) as (_, picture):
                self.hardware = hardware_for(path, picture, hardware)

    @classmethod
    def of(cls, video: Video) -> "VideoFile":
        if video.source and not video.path.is_file():
            raise VideoError(f"{video.source}: this needs the video again, and no copy was kept; name one with --video")
        return cls(video.path, video.frames, rate=video.rate)

    @cached_property
    def index(self) -> Index | None:
        """None if the packets do not name the frames. Damage can leave packets that give no frame."""
        index = read_index(self.path, self.header, ending=self.ending) if self.header.width else None
        return index if index and self.frame_count in (None, len(index)) else None

    @cached_property
    def timeline(self) -> Timeline:
        """The video is decoded for this only if it has no index."""
        return Timeline.from_index(self.index) if self.index else self.decoded_timeline()

    def decoded_timeline(self) -> Timeline:
        if not self.header.width:
            return audio_timeline(self.path, self.header, self.ending)
        timeline = Timeline()
        for image in decode(self.path, self.header, decoder=Decoder(unfiltered="all", ending=self.ending)):
            timeline.add(float(image.time), float(image.duration), image.jumped)
        return timeline

    def describe(self, timeline: Timeline) -> Video:
        return timeline.video(self.path, self.header, fingerprint(self.path), self.ending.cut_short)

    def ruler(self) -> Ruler:
        return Ruler(self.describe(self.timeline), self.timeline.time)

    def images(self, parts: Iterable[range], decoder: Decoder = FAITHFUL) -> Generator[Image]:
        """The full-size frames of `parts`, which ascend."""
        return decode_parts(self.path, self.header, parts, self.index, decoder)

    def pictures_at(self, frames: Iterable[int], width: int | None = None) -> Iterator[tuple[int, np.ndarray]]:
        """Yield each frame's number and its uint8 [H, W, RGB] picture, in film order, at most `width` wide."""
        header, display = self.header, Display(self.header)
        wanted = [frame for frame in sorted(set(frames)) if not self.index or frame < len(self.index)]
        for image in self.images(range(frame, frame + 1) for frame in wanted):
            full = displayed_size(image.frame.width, image.frame.height, header.pixel_aspect, header.matrix)
            across = min(width or full[0], full[0])
            yield image.number, display(image.frame, (across, max(1, round(full[1] * across / full[0]))))

    def frames(self, needs: Needs, excerpt: Excerpt = WHOLE) -> Generator[Frame]:
        header, number = self.header, -1
        decoder = Decoder(needs.unfiltered(header, excerpt), available(), self.hardware, ending=self.ending)
        frames = self._on_gpu(needs, excerpt) if self.hardware == NVDEC else self._read(needs, excerpt, decoder)
        if (heard := needs.audio_stream(header)) is not None:
            frames = with_audio(frames, read_audio(self.path, heard))
        with closing(frames):
            for number, frame in enumerate(frames):
                is_early = frame.number < (excerpt.pictures_from or 0)
                is_right = frame.number == number and not is_early
                yield frame if is_right else frame._replace(number=number, picture=None if is_early else frame.picture)
        if number < 0:
            raise VideoError(f"{self.path}: no frame of the part asked for could be decoded")

    def _on_gpu(self, needs: Needs, excerpt: Excerpt) -> Generator[Frame]:
        """What only `Display` can show rightly is decoded in software, with a warning."""
        from tpcli.video.nvdec import device_frames  # late, as it imports torch

        with closing(decode(self.path, self.header)) as images:
            is_plain = Display(self.header, excerpt.window).only_scales(next(images).frame)
        if not (is_plain and self.path.is_file() and not is_playlist(self.path) and self.index):
            cause = "it covers only whole, upright, progressive, SDR pictures in a file with regular timestamps"
            log.warning("%s: decoded in software in spite of --hwaccel nvdec: %s", self.path, cause)
            return self._read(needs, excerpt, Decoder(needs.unfiltered(self.header, excerpt), available()))
        wanted = excerpt.frames or range(len(self.index))
        origin = wanted.start if excerpt.pictures_from is None else 0
        return device_frames(self.path, self.header, self.index, needs, wanted, origin)

    def _read(self, needs: Needs, excerpt: Excerpt, decoder: Decoder) -> Generator[Frame]:
        """In chunks where that is quicker. One pass, which can cope with damage, takes over if they meet any."""
        done = 0
        with suppress(Irregular), ExitStack() as files:
            if divided := self._in_chunks(needs, excerpt, decoder, files):
                with closing(divided):
                    for frame in divided:
                        yield frame
                        done += 1
                return
        if excerpt.frames is None:
            images = decode(self.path, self.header, decoder=decoder)
        else:
            images = self.images([excerpt.frames], decoder)
        with closing(scaled(images, self.header, needs, excerpt.window, self._origin(excerpt))) as frames:
            yield from islice(frames, done, None)

    def _origin(self, excerpt: Excerpt) -> Fraction | None:
        """The time from which pictures are sampled, unless it is that of the first frame read."""
        if excerpt.pictures_from is None:
            return None
        with closing(self.images([range(1)])) as images:
            return next(images).time

    def _in_chunks(self, needs: Needs, excerpt: Excerpt, decoder: Decoder, files: ExitStack) -> Generator[Frame] | None:
        path, header, decoders = self.path, self.header, min(available(), chunks.MOST_DECODERS)
        if decoders == 1 or decoder.hardware or needs.square or not chunks.worth_dividing(path, header):
            return None
        index = self.index if excerpt.frames else read_index(path, header, strict=True)
        if not index or not (parts := chunks.divide(index, excerpt.frames or range(len(index)))):
            return None
        each = chunks.ChunkDecoder(path, header, index, decoder._replace(cores=available() // decoders), files)
        origin = index.time(parts[0].start if excerpt.pictures_from is None else 0)

        def read(part: range) -> Generator[Frame]:
            previous = None if part == parts[0] else index.time(part.start - 1)
            return scaled(each.images(part), header, needs, excerpt.window, origin, previous)

        return chunks.in_parallel(read, parts, decoders)


def holds_last_frame(video: Video) -> bool:
    """Whether its last frame outlasts the frame rate by more than rounding, as a GIF's often does."""
    return video.duration * video.rate - video.frames > 0.75


def ruler_of(video: Video, file: VideoFile | None = None) -> Ruler:
    """Measure a video that has a record. Only at a variable frame rate must its file be read for that."""
    if not video.variable_rate:
        held = video.frames if holds_last_frame(video) else None
        return Ruler(video, lambda frame: video.duration if frame == held else float(frame / video.rate))
    timeline = (file or VideoFile.of(video)).timeline
    if len(timeline) != video.frames:
        raise RecordError(f"{video.path}: it has {len(timeline)} frames, its record {video.frames}; segment it again")
    return Ruler(video, timeline.time)


def read_times(path: Path, known: Video | None) -> tuple[Video, list[float]]:
    """The video's facts, and each frame's time followed by the end. It is decoded only if its packets do not tell."""
    file = VideoFile(path, rate=known.rate if known else None, or_audio=True)
    if known and known.fingerprint != fingerprint(path):
        known = None
    file.frame_count = known.frames if known else None
    video = file.describe(file.timeline)
    if known:
        video = (
            replace(known, path=video.path, media=video.media)
            if file.index
            else replace(video, timecode=known.timecode)
        )
    return video, [*map(file.timeline.time, range(video.frames)), video.duration]
