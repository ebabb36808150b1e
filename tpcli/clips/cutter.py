"""Writing planned clips.

The picture is decoded by the decoder that numbered its frames, so nothing depends on where a seek lands.
ffmpeg then adds each clip's audio and subtitles.
"""

import logging
from bisect import bisect_right
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import av

from tpcli.clips.checks import measure
from tpcli.clips.copying import copy_picture
from tpcli.clips.encoding import Encoder, Picture
from tpcli.clips.lengths import Lengths
from tpcli.clips.report import NO_CLIP, ClipFacts
from tpcli.clips.target import choose_target
from tpcli.clips.tracks import Joiner
from tpcli.core.errors import OutputError, VideoError
from tpcli.core.keys import cache_key
from tpcli.core.outputs import OutputFolder
from tpcli.core.progress import Progress
from tpcli.core.record import Video
from tpcli.core.settings import ClipSettings, Controls
from tpcli.video.decode import Decoder, Image
from tpcli.video.file import VideoFile, holds_last_frame, ruler_of
from tpcli.video.probe import probe

CLIPS_VERSION = 2  # raise it when the same settings give other clips, so that a rerun makes them again

log = logging.getLogger(__name__)


class Clip(NamedTuple):
    name: str
    frames: range
    timecode: str


Pictures = Generator[tuple[Clip, Picture | None]]


