"""The record's JSON form: writing it, reading it, and noticing that someone has edited it."""

import json
import re
import zlib
from base64 import b64decode, b64encode
from dataclasses import asdict, replace
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any

from tpcli.core.content import MEASURES, Content, Measures
from tpcli.core.errors import RecordError
from tpcli.core.keys import cache_key
from tpcli.core.record import ACTIONS, LEVELS, RANGE, Audio, Boundary, Correction, Level, Media, Record, Video
from tpcli.core.transcript import Caption, Transcript

FORMAT_VERSION = 1
MOST_CHANNELS = 512  # of one audio stream, as in FFmpeg
LARGEST_RECORD = 64 * 2**20  # bytes


def to_json(record: Record) -> str:
    rate = record.video.rate
    video = asdict(record.video) | {"path": str(record.video.path), "rate": f"{rate.numerator}/{rate.denominator}"}
    video["media"] = record.video.media and _stored_media(record.video.media)
    video["audio_only"] = record.video.audio_only or None
    video = {key: value for key, value in video.items() if value is not None or key == "timecode"}
    stored = {"format_version": FORMAT_VERSION, "video": video, "asked": record.asked, "part": record.part}
    stored["levels"] = {name: _stored_level(record, name) for name in record.levels}
    if record.content:
        stored["content"] = _stored_content(record.content)
    if record.transcript:
        stored["transcript"] = {"source": record.transcript.source, "captions": record.transcript.captions}
    stored["checksums"] = {name: _checksum(level) for name, level in record.levels.items()}
    return json.dumps(stored) + "\n"


def _stored_media(media: Media) -> dict[str, Any]:
    return media._asdict() | {"pixel_aspect": str(media.pixel_aspect), "audio": [a._asdict() for a in media.audio]}


def _stored_content(content: Content) -> dict[str, Any]:
    stored: dict[str, Any] = {name: getattr(content, name) for name in ("blank", "static", "fade_in", "fade_out")}
    if measures := content.measures:
        stored["measures"] = measures._asdict() | {
            name: b64encode(getattr(measures, name)).decode() for name in MEASURES
        }
    return stored


def _stored_level(record: Record, name: str) -> dict[str, Any]:
    """Titles are stored with their segments."""
    level = record.levels[name]
    return {
        "model": level.model,
        "threshold": level.threshold,
        "boundaries": [asdict(boundary) for boundary in level.boundaries],
        "dropped": level.dropped,
        "segments": [asdict(segment) for segment in record.segments(name)],
        "candidates": [asdict(candidate) for candidate in level.candidates],
        "corrections": [correction._asdict() for correction in level.corrections],
        "reviewed": level.reviewed,
        **({"made_titles": level.made_titles} if level.made_titles else {}),
    }


def _editable_facts(level: Level) -> dict[str, Any]:
    """All that a person might change by hand."""
    starts = {0, *(b.frame for b in level.boundaries)}
    titles = sorted((frame, title) for frame, title in level.titles if title and frame in starts)
    return {
        "boundaries": [(b.frame, b.kind, b.span) for b in level.boundaries],
        "dropped": level.dropped,
        "titles": titles,
    }


def _checksum(level: Level) -> str:
    return cache_key(1, **_editable_facts(level))[:12]


def _page_checksum(level: Level) -> int:
    """As the review page computes it. A browser has no digest that a page can wait for."""
    text = json.dumps(list(_editable_facts(level).values()), separators=(",", ":"), ensure_ascii=False)
    return zlib.crc32(text.encode(errors="replace"))


