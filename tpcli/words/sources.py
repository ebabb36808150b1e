"""Where a video's words come from: a named file, a file beside it, a text track in it, or else its speech."""

import json
import logging
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from av.error import InvalidDataError
from av.stream import Disposition

from tpcli.core.errors import OutputError, SubtitleError
from tpcli.core.keys import cache_key
from tpcli.core.outputs import OutputFolder
from tpcli.core.progress import Progress
from tpcli.core.record import Video
from tpcli.core.transcript import NO_WORDS, SPEECH, Caption, Transcript
from tpcli.model.pretrained import WHISPER
from tpcli.video.audio import read_sound
from tpcli.video.audio_file import open_media

SPEECH_VERSION = 1  # raise it when the same sound gives other words, so that a kept transcript is made again
# After the video's stem. A level's name is no language, so tpcli's own `talk.chapter.vtt` is not taken for subtitles.
SIDECAR = re.compile(r"(?:\.([a-z]{2,3}(?:[-_][\w-]+)?))?(?:\.(?:sdh|cc|hi))?\.(srt|vtt|ass|ssa)", re.IGNORECASE)
TEXT_CODECS = ("ass", "ssa", "subrip", "srt", "webvtt", "mov_text", "text")
MOST_LATE = 0.1  # of the captions, which may start after the video's end

log = logging.getLogger(__name__)


def find_sidecar(video: Path) -> Path | None:
    """A name with no language comes first, then one marked as the original, then English."""
    ranked = []
    with suppress(OSError):
        names, start = _subtitle_names(video.parent.absolute(), video.parent.stat().st_mtime_ns), video.stem
        for file in (video.with_name(name) for name in names if name.startswith(start)):
            for stem in (video.stem, video.name):
                if file.name.startswith(stem) and (name := SIDECAR.fullmatch(file.name[len(stem) :])):
                    language = (name[1] or "").lower()
                    ranks = bool(language), not language.endswith("orig"), not re.match(r"eng?\b", language)
                    ranked.append((ranks, name[2].lower() != "srt", file))
    return next((file for *_, file in sorted(ranked) if file.is_file()), None)


@lru_cache(1)
def _subtitle_names(folder: Path, changed: int) -> list[str]:
    """A folder is listed once for all its videos, or again if it has `changed`."""
    return [entry.name for entry in os.scandir(folder) if entry.name[-4:].lower() in (".srt", ".vtt", ".ass", ".ssa")]


def subtitle_file(video: Path | None, subtitles: str | Path | None) -> Path | None:
    """The file that --subtitles names or, by default, the one beside the video."""
    if subtitles is None:
        return find_sidecar(video) if video else None
    return None if subtitles in (SPEECH, NO_WORDS) else Path(subtitles)


def find_subtitles(path: Path | None, subtitles: str | Path | None, origin: Callable[[], float]) -> Transcript | None:
    """`path` is the video's file, if it has one, and `origin` gives its first frame's time on its own clock."""
    if file := subtitle_file(path, subtitles):
        from tpcli.words.subtitles import read_subtitles  # late, as most videos have none

        return Transcript(file.name, read_subtitles(file))
    if path is None or subtitles is not None:
        return None
    with open_media(path) as container:
        tracks = [
            (not track.disposition & Disposition.default, number)
            for number, track in enumerate(container.streams.subtitles)
            if track.codec_context and track.name in TEXT_CODECS and not track.disposition & Disposition.forced
        ]
    for _, number in sorted(tracks):
        from tpcli.words.subtitles import read_text_track

        with open_media(path) as container:
            try:
                captions = read_text_track(container, container.streams.subtitles[number], origin())
            except InvalidDataError as error:
                raise SubtitleError(f"{path}: text track {number} is damaged") from error
        if captions:
            return Transcript(f"text track {number}", captions)
    return None


def check_fit(transcript: Transcript, video: Video, whole: bool) -> None:
    """Refuse subtitles that plainly are another video's. With `whole`, also those that leave most of it without."""
    captions, last = transcript.captions, transcript.captions[-1].start
    is_late = sum(caption.start > video.duration + 2 for caption in captions) > MOST_LATE * len(captions)
    is_early = whole and last < video.duration / 3 and video.duration - last > 300
    if (is_late and not video.cut_short) or is_early:
        lengths = f"they end at {captions[-1].end:.0f} s, and it lasts {video.duration:.0f} s"
        cause = f"the subtitles in {transcript.source} belong to another video: {lengths}"
        raise SubtitleError(f"{video.location}: {cause}; name the right ones with --subtitles, or give it speech")


def kept_transcripts() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tpcli", "transcripts")


def recognise_speech(
    path: Path, video: Video, stream: int, part: tuple[float, float], device: str, progress: Progress
) -> Transcript:
    """The speech in these seconds of an audio stream. It is kept, whatever becomes of the run, for the next."""
    names = [
        cache_key(SPEECH_VERSION, video=video.fingerprint, stream=stream, part=seconds, model=WHISPER) + ".json"
        for seconds in (part, (0.0, video.duration))
    ]
    for name in names:
        with suppress(OSError, ValueError, TypeError):
            captions = tuple(Caption(*caption) for caption in json.loads((kept_transcripts() / name).read_bytes()))
            log.info("%s: using its speech, as transcribed before", path)
            return Transcript(SPEECH, captions)

    from tpcli.model.devices import choose_device, watching_gpu
    from tpcli.words.speech import transcribe

    (start, end), task = part, f"Transcribing {path.name}"
    log.info("%s: using its speech, which Whisper is to transcribe", path)
    progress(task, 0, round(end - start))
    with watching_gpu():
        sound = read_sound(path, stream, video.origin + start, video.origin + end)
        heard = transcribe(sound, choose_device(device), lambda done: progress(task, int(done), round(end - start)))
    progress(task, round(end - start), round(end - start))
    captions = tuple(Caption(round(start + c.start, 3), round(start + c.end, 3), c.text) for c in heard)
    try:
        kept_transcripts().mkdir(0o700, parents=True, exist_ok=True)
        OutputFolder(kept_transcripts(), overwrite=True).write(names[0], json.dumps(captions).encode())
    except (OSError, OutputError) as error:
        log.warning("%s: its transcript could not be kept for another run (%s)", path, error)
    return Transcript(SPEECH, captions)
