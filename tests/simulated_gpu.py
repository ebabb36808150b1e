"""A stand-in for a GPU. Tensors stay in the CPU's memory but say that they are on CUDA, and keep its rules.

It finds tensors on the wrong device, and float64, which Apple's GPUs lack. It tells nothing of kernels or of speed.
"""

import sys
import weakref
from contextlib import contextmanager

import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

MAY_MIX = {"copy_", "__set__", "_has_compatible_shallow_copy_type", "view_as", "expand_as", "reshape_as", "_parse_to"}
INDEXING = {"__getitem__", "__setitem__", "index_put_"}  # a GPU's tensor takes indices from the CPU
ON_THE_HOST = {"numpy", "__array__"}
OWN_DEVICES = ("torch.optim", "torch.amp", "torch.nn.utils")  # they ask C++, which sees through the disguise


class DeviceFault(BaseException):
    """What a real device would refuse. No `except Exception` may hide it."""


class SimulatedGpu(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.current, self.used, self.operations = 0, set(), 0
        self._places = weakref.WeakKeyDictionary()  # by storage, so that a view is where its base is

    def __torch_function__(self, function, types, arguments=(), options=None):
        options, name = dict(options or {}), function.__name__
        tensors = [each for each in tree_leaves((arguments, options)) if isinstance(each, Tensor)]
        place = next((own for own in map(self._place, tensors) if own is not None), None)
        if name == "__get__" and place is not None and function.__self__.__name__ in ("device", "is_cuda", "is_cpu"):
            return {"device": torch.device("cuda", place), "is_cuda": True, "is_cpu": False}[function.__self__.__name__]
        if str(options.get("device")) == "meta":  # as a model is built before its weights are read
            return function(*arguments, **options)
        if name in ("to", "cpu", "cuda", "type_as"):
            return self._moved(name, *arguments, **options)
        if place is not None:
            self._check(name, tensors)
        options.pop("pin_memory", None)
        if options.get("device") is not None and name != "_parse_to":
            place, options["device"] = self._index(options["device"]), "cpu"
        result = function(*arguments, **options)
        for made in tree_leaves(result) if place is not None else ():
            if isinstance(made, Tensor) and not any(made is given for given in tensors):
                self._put(made, place)
        return result

    def _moved(self, name, tensor, *arguments, **options):
        place, rest = {"cpu": None, "cuda": self.current}.get(name, self._place(tensor)), []
        for argument in (*arguments, options.pop("device", None)):
            if isinstance(argument, Tensor):
                place, rest = self._place(argument), [argument.dtype]
            elif isinstance(argument, str | torch.device):
                place = self._index(argument)
            elif isinstance(argument, torch.dtype):
                rest = [argument]
        options["copy"] = options.get("copy") or place != self._place(tensor)
        result = tensor.to("cpu", *rest, **options)
        return result if place is None else self._put(result, place)

    def _check(self, name, tensors):
        self.operations += 1
        if name in ON_THE_HOST:
            raise DeviceFault(f"{name} of a tensor on the GPU")
        if name in INDEXING and self._place(tensors[0]) is not None:
            return
        places = {self._place(tensor) for tensor in tensors if tensor.dim() or self._place(tensor) is not None}
        is_assignment = name == "__setitem__" and all(self._place(tensor) is None for tensor in tensors[:-1])
        if len(places) > 1 and name not in MAY_MIX and not is_assignment and not _called_by(OWN_DEVICES):
            raise DeviceFault(f"{name} of tensors on two devices")

    def _put(self, tensor, place):
        if tensor.dtype == torch.float64 and not _called_by(OWN_DEVICES):
            raise DeviceFault("float64 on the GPU")
        self._places[tensor.untyped_storage()] = place
        self.used.add(place)
        return tensor

    def _place(self, tensor):
        return self._places.get(tensor.untyped_storage())

    def _index(self, device):
        device = torch.device(device)
        return None if device.type == "cpu" else self.current if device.index is None else device.index


def _called_by(packages):
    frame = sys._getframe()
    while frame and not frame.f_globals.get("__name__", "").startswith(packages):
        frame = frame.f_back
    return frame is not None


@contextmanager
def simulated_gpu():
    """A mode holds in one thread, so the work is kept to one core."""
    with pytest.MonkeyPatch.context() as patch, SimulatedGpu() as gpu:
        patch.setenv("TPCLI_CORES", "1")
        patch.setattr(torch.cuda, "is_available", lambda: True)
        patch.setattr(torch.accelerator, "is_available", lambda: False)  # or torch would start a driver
        patch.setattr(torch.cuda, "set_device", lambda index: setattr(gpu, "current", index))
        yield gpu
