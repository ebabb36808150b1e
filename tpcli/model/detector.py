"""A backbone and a perceiver together: what is trained, stored and run."""

import torch
from torch import nn

from tpcli.errors import ModelError
from tpcli.model.backbones import Backbone
from tpcli.model.perceiver import TemporalPerceiver
from tpcli.model.presets import Preset
from tpcli.model.resnet import PictureEncoder


class Detector(nn.Module):
    def __init__(self, preset: Preset, name: str) -> None:
        super().__init__()
        self.preset, self.name = preset, name
        self.backbone = Backbone(preset)
        self.perceiver = TemporalPerceiver(preset)
        self.encoder = PictureEncoder() if preset.sees == "pictures" else None

    @property
    def device(self) -> torch.device:
        return self.backbone.mean.device


def choose_device(name: str) -> torch.device:
    """`auto` is CUDA where there is one. A device asked for by name is never swapped for another."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    available = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name not in available:
        raise ModelError(f"unknown device {name!r}; choose auto, cpu, cuda or mps")
    if not available[name]:
        raise ModelError(f"--device {name}: PyTorch finds no {name.upper()} device on this machine; use --device cpu")
    return torch.device(name)
