"""Which field of an interlaced video is shown first."""

from contextlib import closing
from pathlib import Path

import av

from tpcli.video.decode import decode
from tpcli.video.display import Filter
from tpcli.video.probe import Header, open_video

STATED = {2: "upper", 3: "lower", 4: "upper", 5: "lower"}  # by FFmpeg's AVFieldOrder


def first_field(path: Path, header: Header) -> str | None:
    """None if it is progressive. Players go by a frame's own flags, which can belie the header."""
    with closing(decode(path, header)) as images:
        frame = next(images).frame
    if frame.interlaced_frame:
        return "upper" if _is_top_first(frame) else "lower"
    with open_video(path) as (_, picture):
        return STATED.get(picture.codec_context.field_order)


def _is_top_first(frame: av.VideoFrame) -> bool:
    """PyAV does not show this flag, but a filter can select by it."""
    try:
        Filter("select", "eq(interlace_type,TOPFIRST)")(frame)
    except av.BlockingIOError:
        return False
    return True
