"""The pretrained image encoder behind events and scenes: the first three stages of ResNet-18.

It is run straight from its weights, with each batch norm folded into its convolution. Importing torchvision for it
would take two seconds.
"""

from functools import cache
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from tpcli.core.errors import ModelError
from tpcli.model.devices import watching_gpu
from tpcli.model.pretrained import RESNET_18
from tpcli.model.resnet import standardise

STAGES = ("layer1", "layer2", "layer3")
NORM_EPSILON = 1e-5


class ImageEncoder:
    def __init__(self, weights: dict[str, Tensor], device: torch.device) -> None:
        self.device, self.dtype = device, _quickest_type(device)
        blocks = [f"{stage}.{block}" for stage in STAGES for block in (0, 1)]
        norms = {"conv1": "bn1"} | {f"{block}.conv{n}": f"{block}.bn{n}" for block in blocks for n in (1, 2)}
        norms |= {f"{stage}.0.downsample.0": f"{stage}.0.downsample.1" for stage in STAGES[1:]}
        self._layers = {name: self._folded(weights, name, norm) for name, norm in norms.items()}

    @torch.no_grad()
    def __call__(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The feature maps of the second and third stages, for [B, 3, H, W] images from 0 to 1."""
        x, maps = standardise(images.to(self.device)).to(self.dtype), []
        x = F.max_pool2d(self._convolve("conv1", x, 2), 3, 2, 1).relu_()
        for stage in STAGES:
            x = self._block(f"{stage}.1", self._block(f"{stage}.0", x))
            maps.append(x)
        return maps[1].float(), maps[2].float()

    def _block(self, name: str, x: Tensor) -> Tensor:
        halves = f"{name}.downsample.0" in self._layers
        inner = self._convolve(f"{name}.conv1", x, 2 if halves else 1).relu_()
        shortcut = self._convolve(f"{name}.downsample.0", x, 2) if halves else x
        return self._convolve(f"{name}.conv2", inner, 1).add_(shortcut).relu_()

    def _convolve(self, name: str, x: Tensor, stride: int) -> Tensor:
        kernel, bias = self._layers[name]
        return F.conv2d(x, kernel, bias, stride, kernel.shape[-1] // 2)

    def _folded(self, weights: dict[str, Tensor], name: str, norm: str) -> tuple[Tensor, Tensor]:
        scale = weights[f"{norm}.weight"] * (weights[f"{norm}.running_var"] + NORM_EPSILON).rsqrt()
        kernel = weights[f"{name}.weight"] * scale[:, None, None, None]
        bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale
        return kernel.to(self.device, self.dtype, memory_format=torch.channels_last), bias.to(self.device, self.dtype)


def _quickest_type(device: torch.device) -> torch.dtype:
    """Half precision where the hardware has it, which halves the time."""
    if device.type == "cpu":
        return torch.bfloat16 if _has_bfloat16() else torch.float32
    return torch.float16


def _has_bfloat16() -> bool:
    """Older releases of torch have no public way to ask, and get float32."""
    return hasattr(torch.cpu, "get_capabilities") and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@cache
def load_encoder(path: Path, device: torch.device) -> ImageEncoder:
    try:
        weights = load_file(path)
        if "layer1.2.conv1.weight" in weights:  # a deeper ResNet has all of this one's names, and more
            raise KeyError
        with watching_gpu():  # a GPU's failure is a RuntimeError too, and no fault of the file
            return ImageEncoder(weights, device)
    except (SafetensorError, KeyError, RuntimeError, OSError) as error:
        raise ModelError(f"{path}: not the weights of a {RESNET_18.name}; {RESNET_18.advice}") from error
