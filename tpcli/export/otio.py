"""OpenTimelineIO timelines."""

import json
from typing import Any

from tpcli.core.record import Media, Record, Video
from tpcli.export.edits import Edit, length, list_edits, media_of
from tpcli.export.markers import COLOURS, Marker, markers_by_edit
from tpcli.export.text import one_line

HALF_HEIGHT = 4.5  # bounds have no unit; this makes a 16:9 picture 16 by 9


def write_otio(record: Record, level: str, reel: str | None = None) -> str:
    video, edits, media = record.video, list_edits(record, level), media_of(record.video)
    marked = _children(video, edits, markers_by_edit(record, edits), media, reel)
    tracks = [_object("Track.1", name="Video", kind="Video", children=marked)]
    children: list[dict[str, Any]] = [child | {"markers": []} for child in marked]
    for number, stream in enumerate(media.audio, 1):
        name = f"Audio {number}" if len(media.audio) > 1 else "Audio"
        notes = {"tpcli": {"stream": stream.stream, "channels": stream.channels, "sample_rate": stream.sample_rate}}
        tracks.append(_object("Track.1", name=name, kind="Audio", metadata=notes, children=children))
    timeline = _object(
        "Timeline.1",
        name=one_line(video.path.stem),
        global_start_time=_time(video, video.counter.start),
        tracks=_object("Stack.1", name="tracks", children=tracks),
    )
    return json.dumps(timeline, indent=1) + "\n"


def _children(
    video: Video, edits: list[Edit], markers: list[list[Marker]], media: Media, reel: str | None
) -> list[dict[str, Any]]:
    first, children, position = video.counter.start, [], 0
    references = {"DEFAULT_MEDIA": _reference(video, media)}
    linked = {"media_references": references, "active_media_reference_key": "DEFAULT_MEDIA"}
    for (name, start, end, opening, _), own in zip(edits, markers, strict=True):
        if start > position:
            children.append(_object("Gap.1", name="", source_range=_range(video, 0, start - position)))
        notes: dict[str, Any] = {"cmx_3600": {"reel": reel}} if reel else {}  # where OTIO's adapters keep a reel
        if opening:
            notes["tpcli"] = {"transition": opening.kind, "score": opening.score}
        source, marks = _range(video, first + start, end - start), [_marker(video, marker) for marker in own]
        children.append(_object("Clip.2", name=name, metadata=notes, source_range=source, markers=marks, **linked))
        position = end
    return children


def _marker(video: Video, marker: Marker) -> dict[str, Any]:
    place = _range(video, video.counter.start + marker.tick, 0)
    return _object("Marker.2", name=marker.name, color=COLOURS[marker.kind], marked_range=place, comment=marker.note)


def _reference(video: Video, media: Media) -> dict[str, Any]:
    """The schema has bounds for the displayed shape, but no place for the pixel aspect or the field order."""
    right, top = float(media.display_aspect) * HALF_HEIGHT, HALF_HEIGHT
    bounds = _object("Box2d.1", min=_object("V2d.1", x=-right, y=-top), max=_object("V2d.1", x=right, y=top))
    picture = {"width": media.width, "height": media.height, "pixel_aspect": float(media.pixel_aspect)}
    return _object(
        "ExternalReference.1",
        name=one_line(video.path.name),
        metadata={"tpcli": picture | {"first_field": media.first_field}},
        target_url=video.path.absolute().as_uri(),
        available_range=_range(video, video.counter.start, length(video)),
        available_image_bounds=bounds,
    )


def _range(video: Video, start: int, duration: int) -> dict[str, Any]:
    return _object("TimeRange.1", start_time=_time(video, start), duration=_time(video, duration))


def _time(video: Video, ticks: int) -> dict[str, Any]:
    return _object("RationalTime.1", rate=float(video.rate), value=float(ticks))


def _object(schema: str, **fields: Any) -> dict[str, Any]:
    return {"OTIO_SCHEMA": schema, **fields}
