"""The record's JSON form: writing it, reading it, and noticing that someone has edited it."""

import json
from dataclasses import asdict, replace
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any

from tpcli.core.content import Content
from tpcli.core.errors import RecordError
from tpcli.core.keys import cache_key
from tpcli.core.record import ACTIONS, LEVELS, Boundary, Correction, Level, Record, Video

FORMAT_VERSION = 1
LARGEST_RECORD = 64 * 2**20  # bytes


def to_json(record: Record) -> str:
    rate = record.video.rate
    video = asdict(record.video) | {"path": str(record.video.path), "rate": f"{rate.numerator}/{rate.denominator}"}
    if record.video.source is None:
        del video["source"]
    stored = {"format_version": FORMAT_VERSION, "video": video, "asked": record.asked}
    stored["levels"] = {name: _stored_level(record, name) for name in record.levels}
    if record.content:
        stored["content"] = asdict(record.content)
    stored["checksums"] = {name: _checksum(level) for name, level in record.levels.items()}
    return json.dumps(stored) + "\n"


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
    }


def _checksum(level: Level) -> str:
    """Of all that a person might change by hand."""
    boundaries = [(b.frame, b.kind, b.span) for b in level.boundaries]
    starts = {0, *(b.frame for b in level.boundaries)}
    titles = sorted((frame, title) for frame, title in level.titles if title and frame in starts)
    return cache_key(1, boundaries=boundaries, dropped=level.dropped, titles=titles)[:12]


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
        record = _with_edits_marked(_parse(stored), stored, content)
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
    if any(level.by_person for level in record.levels.values()):
        return record
    if any("reviewed" in stored["levels"][name] for name in record.levels):
        checksums = stored.get("checksums", {})
        edited = [
            name for name in checksums if name in record.levels and checksums[name] != _checksum(record.levels[name])
        ]
        return replace(record, levels=record.levels | {n: replace(record.levels[n], reviewed=True) for n in edited})
    if content == (json.dumps(stored) + "\n").encode():  # 0.1.0's commands spaced it so, and its review page did not
        return record
    return replace(record, levels={name: _from_first_page(name, level) for name, level in record.levels.items()})


def _from_first_page(name: str, level: Level) -> Level:
    """A level as 0.1.0's review page saved it. A boundary below the threshold was restored by a person."""
    own = [b for b in level.boundaries if name != "event" or b.kind == "change"]
    restored = tuple(Correction(b.frame, "confirmed") for b in own if b.score < level.threshold)
    return replace(level, corrections=restored, reviewed=True)


def _parse(stored: dict[str, Any]) -> Record:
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
            source=str(video["source"]) if video.get("source") else None,
        ),
        {name: _parse_level(stored["levels"][name]) for name in LEVELS if name in stored["levels"]},
        stored["asked"],
        _parse_content(stored["content"]) if stored.get("content") else None,
    )
    if record.video.counter.rate <= 0:  # making the counter checks the timecode too
        raise ValueError("its frame rate is not positive")
    if not record.levels or not set(record.asked_levels) <= set(record.levels):
        raise ValueError(f"it lacks the level {record.asked!r}")
    return record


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
    )


def _parse_boundary(stored: dict[str, Any]) -> Boundary:
    start, end = stored["span"]
    frame, time, score = int(stored["frame"]), float(stored["time"]), float(stored["score"])
    return Boundary(frame, time, score, str(stored["kind"]), (int(start), int(end)))


def _parse_content(stored: dict[str, Any]) -> Content:
    blank, static = (tuple((int(start), int(end)) for start, end in stored[name]) for name in ("blank", "static"))
    return Content(blank, static, int(stored["fade_in"]), int(stored["fade_out"]))
