"""The `scenes.txt` of TransNetV2."""

from tpcli.core.record import Record
from tpcli.export.edits import clear_frames


def write_transnet(record: Record, level: str) -> str:
    """Each segment's first and last frame. A gradual transition lies between two lines."""
    return "".join(f"{frames[0]} {frames[-1]}\n" for frames in clear_frames(record, level))
