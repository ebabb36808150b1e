"""What became of each segment when the clips were written."""

from typing import NamedTuple

# Why a segment has no clip: the manifest's word, and the warning's.
NO_CLIP = {
    "trimmed": "nothing is left after trimming",
    "keyframes": "both cuts moved to one keyframe",
    "short": "it would be shorter than --min-length",
    "long": "it would be longer than --max-length",
    "undecodable": "its frames cannot be decoded",
}


class ClipFacts(NamedTuple):
    """One clip as it was written, or why there is none. The names are the manifest's columns."""

    clip: str | None = None  # its file's name
    clip_start_frame: int | None = None  # of the video
    clip_end_frame: int | None = None
    clip_frames: int | None = None  # its own
    clip_width: int | None = None
    clip_height: int | None = None
    clip_rate: float | None = None
    clip_lost_frames: int | None = None  # that it should have had, but that are damaged
    no_clip: str | None = None  # a key of NO_CLIP


ClipReport = dict[str, list[list[ClipFacts]]]
"""For each level that has clips, and each exported segment: its clips, or one entry that says why it has none."""
