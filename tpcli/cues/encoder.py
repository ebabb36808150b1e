"""The pretrained image encoder behind events and scenes: the first three stages of ResNet-18."""

from functools import cache
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from tpcli.errors import ModelError
from tpcli.model.pretrained import ADVICE

IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class ImageEncoder:
    def __init__(self, resnet: nn.Module, device: torch.device) -> None:
        layers = list(resnet.eval().to(device).children())
        self.to_second, self.third, self.device = nn.Sequential(*layers[:6]), layers[6], device
        self.mean, self.deviation = (
            torch.tensor(v, device=device)[:, None, None] for v in (IMAGENET_MEAN, IMAGENET_DEVIATION)
        )

    @torch.no_grad()
    def __call__(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The feature maps of the second and third stages, for [B, 3, H, W] images from 0 to 1."""
        x = (images.to(self.device) - self.mean) / self.deviation
        second = self.to_second(x.contiguous(memory_format=torch.channels_last))
        return second, self.third(second)


@cache
def load_encoder(path: Path, device: torch.device) -> ImageEncoder:
    from torchvision.models import resnet18  # two seconds that the shot level must not pay

    with torch.device("meta"):
        resnet = resnet18()
    try:
        resnet.load_state_dict(load_file(path), assign=True)
    except (SafetensorError, RuntimeError, OSError) as error:
        raise ModelError(f"{path}: not the weights of a ResNet-18; {ADVICE}") from error
    return ImageEncoder(resnet.to(memory_format=torch.channels_last), device)
