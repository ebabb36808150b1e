"""Reading the text of --ffmpeg-args."""

import shlex
from typing import NamedTuple

from tpcli.core.errors import SettingError

# These choose a clip's inputs, frames or container, and the manifest could not tell what it holds.
RESERVED = ("-i", "-map", "-ss", "-t", "-to", "-f", "-frames", "-vframes", "-filter_complex", "-lavfi")
VIDEO_FILTERS, AUDIO_FILTERS = ("-vf", "-filter:v"), ("-af", "-filter:a")
VIDEO_CODECS = ("-c", "-codec", "-vcodec", "-c:v", "-codec:v", "-c:v:0")
RATE_CONTROLS = ("-b", "-b:v", "-vb", "-qp", "-qp:v", "-q:v", "-qscale:v")


class FfmpegArgs(NamedTuple):
    words: tuple[str, ...] = ()  # output options, which follow tpcli's own and so outrank them
    # These go on after tpcli's own filters, which they would otherwise replace.
    video_filters: tuple[str, ...] = ()
    audio_filters: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str) -> "FfmpegArgs":
        """The text is divided as a shell would, but no shell sees it."""
        try:
            given = shlex.split(text)
        except ValueError as error:
            raise SettingError(f"--ffmpeg-args {text}: {str(error).lower()}") from error
        if not given or not given[0].startswith("-") or "\0" in text:
            raise SettingError(f"--ffmpeg-args {text!r}: give ffmpeg's output options, such as '-tune film -g 12'")
        words, rest = list[str](), iter(given)
        video, audio = list[str](), list[str]()
        for word in rest:
            if word.partition(":")[0] in RESERVED:
                raise SettingError(f"--ffmpeg-args cannot hold {word}: tpcli chooses each clip's inputs and frames")
            if word in (*VIDEO_FILTERS, *AUDIO_FILTERS) and (chain := next(rest, None)):
                (video if word in VIDEO_FILTERS else audio).append(chain)
            else:
                words.append(word)
        return cls(tuple(words), tuple(video), tuple(audio))

    @property
    def names_codec(self) -> bool:
        return any(word in VIDEO_CODECS for word in self.words)

    @property
    def controls_rate(self) -> bool:
        return any(word in RATE_CONTROLS for word in self.words)
