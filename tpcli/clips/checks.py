"""Looking at a finished clip: whether it has its frames, and what it has lost of its source."""

from contextlib import closing
from pathlib import Path

from tpcli.clips.tags import recording_date
from tpcli.core.settings import ClipSettings
from tpcli.video.decode import decode
from tpcli.video.probe import open_video, probe, stored_size

UNSTATED_COLOUR = 2
SIDE_DATA = {
    "MASTERING_DISPLAY_METADATA": "HDR mastering data",
    "DYNAMIC_HDR_PLUS": "HDR10+ data",
    "DOVI_METADATA": "Dolby Vision data",
    "A53_CC": "closed captions",
}


def measure(path: Path) -> tuple[int, int, int]:
    """Its number of frames, and their stored width and height."""
    with open_video(path) as (container, stream):
        count = sum(1 for packet in container.demux(stream) if packet.size and not packet.is_discard)
        return count, *stored_size(stream)


def losses(source: Path, clip: Path, settings: ClipSettings) -> list[str]:
    """A clip that was turned upright, or given square pixels, looks the same, and has lost nothing by that."""
    had, kept = _traits(source), _traits(clip)
    if settings.turns_upright:
        del had["rotation"], had["pixel aspect"]
    return [name for name, value in had.items() if value and not _keeps(name, value, kept.get(name))]


def _keeps(name: str, value: object, kept: object) -> bool:
    return kept == value or (name == "bit depth" and isinstance(kept, int) and isinstance(value, int) and kept > value)


def _traits(path: Path) -> dict[str, object]:
    header = probe(path)
    with open_video(path) as (container, picture):
        is_dated = recording_date(container, picture) is not None
    with closing(decode(path, header)) as images:
        frame = next(images).frame
    colour = {"colour primaries": frame.color_primaries, "colour transfer": frame.color_trc}
    colour["colour matrix"] = UNSTATED_COLOUR if frame.format.is_rgb else frame.colorspace
    return {
        "bit depth": max(component.bits for component in frame.format.components),
        **{name: value for name, value in colour.items() if value != UNSTATED_COLOUR},
        "full range": frame.color_range == 2 and not frame.format.is_rgb,
        "rotation": header.matrix[:2] + header.matrix[3:5],
        "pixel aspect": round(float(header.pixel_aspect), 2),
        "interlacing": frame.interlaced_frame,
        "the recording date": is_dated,
        "timecode": header.timecode is not None,
        **{name: frame.side_data.get(kind) is not None for kind, name in SIDE_DATA.items()},
    }
