"""Getting a video's words, before its frames are read, so that a video with none is refused at once."""

import logging
from collections.abc import Iterable

import numpy as np

from tpcli.core.errors import SubtitleError
from tpcli.core.progress import Progress
from tpcli.core.record import Video
from tpcli.core.settings import DetectSettings
from tpcli.core.times import Ruler
from tpcli.core.transcript import SPEECH, Transcript
from tpcli.detection.choices import choose_track
from tpcli.editing.shaping import wanted_frames
from tpcli.video.audio import read_sound
from tpcli.video.file import VideoFile
from tpcli.video.inputs import Download, Source
from tpcli.words.sentences import Sentence, split_sentences
from tpcli.words.sources import check_fit, find_subtitles, recognise_speech, subtitle_file

FEWEST_CHARACTERS = 60  # of speech, below which a video counts as having none

log = logging.getLogger(__name__)


def find_words(source: Source, settings: DetectSettings, progress: Progress) -> Transcript:
    file = source if isinstance(source, VideoFile) and source.path.is_file() else None
    name, stream = source.address if isinstance(source, Download) else source.path, _stream(source, settings)
    transcript = find_subtitles(
        file.path if file else None, settings.subtitles, lambda: file.ruler().video.origin if file else 0
    )
    may_listen = settings.subtitles == SPEECH or (settings.subtitles is None and settings.listens)
    if transcript:
        if file:
            check_fit(transcript, file.ruler().video, whole=settings.level == "chapter")
        log.info("%s: using the subtitles in %s", name, transcript.source)
        return transcript
    if not may_listen:
        raise SubtitleError(f"{name}: it has no subtitles; name a file with --subtitles, or give --subtitles speech")
    if source.header.audio_streams and not file:
        raise SubtitleError(f"{name}: speech is recognised only in a file; save it as one, or give --subtitles FILE")
    if file and stream is not None:
        ruler = file.ruler()
        part = wanted_seconds(settings, ruler)
        transcript = recognise_speech(file.path, ruler.video, stream, part, settings.device, progress)
    if transcript is None or sum(len(caption.text) for caption in transcript.captions) < FEWEST_CHARACTERS:
        advice = "; to divide it by its picture, use --level scene" if source.header.width else ""
        raise SubtitleError(f"{name}: no subtitles were found, and no speech was heard{advice}")
    return transcript


def words_if_any(source: Source, settings: DetectSettings, video: Video | None = None) -> Transcript | None:
    """Subtitles that nobody asked for, so unusable ones do not stop the run. `video` saves reading the file for it."""
    if not (isinstance(source, VideoFile) and source.path.is_file()):
        return None
    if not (source.header.has_subtitles or subtitle_file(source.path, settings.subtitles)):
        return None  # without opening the file once more
    try:
        if transcript := find_subtitles(
            source.path, settings.subtitles, lambda: (video or source.ruler().video).origin
        ):
            check_fit(transcript, video or source.ruler().video, whole=False)
    except SubtitleError as error:
        log.warning("%s; the words are left out, and its segments have no text", error)
        return None
    return transcript


def wanted_seconds(settings: DetectSettings, ruler: Ruler) -> tuple[float, float]:
    part = wanted_frames(settings.controls, ruler)
    return ruler.time(part.start), ruler.time(part.stop)


def sentences_in(transcript: Transcript, part: tuple[float, float], name: object) -> list[Sentence]:
    if not (sentences := [s for s in split_sentences(transcript.captions) if part[0] <= s.end and s.start < part[1]]):
        cause = f"nothing is said from {part[0]:.0f} s to {part[1]:.0f} s, going by {transcript.source}"
        raise SubtitleError(f"{name}: {cause}; to divide it by its picture, use --level scene")
    return sentences


def sound_of(source: Source, settings: DetectSettings, origin: float, end: float) -> Iterable[np.ndarray]:
    """Up to `end`, in seconds from the first frame. Only a file can be read for it again."""
    stream = _stream(source, settings)
    is_heard = isinstance(source, VideoFile) and stream is not None
    return read_sound(source.path, stream, origin, origin + end) if is_heard and stream is not None else ()


def _stream(source: Source, settings: DetectSettings) -> int | None:
    header, track = source.header, choose_track(settings.audio_track, source.path, source.header)
    return header.audio_streams[track] if header.audio_streams and track is not None else None
