"""The `--qpfile` of x264 and x265."""

from tpcli.core.record import Record


def write_qpfile(record: Record, level: str) -> str:
    """An IDR frame opens every segment, dropped or not, at a quantiser of the encoder's choice."""
    return "".join(f"{segment.start_frame} I -1\n" for segment in record.segments(level))
