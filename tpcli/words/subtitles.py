"""Reading captions from a subtitle file or a video's text track."""

import html
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

import chardet
import pysubs2
from av.container import InputContainer
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle

from tpcli.core.errors import SubtitleError
from tpcli.core.transcript import Caption
from tpcli.video.probe import codec_name
from tpcli.video.subtitle_lines import FROM_TEXT_FILES, in_utf8, other_encoding

LARGEST_FILE = 32 * 2**20  # bytes
ROLLING_SHARE = 0.3  # of the cues, which begin with the line that the one before ended on

TIME = r"(?:(\d{1,2}):)?(\d{1,2}):(\d{1,2})(?:[.,:](\d+))?"
TIMING = re.compile(rf"\s*{TIME}\s*[-–—]+\s?>\s*{TIME}(?:\s.*)?")  # noqa: RUF001
MEANT_AS_TIMING = re.compile(rf"\s*-?\d+:\d.*->|.*-->\s*\d+:\d|\s*\d+:\d+:[\d.,]+\W+{TIME}\s*$")
CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f]")
WORD_TIME = re.compile(rf"<{TIME}>")
WEBVTT_REMARK = re.compile(r"(?<=\n\n)(?:NOTE|STYLE|REGION)\b(?:(?!.*-->).+\n?)*")


def read_subtitles(path: Path) -> tuple[Caption, ...]:
    """SRT, WebVTT or ASS, whatever the file's suffix."""
    text = re.sub(r"\r+\n|\r", "\n", _read_text(path))
    is_substation = re.search(r"^\s*Dialogue:", text, re.MULTILINE) and "-->" not in text.partition("Dialogue:")[0]
    try:
        if is_substation:
            events = pysubs2.SSAFile.from_string(text, "ssa" if "[V4 Styles]" in text else "ass")
        else:
            events = pysubs2.SSAFile.from_string(_with_regular_timings(text, path), "srt")
    except (pysubs2.Pysubs2Error, ValueError) as error:
        raise SubtitleError(f"{path}: not readable subtitles ({error})") from error
    if not (captions := _captions(events)):
        raise SubtitleError(f"{path}: it holds no timed text; give subtitles as SRT, WebVTT or ASS")
    return captions


def read_text_track(container: InputContainer, track: SubtitleStream, origin: float) -> tuple[Caption, ...]:
    """`origin` is the time of the first frame on the file's clock."""
    events, packets = [], [packet for packet in container.demux(track) if packet.size]
    if codec_name(track) in FROM_TEXT_FILES:
        encoding = other_encoding(packets)
        packets = [in_utf8(packet, encoding) for packet in packets]
    for packet in packets:
        if packet.pts is not None and packet.time_base:
            start = float(packet.pts * packet.time_base) - origin
            end = start + float((packet.duration or 0) * packet.time_base)
            for part in track.decode(packet):
                if isinstance(part, AssSubtitle):  # ffmpeg gives any text as an ASS event, with eight fields before it
                    text = part.ass.decode(errors="replace").split(",", 8)[-1]
                    events.append(pysubs2.SSAEvent(start=round(start * 1000), end=round(end * 1000), text=text))
    return _captions(events)


def _read_text(path: Path) -> str:
    try:
        if not path.is_file():
            raise SubtitleError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
        if path.stat().st_size > LARGEST_FILE:
            raise SubtitleError(f"{path}: larger than subtitles may be ({LARGEST_FILE // 2**20} MB)")
        content = path.read_bytes()
        # Subtitles come in every code page, and charset-normalizer takes Spanish ones for Central European.
        found = chardet.detect(content, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=LARGEST_FILE)
        return content.decode(found["encoding"] or "utf-8")
    except OSError as error:
        raise SubtitleError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise SubtitleError(f"{path}: not text in a known encoding; save it as UTF-8") from error


def _with_regular_timings(text: str, path: Path) -> str:
    """SRT or WebVTT as strict SRT, since pysubs2 takes a timing that it does not know for more of the cue before."""
    is_webvtt = text.lstrip().startswith("WEBVTT")
    if is_webvtt:
        text = WEBVTT_REMARK.sub(lambda remark: "\n" * remark[0].count("\n"), text)
    lines = ["", ""]
    for number, line in enumerate(WORD_TIME.sub("", text).split("\n"), 1):
        if timing := TIMING.fullmatch(line):
            if lines[-1].strip().isdigit() or (is_webvtt and not lines[-2]):
                lines.pop()  # the cue's number or name
            lines += ["", "0", f"{_srt_time(timing.groups()[:4])} --> {_srt_time(timing.groups()[4:])}"]
        elif MEANT_AS_TIMING.match(line):
            raise SubtitleError(f"{path}: line {number}: cannot read the times in {line.strip()[:60]!r}")
        else:
            lines.append(line.replace(":", "&#58;"))  # so that times in the words are not taken for a timing
    return "\n".join([*lines, "", "0"])  # pysubs2 drops a number that ends a cue, as that of the next


def _srt_time(parts: Sequence[str | None]) -> str:
    hours, minutes, seconds, fraction = (part or "0" for part in parts)
    return f"{hours}:{minutes}:{seconds},{fraction[:3]}"


def _captions(events: Iterable[pysubs2.SSAEvent]) -> tuple[Caption, ...]:
    """Plain text in order of time, with each line once: ASS repeats one for its outline, and YouTube as it scrolls."""
    cues = dict.fromkeys((e.start, e.end, lines) for e in events if e.is_text and (lines := _lines(e)))
    ordered = sorted(cues, key=lambda cue: cue[0])
    repeated = [0, *(_repeated_lines(before[2], cue[2]) for before, cue in pairwise(ordered))]
    if sum(map(bool, repeated)) < ROLLING_SHARE * len(ordered) or all(len(cue[2]) == 1 for cue in ordered):
        repeated = [0] * len(ordered)
    return tuple(
        Caption(max(start, 0) / 1000, max(start, end, 0) / 1000, " ".join(lines[old:]))
        for (start, end, lines), old in zip(ordered, repeated, strict=False)
        if lines[old:]
    )


def _lines(event: pysubs2.SSAEvent) -> tuple[str, ...]:
    lines = html.unescape(event.plaintext).splitlines()
    return tuple(filter(None, (" ".join(CONTROL.sub(" ", line).split()) for line in lines)))


def _repeated_lines(before: tuple[str, ...], lines: tuple[str, ...]) -> int:
    return max((count for count in range(1, len(lines) + 1) if before[-count:] == lines[:count]), default=0)
