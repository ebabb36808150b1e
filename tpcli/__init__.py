"""Cut video into shots, events and story scenes with the Temporal Perceiver.

The names in `__all__` are the public API; see docs/python.md. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tpcli.errors import ModelError, OutputError, RecordError, SettingError, TpcliError, VideoError
from tpcli.record import Boundary, Level, Record, Segment, Video, read_record
from tpcli.settings import ClipSettings, Controls

if TYPE_CHECKING:
    from tpcli.outputs import save
    from tpcli.segmentation import segment
    from tpcli.splitting import split

__all__ = [
    "Boundary",
    "ClipSettings",
    "Controls",
    "Level",
    "ModelError",
    "OutputError",
    "Record",
    "RecordError",
    "Segment",
    "SettingError",
    "TpcliError",
    "Video",
    "VideoError",
    "read_record",
    "save",
    "segment",
    "split",
]

# These bring the decoder with them, which `tpcli --help` should not wait for.
_LAZY = {"save": "tpcli.outputs", "segment": "tpcli.segmentation", "split": "tpcli.splitting"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'tpcli' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
