"""The pretrained image encoder behind events and scenes: the first three stages of ResNet-18."""

from functools import cache
from pathlib import Path

import torch
from torch import Tensor, nn

from tpcli.model.pretrained import RESNET_18
from tpcli.model.resnet import load_imagenet, standardise


class ImageEncoder:
    def __init__(self, resnet: nn.Module, device: torch.device) -> None:
        layers = list(resnet.eval().to(device).children())
        self.to_second, self.third, self.device = nn.Sequential(*layers[:6]), layers[6], device

    @torch.no_grad()
    def __call__(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The feature maps of the second and third stages, for [B, 3, H, W] images from 0 to 1."""
        second = self.to_second(standardise(images.to(self.device)))
        return second, self.third(second)


@cache
def load_encoder(path: Path, device: torch.device) -> ImageEncoder:
    from torchvision.models import resnet18  # two seconds that the shot level must not pay

    with torch.device("meta"):
        resnet = resnet18()
    return ImageEncoder(load_imagenet(resnet, path, RESNET_18), device)