def read_record(path: str | PathLike[str]) -> Record:
    path = Path(path)
    try:
        if path.exists() and not path.is_file():
            raise RecordError(f"{path}: not a regular file")
        if path.stat().st_size > LARGEST_RECORD:
            raise RecordError(f"{path}: larger than a record may be ({LARGEST_RECORD // 2**20} MB)")
        content = path.read_bytes()
        stored = json.loads(content)
        if int(stored["format_version"]) > FORMAT_VERSION:
            raise RecordError(f"{path}: a newer tpcli wrote this record; upgrade to read it")
        record = _with_edits_marked(parse_record(stored), stored, content)
        listed = {
            name: [(int(s["start_frame"]), int(s["end_frame"])) for s in stored["levels"][name]["segments"]]
            for name in record.levels
        }
    except OSError as error:
        raise RecordError(f"{path}: {error.strerror}") from error
    except KeyError as error:
        raise RecordError(f"{path}: not a tpcli record: it lacks {error}") from error
    except (ValueError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise RecordError(f"{path}: not a tpcli record: {error}") from error
    for name in record.levels:
        for segment in record.segments(name):
            if not (segment.start_frame < segment.end_frame and segment.start < segment.end):
                raise RecordError(
                    f"{path}: the {name} boundary at frame {segment.start_frame} is out of order or past the end"
                )
        if outside := [c.frame for c in record.levels[name].candidates if not 0 < c.frame < record.video.frames]:
            raise RecordError(f"{path}: the {name} candidate at frame {outside[0]} lies outside the video")
        if stray := set(record.levels[name].dropped) - {s.start_frame for s in record.segments(name)}:
            raise RecordError(f"{path}: it drops a {name} at frame {min(stray)}, where none starts")
        edges = [(s.start_frame, s.end_frame) for s in record.segments(name)]
        if edges != listed[name]:
            raise RecordError(f"{path}: its {name} segments and boundaries disagree; change both or neither")
    return record


def _with_edits_marked(record: Record, stored: dict[str, Any], content: bytes) -> Record:
    """A level that a person changed is reviewed, also where the editor did not say so."""
    levels, checksums = dict(record.levels), stored.get("checksums", {})
    for name, level in record.levels.items():
        if name in checksums and checksums[name] not in (_checksum(level), _page_checksum(level)):
            levels[name] = replace(level, reviewed=True)
        elif "reviewed" not in stored["levels"][name] and content != (json.dumps(stored) + "\n").encode():
            levels[name] = _of_first_release(name, level, by_page=content.startswith(b'{"format_version":1'))
    return replace(record, levels=levels)


def _of_first_release(name: str, level: Level, by_page: bool) -> Level:
    """0.1.0 kept no checksum. Its page wrote no spaces, and only a person put back a boundary below the threshold."""
    own = [b for b in level.boundaries if name != "event" or b.kind == "change"]
    restored = tuple(Correction(b.frame, "confirmed") for b in own if b.score < level.threshold)
    return replace(level, corrections=restored, reviewed=by_page or bool(restored))


def parse_record(stored: dict[str, Any]) -> Record:
    video = stored["video"]
    record = Record(
        Video(
            path=Path(video["path"]),
            frames=int(video["frames"]),
            rate=Fraction(video["rate"]),
            duration=float(video["duration"]),
            timecode=video["timecode"],
            origin=float(video["origin"]),
            variable_rate=bool(video["variable_rate"]),
            fingerprint=str(video["fingerprint"]),
            clock_jumps=bool(video.get("clock_jumps")),
            source=re.split("[?#]", video["source"])[0] if video.get("source") else None,  # 0.2 stored the query
            query_digest=video.get("query_digest"),
            cut_short=bool(video.get("cut_short")),
            media=_parse_media(video["media"]) if video.get("media") else None,
            audio_only=bool(video.get("audio_only")),
        ),
        {name: _parse_level(stored["levels"][name]) for name in LEVELS if name in stored["levels"]},
        stored["asked"],
        _parse_content(stored["content"]) if stored.get("content") else None,
        transcript=_parse_transcript(stored["transcript"]) if stored.get("transcript") else None,
    )
    if record.video.counter.rate <= 0:  # making the counter checks the timecode too
        raise ValueError("its frame rate is not positive")
    if not record.levels or not set(record.asked_levels) <= set(record.levels):
        raise ValueError(f"it lacks the level {record.asked!r}")
    part = stored["part"] if "part" in stored else _part_of_old_record(record)
    return replace(record, part=(int(part[0]), int(part[1])) if part else None)


def _part_of_old_record(record: Record) -> tuple[int, int] | None:
    """Up to 0.2, --start and --end showed only as boundaries of their own kind beside a dropped segment."""
    level = record.levels[record.asked_levels[0]]
    edges = [boundary.frame for boundary in level.boundaries if boundary.kind == RANGE]
    end = edges.pop() if edges and edges[-1] in level.dropped else record.video.frames
    start = edges[0] if edges and 0 in level.dropped else 0
    return (start, end) if end - start < record.video.frames else None


def _parse_media(stored: dict[str, Any]) -> Media:
    audio = tuple(Audio(*(int(stream[key]) for key in Audio._fields)) for stream in stored["audio"])
    media = Media(
        int(stored["width"]), int(stored["height"]), Fraction(stored["pixel_aspect"]), stored["first_field"], audio
    )
    if media.display_aspect <= 0 or not all(0 < stream.channels <= MOST_CHANNELS for stream in audio):
        raise ValueError("its media have an impossible size or number of channels")
    return media


def _parse_level(stored: dict[str, Any]) -> Level:
    corrections = tuple(Correction(int(c["frame"]), c["action"]) for c in stored.get("corrections", ()))
    if unknown := [correction.action for correction in corrections if correction.action not in ACTIONS]:
        raise ValueError(f"a correction's action is one of {', '.join(ACTIONS)}, not {unknown[0]!r}")
    return Level(
        model=str(stored["model"]),
        threshold=float(stored["threshold"]),
        boundaries=tuple(map(_parse_boundary, stored["boundaries"])),
        dropped=tuple(int(frame) for frame in stored.get("dropped", ())),
        candidates=tuple(map(_parse_boundary, stored.get("candidates", ()))),
        titles=tuple((int(s["start_frame"]), str(s["title"])) for s in stored["segments"] if s.get("title")),
        corrections=corrections,
        reviewed=bool(stored.get("reviewed")),
        made_titles=tuple(map(str, stored.get("made_titles", ()))),
    )


def _parse_boundary(stored: dict[str, Any]) -> Boundary:
    start, end = stored["span"]
    frame, time, score = int(stored["frame"]), float(stored["time"]), float(stored["score"])
    return Boundary(frame, time, score, str(stored["kind"]), (int(start), int(end)))


def _parse_transcript(stored: dict[str, Any]) -> Transcript:
    captions = [Caption(float(start), float(end), str(text)) for start, end, text in stored["captions"]]
    if not all(0 <= caption.start <= caption.end < 1e9 for caption in captions):
        raise ValueError("a caption of its transcript has impossible times")
    return Transcript(str(stored["source"]), tuple(sorted(captions, key=lambda caption: caption.start)))


def _parse_content(stored: dict[str, Any]) -> Content:
    blank, static = (tuple((int(start), int(end)) for start, end in stored[name]) for name in ("blank", "static"))
    measures = _parse_measures(stored["measures"]) if stored.get("measures") else None
    return Content(blank, static, int(stored["fade_in"]), int(stored["fade_out"]), measures)


def _parse_measures(stored: dict[str, Any]) -> Measures:
    return Measures(int(stored["first_frame"]), *(b64decode(stored[name]) for name in MEASURES))
