"""The pretrained image encoder behind events and scenes: ResNet-18, fetched once or read from a folder."""

from functools import cache
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from tpcli.errors import ModelError

REPOSITORY, FILE = "timm/resnet18.a1_in1k", "model.safetensors"
ADVICE = f"download {FILE} from https://huggingface.co/{REPOSITORY} into a folder, and pass --encoder FOLDER"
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
def load_encoder(folder: Path | None, device: torch.device) -> ImageEncoder:
    path = _fetch() if folder is None else folder / FILE
    if not path.is_file():
        raise ModelError(f"{path}: no such file; {ADVICE}")
    from torchvision.models import resnet18  # two seconds that the shot level must not pay

    with torch.device("meta"):
        resnet = resnet18()
    try:
        resnet.load_state_dict(load_file(path), assign=True)
    except (SafetensorError, RuntimeError, OSError) as error:
        raise ModelError(f"{path}: not the weights of a ResNet-18; {ADVICE}") from error
    return ImageEncoder(resnet.to(memory_format=torch.channels_last), device)


def _fetch() -> Path:
    """Use the cached copy without asking the network, or else download it with a progress bar."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(REPOSITORY, FILE), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(REPOSITORY, FILE))
    except Exception as error:  # the hub's client raises its HTTP library's errors as well as its own
        raise ModelError(
            f"cannot fetch the image encoder ({type(error).__name__}); connect once, or {ADVICE}"
        ) from error
