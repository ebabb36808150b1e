"""ImageNet ResNets: the ResNet-50 at the foot of the paper's backbone (section III-B), and what every ResNet needs."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from tpcli.core.errors import ModelError
from tpcli.model.devices import Batches, batch_size
from tpcli.model.pretrained import RESNET_50

IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def standardise(images: Tensor) -> Tensor:
    """Prepare [B, 3, H, W] images that run from 0 to 1."""
    mean, deviation = (images.new_tensor(values)[:, None, None] for values in (IMAGENET_MEAN, IMAGENET_DEVIATION))
    return ((images - mean) / deviation).contiguous(memory_format=torch.channels_last)


class PictureEncoder(nn.Module):
    """It is stored with the model, since training may have changed it."""

    def __init__(self) -> None:
        super().__init__()
        try:
            from torchvision.models import resnet50  # two seconds that the bundled models must not pay
        except (ImportError, RuntimeError) as error:  # the second, if it was built for another torch
            advice = f"install it from where your torch came, as in: pip install torchvision torch=={torch.__version__}"
            raise ModelError(f"the paper's ResNet-50 needs torchvision ({error}); {advice}") from error

        self.resnet = resnet50().to(memory_format=torch.channels_last).eval()
        self._batches: Batches | None = None

    def start_from(self, path: Path) -> None:
        try:
            self.resnet.load_state_dict(load_file(path))
        except (SafetensorError, RuntimeError, OSError) as error:
            raise ModelError(f"{path}: not the weights of a {RESNET_50.name}; {RESNET_50.advice}") from error

    def train(self, mode: bool = True) -> "PictureEncoder":
        """Batch statistics stay ImageNet's: a batch's pictures are neighbours, too alike to estimate them."""
        return super().train(False)

    def forward(self, pictures: Tensor) -> Tensor:
        """From uint8 [B, H, W, RGB] to [B, 2048]."""
        *layers, _ = self.resnet.children()  # all but ImageNet's classifier
        images = pictures.to(self.resnet.conv1.weight.device).permute(0, 3, 1, 2) / 255
        return nn.Sequential(*layers)(standardise(images)).flatten(1)

    @torch.no_grad()
    def describe(self, pictures: Tensor) -> Tensor:
        """`forward` for any number of pictures, in batches that suit the device."""
        device = self.resnet.conv1.weight.device
        self._batches = self._batches or Batches(batch_size(16, device))
        with torch.autocast("cuda", enabled=device.type == "cuda"):
            return torch.cat(self._batches.map(lambda part: self(pictures[part]), slice(0, len(pictures)))).float()