class Cutter:
    def __init__(
        self, video: Video, settings: ClipSettings, controls: Controls, output: OutputFolder, series: str
    ) -> None:
        self.video, self.settings, self.output, self.file = video, settings, output, VideoFile.of(video)
        self.series, self.target = series, choose_target(video, self.file.header, settings)
        self.ruler = ruler_of(video, self.file)
        self.lengths = Lengths(controls, self.ruler, settings.rate)
        self._failed: dict[str, str] = {}  # why a planned clip was not written, by its name

    def keyframes(self) -> dict[int, int]:
        """The frames at which a stream copy can start, if one is asked for, each with its count of leading frames."""
        if not self.settings.copy:
            return {}
        if (index := self.file.index) is None:
            raise VideoError(f"{self.video.path}: its timestamps do not match its frames, so cut it without --copy")
        return dict(zip(map(index.number, index.keyframes), index.leading.tolist(), strict=True))

    def recipe(self, clip: Clip) -> str:
        """A digest of all that decides a clip's content."""
        settings = self.settings
        return cache_key(
            CLIPS_VERSION,
            video=self.video.fingerprint,
            frames=[clip.frames.start, clip.frames.stop],
            timecode=self.video.timecode and clip.timecode,
            target=asdict(self.target),
            crf=settings.crf,
            speed=settings.speed,
            scale=settings.size,
            fit=settings.fit,
            fps=settings.rate and [str(settings.rate), self.lengths.count(clip.frames)],
            ffmpeg_args=settings.ffmpeg_args,
        )

    def facts(self, clip: Clip) -> ClipFacts:
        """From the clip's own file, whether this run wrote it or an earlier one."""
        if clip.name in self._failed:
            return ClipFacts(no_clip=self._failed[clip.name])
        path, start, end = self.output.folder / clip.name, clip.frames.start, clip.frames.stop
        count, width, height = measure(path)
        refiltered = self.settings.ffmpeg_args and not self.settings.copy  # which may have changed its frames
        lost = 0 if refiltered else self.lengths.count(clip.frames) - count
        rate = float(probe(path).rate if refiltered else self.settings.rate or self.video.rate)
        if self._has_variable_rate(clip):
            rate = count / (self.ruler.time(end) - self.ruler.time(start))
        return ClipFacts(clip.name, start, end, count, width, height, round(rate, 6), lost)

    def cut(self, clips: list[Clip], scratch: Path, progress: Progress) -> None:
        """Each clip gets its audio and its name in another thread, while the picture of the next is made."""
        span = min(clip.frames.start for clip in clips), max(clip.frames.stop for clip in clips)
        start, end = (self.video.origin + self.ruler.time(frame) for frame in span)
        joiner = Joiner(self.video, self.target, self.settings, scratch, start, end)
        task, done, total = f"Cutting {self.video.path.name}", 0, sum(len(clip.frames) for clip in clips)
        progress(task, done, total)
        paths = {clip: scratch / f"{place}.part" for place, clip in enumerate(clips)}
        pictures, finishing = self._copied(paths) if self.settings.copy else self._encoded(paths, joiner), None
        try:
            with closing(pictures), ThreadPoolExecutor(1) as finisher:
                for clip, picture in pictures:
                    if finishing:
                        finishing.result()
                    finishing = finisher.submit(self._finish, clip, picture, joiner)
                    done += len(clip.frames)
                    progress(task, done, total)
                if finishing:
                    finishing.result()
        except av.FFmpegError as error:
            form = f"{self.target.suffix} ({self.target.codec})"
            raise OutputError(f"{self.video.path}: cannot write its picture as {form}: {error.strerror}") from error

    def _has_variable_rate(self, clip: Clip) -> bool:
        """A video at a constant rate may still hold its last frame for longer."""
        is_held = clip.frames.stop == self.video.frames and holds_last_frame(self.video)
        return (self.video.variable_rate or is_held) and not self.settings.rate and self.target.container.any_rate

    def _finish(self, clip: Clip, picture: Picture | None, joiner: Joiner) -> None:
        if lacking := self.lengths.count(clip.frames) - (picture.frames if picture else 0):
            log.warning("%s: lacks %d frames that cannot be decoded", clip.name, lacking)
        if not picture or not picture.frames:
            self._failed[clip.name] = "undecodable"
            return
        if lacking and self.lengths.fault(clip.frames[:-lacking]):
            log.warning("%s: not written: %s", clip.name, NO_CLIP["short"])
            self._failed[clip.name] = "short"
            return
        result = picture.path if picture.joined else joiner.join(picture, clip.timecode)
        written, _, _ = measure(result)
        if not written or (written != picture.frames and not self.settings.ffmpeg_args):
            raise OutputError(f"{clip.name}: ffmpeg wrote {written} of its {picture.frames} frames")
        self.output.adopt(result, clip.name, self.recipe(clip), self.series)

    def _copied(self, paths: dict[Clip, Path]) -> Pictures:
        assert self.file.index
        for clip, path in paths.items():
            yield clip, copy_picture(self.video.path, self.file.index, clip.frames, self.target, path)

    def _encoded(self, paths: dict[Clip, Path], joiner: Joiner) -> Pictures:
        encoder_for = cache(partial(Encoder, self.file.header, self.target, self.settings, self.ruler))
        for clips in _passes(list(paths)):
            with closing(self._images(clips)) as groups:
                for clip, images in groups:
                    if (first := next(images, None)) is None:
                        yield clip, None
                        continue
                    encoder = encoder_for(self._has_variable_rate(clip))
                    frames = encoder.prepare(first, images, clip.frames.stop, self.lengths.count(clip.frames))
                    if self.settings.ffmpeg_args:
                        yield clip, joiner.encode(encoder.raw(frames, paths[clip]), clip.timecode)
                    else:
                        yield clip, encoder.write(frames, paths[clip], alone=joiner.adds_nothing)

    def _images(self, clips: list[Clip]) -> Generator[tuple[Clip, Iterator[Image]]]:
        """One decode for clips that do not overlap."""
        ends = [clip.frames.stop for clip in clips]
        with closing(self.file.images((clip.frames for clip in clips), Decoder(alpha=self.target.alpha))) as images:
            groups = groupby(images, lambda image: bisect_right(ends, image.number))
            place, group = next(groups, (-1, iter(())))
            for wanted, clip in enumerate(clips):
                if place != wanted:
                    yield clip, iter(())
                    continue
                yield clip, group
                place, group = next(groups, (-1, iter(())))


def _passes(clips: list[Clip]) -> list[list[Clip]]:
    """The fewest lists in which no clips overlap. Without handles, there is one."""
    passes: list[list[Clip]] = []
    for clip in sorted(clips, key=lambda clip: clip.frames.start):
        if free := next((own for own in passes if own[-1].frames.stop <= clip.frames.start), None):
            free.append(clip)
        else:
            passes.append([clip])
    return passes
