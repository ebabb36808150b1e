"""Cutting a video into clips, exact to the frame.

The picture is decoded once, by the decoder that numbered its frames, so nothing depends on where a seek lands.
ffmpeg then adds each clip's audio and subtitles.
"""

import logging
from bisect import bisect_right
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

import av

from tpcli.clips.checks import count_frames, losses
from tpcli.clips.copying import copy_picture
from tpcli.clips.encoding import Encoder, Picture
from tpcli.clips.plan import Clip, Names, at_keyframes, clip_frames
from tpcli.clips.program import require_ffmpeg
from tpcli.clips.target import choose_target
from tpcli.clips.tracks import extract_subtitles, join
from tpcli.core.errors import OutputError, VideoError
from tpcli.core.files import scratch_folder
from tpcli.core.keys import cache_key
from tpcli.core.output_folder import OutputFolder
from tpcli.core.progress import Progress
from tpcli.core.record import Record, Video
from tpcli.core.settings import ClipSettings
from tpcli.video.file import VideoFile, ruler_of

__all__ = ["require_ffmpeg", "write_clips"]

SUBTITLES = "subtitles.part"
CLIPS_VERSION = 1  # raise it when the same settings give other clips, so that a rerun makes them again

log = logging.getLogger(__name__)


def write_clips(
    record: Record, level: str, output: OutputFolder, stem: str, settings: ClipSettings, progress: Progress
) -> list[str | None]:
    """Write a clip for each kept segment, but for those that an earlier run finished, and name each one's clip."""
    require_ffmpeg()
    video, cutter = record.video, _Cutter(record.video, settings)
    folder, names = output.folder, Names(settings.name, stem, level, cutter.target.suffix)
    ranges = cutter.possible(clip_frames(record, level, settings, cutter.ruler))
    clips = names.clips(ranges, cutter.ruler)
    if not clips:
        raise OutputError(f"{video.path}: no {level} is left to make a clip of")
    missing = [clip for clip in clips if not output.holds(clip.name, cutter.recipe(clip))]
    for clip in missing:
        output.check(clip.name)
    if len(missing) < len(clips):
        log.info("%s: %d of the %d clips are there already", folder, len(clips) - len(missing), len(clips))

    with scratch_folder(folder, f"{stem}.{level}") as scratch:
        cutter.cut(missing, scratch, output, progress)
    paths = [folder / clip.name for clip in clips if (folder / clip.name).exists()]
    if lost := [*cutter.target.left_out, *(losses(video.path, paths[0]) if paths else ())]:
        log.warning("%s: its %s clips do not keep: %s", video.path, cutter.target.suffix, ", ".join(lost))
    if older := sorted({path for path in folder.iterdir() if names.fits(path.name)} - set(paths)):
        log.warning("%s: %d clips of an earlier split are still there, from %s on", folder, len(older), older[0].name)
    made = {number: clip.name for number, clip in zip(ranges, clips, strict=True) if (folder / clip.name).exists()}
    return [made.get(number) for number, _ in enumerate(record.openings(level), 1)]


class _Cutter:
    def __init__(self, video: Video, settings: ClipSettings) -> None:
        self.video, self.settings, self.file = video, settings, VideoFile.of(video)
        self.header, self.index = self.file.header, self.file.index
        self.target = choose_target(video, self.header, settings)
        self.ruler = ruler_of(video, self.file)

    def possible(self, ranges: dict[int, range]) -> dict[int, range]:
        if not self.settings.copy:
            return ranges
        if self.index is None:
            raise VideoError(f"{self.video.path}: its timestamps do not match its frames, so cut it without --copy")
        return at_keyframes(self.video.path, ranges, self.index, self.ruler)

    def recipe(self, clip: Clip) -> str:
        """A digest of all that decides a clip's content."""
        return cache_key(
            CLIPS_VERSION,
            video=self.video.fingerprint,
            frames=[clip.frames.start, clip.frames.stop],
            timecode=self.video.timecode and clip.timecode,
            target=asdict(self.target),
            crf=self.settings.crf,
            speed=self.settings.speed,
        )

    def cut(self, clips: list[Clip], scratch: Path, output: OutputFolder, progress: Progress) -> None:
        """Each clip gets its audio and its name in another thread, while the picture of the next is made."""
        if clips and self.target.subtitles:
            extract_subtitles(self.video, self.target, scratch / SUBTITLES)
        task, done, total = f"Cutting {self.video.path.name}", 0, sum(len(clip.frames) for clip in clips)
        progress(task, done, total)
        pictures, finishing = (self._copied if self.settings.copy else self._encoded)(clips, scratch), None
        try:
            with closing(pictures), ThreadPoolExecutor(1) as finisher:
                for clip, picture in pictures:
                    if finishing:
                        finishing.result()
                    finishing = finisher.submit(self._finish, clip, picture, output)
                    done += len(clip.frames)
                    progress(task, done, total)
                if finishing:
                    finishing.result()
        except av.FFmpegError as error:
            form = f"{self.target.suffix} ({self.target.codec})"
            raise OutputError(f"{self.video.path}: cannot write its picture as {form}: {error.strerror}") from error

    def _finish(self, clip: Clip, picture: Picture | None, output: OutputFolder) -> None:
        if lacking := len(clip.frames) - (picture.frames if picture else 0):
            cause = "need the next clip's keyframe" if self.settings.copy else "cannot be decoded"
            log.warning("%s: lacks %d frames that %s", clip.name, lacking, cause)
        if picture and picture.frames:
            result = picture.path.with_name("clip.part")
            join(self.video, self.target, picture, clip.timecode, result.with_name(SUBTITLES), result)
            picture.path.unlink()
            if (written := count_frames(result)) != picture.frames:
                raise OutputError(f"{clip.name}: ffmpeg wrote {written} of its {picture.frames} frames")
            output.adopt(result, clip.name, self.recipe(clip))

    def _copied(self, clips: list[Clip], scratch: Path) -> Generator[tuple[Clip, Picture | None]]:
        assert self.index
        for place, clip in enumerate(clips):
            yield clip, copy_picture(self.video.path, self.index, clip.frames, self.target, scratch / f"{place}.part")

    def _encoded(self, clips: list[Clip], scratch: Path) -> Generator[tuple[Clip, Picture | None]]:
        encoder, ends = Encoder(self.header, self.target, self.settings, self.ruler), [c.frames.stop for c in clips]
        with closing(self.file.images(clip.frames for clip in clips)) as images:
            groups = groupby(images, lambda image: bisect_right(ends, image.number))
            place, group = next(groups, (-1, iter(())))
            for wanted, clip in enumerate(clips):
                if place != wanted:
                    yield clip, None
                    continue
                yield clip, encoder.write(next(group), group, clip.frames.stop, scratch / f"{place}.part")
                place, group = next(groups, (-1, iter(())))
