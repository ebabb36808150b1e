"""OpenTimelineIO timelines."""

import json
from typing import Any

from tpcli.core.record import Record, Video
from tpcli.export.edits import Edit, length, list_edits, read_media
from tpcli.export.text import one_line


def write_otio(record: Record, level: str) -> str:
    video, edits = record.video, list_edits(record, level)
    kinds = ["Video", "Audio"] if read_media(video).channels else ["Video"]
    tracks = [_object("Track.1", name=kind, kind=kind, children=_children(video, edits)) for kind in kinds]
    timeline = _object(
        "Timeline.1",
        name=one_line(video.path.stem),
        global_start_time=_time(video, video.counter.start),
        tracks=_object("Stack.1", name="tracks", children=tracks),
    )
    return json.dumps(timeline, indent=1) + "\n"


def _children(video: Video, edits: list[Edit]) -> list[dict[str, Any]]:
    first, children, position = video.counter.start, [], 0
    reference = _object(
        "ExternalReference.1",
        name=one_line(video.path.name),
        target_url=video.path.absolute().as_uri(),
        available_range=_range(video, first, length(video)),
    )
    media = {"media_references": {"DEFAULT_MEDIA": reference}, "active_media_reference_key": "DEFAULT_MEDIA"}
    for name, start, end, opening in edits:
        if start > position:
            children.append(_object("Gap.1", name="", source_range=_range(video, 0, start - position)))
        notes = {"tpcli": {"transition": opening.kind, "score": opening.score}} if opening else {}
        source = _range(video, first + start, end - start)
        children.append(_object("Clip.2", name=name, metadata=notes, source_range=source, **media))
        position = end
    return children


def _range(video: Video, start: int, duration: int) -> dict[str, Any]:
    return _object("TimeRange.1", start_time=_time(video, start), duration=_time(video, duration))


def _time(video: Video, ticks: int) -> dict[str, Any]:
    return _object("RationalTime.1", rate=float(video.rate), value=float(ticks))


def _object(schema: str, **fields: Any) -> dict[str, Any]:
    return {"OTIO_SCHEMA": schema, **fields}
