"""Loading pickles of plain data and arrays. Nothing that a file names is imported or run."""

import io
import pickle
from collections import OrderedDict, defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from tpcli.core.errors import DatasetError
from tpcli.datasets.published.reading import read_bytes


def load_plain(path: Path) -> Any:
    """Torch tensors come back as numpy arrays. The file may be as large as `reading.LARGEST_FILE`."""
    stream = io.BytesIO(read_bytes(path))
    try:
        return _Unpickler(stream).load()
    except Exception as error:  # a damaged pickle can raise nearly anything
        cause = " ".join(str(error).split())[:120] or type(error).__name__
        raise DatasetError(f"{path}: not a pickle of plain data and arrays: {cause}") from error


class _Type:
    """Stands in for numpy's dtype, whose pickled state could make raw bytes pass for Python objects."""

    def __init__(self, code: str, *_: object) -> None:
        self.dtype = np.dtype(str(code))
        if self.dtype.kind not in "biufSU":
            raise ValueError("an array holds something other than numbers or text")

    def __setstate__(self, state: tuple) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array(np.ndarray):
    def __setstate__(self, state: tuple) -> None:
        version, shape, kind, fortran, content = state
        super().__setstate__((version, shape, kind.dtype, fortran, content))


def _scalar(kind: _Type, content: bytes | str) -> Any:
    return np.frombuffer(content.encode("latin1") if isinstance(content, str) else content, kind.dtype)[0].item()


def _storage(content: bytes) -> np.ndarray:
    """The numbers behind a pickled tensor: five small pickles, of which the fourth names their type, then a count."""
    stream = io.BytesIO(content)
    headers = [_StorageUnpickler(stream).load() for _ in range(5)]
    return np.frombuffer(content, _Type(headers[3]).dtype, offset=stream.tell() + 8)


def _tensor(storage: np.ndarray, offset: int, shape: tuple, strides: tuple, *_: object) -> np.ndarray:
    size = storage.itemsize
    view = np.ndarray(shape, storage.dtype, storage.data, offset * size, [stride * size for stride in strides])
    if view.size > storage.size:
        raise ValueError("a tensor is larger than its data")
    return view


_TENSOR_TYPES = {"Double": "f8", "Float": "f4", "Half": "f2", "Long": "i8", "Int": "i4", "Byte": "u1", "Bool": "?"}
_ALLOWED: dict[str, Any] = {
    **{f"builtins.{kind.__name__}": kind for kind in (dict, list, set, frozenset)},
    "builtins.bytes": lambda: b"",
    "_codecs.encode": lambda text, _: text.encode("latin1"),  # how old protocols hold bytes
    "collections.OrderedDict": OrderedDict,
    "collections.defaultdict": defaultdict,
    "numpy.dtype": _Type,
    "numpy.ndarray": None,  # only ever an argument of _reconstruct
    "numpy.core.multiarray._reconstruct": lambda *_: _Array(0),
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": lambda content, kind, shape, order: np.frombuffer(content, kind.dtype).reshape(
        shape, order=order
    ),
    "torch.storage._load_from_bytes": _storage,
    "torch._utils._rebuild_tensor_v2": _tensor,
    **{f"torch.{name}Storage": code for name, code in _TENSOR_TYPES.items()},
}


class _Unpickler(pickle.Unpickler):
    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream, encoding="latin1")

    def find_class(self, module: str, name: str) -> Any:
        known = f"{module}.{name}".replace("numpy._core.", "numpy.core.").replace("__builtin__.", "builtins.")
        if known not in _ALLOWED:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}")
        return _ALLOWED[known]


class _StorageUnpickler(_Unpickler):
    def persistent_load(self, reference: Any) -> Any:
        return reference[1]  # the type of the numbers
