"""A model's coherence score at each of its positions."""

from tpcli.core.errors import OutputError
from tpcli.core.record import Record


def write_scores(record: Record, level: str) -> str:
    coherence = record.levels[level].coherence
    if coherence is None:
        cause = "a saved record or a list holds no scores; run tpcli segment with --format scores"
        raise OutputError(f"{record.video.path}: {cause}")
    rows = (f"{frame},{time:.6f},{score:.4f}\r\n" for frame, time, score in zip(*coherence, strict=True))
    return "frame,time,score\r\n" + "".join(rows)
