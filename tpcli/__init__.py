"""Cut video into shots, events, story scenes and titled chapters with the Temporal Perceiver.

The names in `__all__` are the public API; see docs/python.md. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tpcli.core.content import Content
from tpcli.core.errors import ModelError, OutputError, RecordError, SettingError, SubtitleError, TpcliError, VideoError
from tpcli.core.record import Boundary, Coherence, Correction, Level, Record, Segment, Video
from tpcli.core.record_json import read_record
from tpcli.core.settings import ClipSettings, Controls
from tpcli.core.transcript import Caption, Transcript

if TYPE_CHECKING:
    from tpcli.detection.segment import segment
    from tpcli.editing.shaping import select
    from tpcli.results.embeddings import embed, embeddings, keyframes
    from tpcli.results.saving import save
    from tpcli.results.splitting import split

__all__ = [
    "Boundary",
    "Caption",
    "ClipSettings",
    "Coherence",
    "Content",
    "Controls",
    "Correction",
    "Level",
    "ModelError",
    "OutputError",
    "Record",
    "RecordError",
    "Segment",
    "SettingError",
    "SubtitleError",
    "TpcliError",
    "Transcript",
    "Video",
    "VideoError",
    "embed",
    "embeddings",
    "keyframes",
    "read_record",
    "save",
    "segment",
    "select",
    "split",
]

# These bring the decoder with them, which `tpcli --help` should not wait for.
_LAZY = {
    **dict.fromkeys(("embed", "embeddings", "keyframes"), "tpcli.results.embeddings"),
    "save": "tpcli.results.saving",
    "segment": "tpcli.detection.segment",
    "select": "tpcli.editing.shaping",
    "split": "tpcli.results.splitting",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'tpcli' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
