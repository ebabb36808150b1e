"""Cut video into shots, events and story scenes with the Temporal Perceiver."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tpcli.errors import TpcliError
from tpcli.record import Record, read_record
from tpcli.settings import ClipSettings, Controls

if TYPE_CHECKING:
    from tpcli.outputs import save
    from tpcli.segmentation import segment
    from tpcli.splitting import split

__all__ = ["ClipSettings", "Controls", "Record", "TpcliError", "read_record", "save", "segment", "split"]

# These bring the decoder with them, which `tpcli --help` should not wait for.
_LAZY = {"save": "tpcli.outputs", "segment": "tpcli.segmentation", "split": "tpcli.splitting"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'tpcli' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
