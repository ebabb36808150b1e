"""A backbone and a perceiver together: what is trained, stored and run."""

import torch
from torch import nn

from tpcli.model.backbones import Backbone
from tpcli.model.opening_words import WordBackbone
from tpcli.model.perceiver import TemporalPerceiver
from tpcli.model.presets import BackboneShape, Preset
from tpcli.model.resnet import PictureEncoder
from tpcli.model.two_paces import TwoPaceBackbone
from tpcli.model.word_weights import WordWeightBackbone


class Detector(nn.Module):
    def __init__(self, preset: Preset, name: str) -> None:
        super().__init__()
        self.preset, self.name = preset, name
        self.backbone = _backbone_class(preset.backbone)(preset)
        self.perceiver = TemporalPerceiver(preset)
        self.encoder = PictureEncoder() if preset.sees == "pictures" else None

    @property
    def device(self) -> torch.device:
        return self.backbone.mean.device


def _backbone_class(shape: BackboneShape) -> type[Backbone]:
    if shape.opening_words:
        return WordBackbone
    if shape.slow_cues:
        return TwoPaceBackbone
    return WordWeightBackbone if shape.word_cues else Backbone
