"""Finding an image encoder's weights: in a folder that the user names, or fetched once from the Hugging Face hub."""

import logging
from pathlib import Path
from typing import NamedTuple

from tpcli.core.errors import ModelError

FILE = "model.safetensors"

log = logging.getLogger(__name__)


class Pretrained(NamedTuple):
    name: str
    repository: str
    revision: str  # a commit, so that a later upload cannot change any result

    @property
    def advice(self) -> str:
        page = f"https://huggingface.co/{self.repository}/tree/{self.revision}"
        return f"download {FILE} from {page} into a folder, and pass --encoder FOLDER"


RESNET_18 = Pretrained("ResNet-18", "timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf")
RESNET_50 = Pretrained("ResNet-50", "timm/resnet50.a1_in1k", "767268603ca0cb0bfe326fa87277f19c419566ef")


def find_encoder(folder: Path | None, wanted: Pretrained = RESNET_18) -> Path:
    path = _fetch(wanted) if folder is None else folder / FILE
    if not path.is_file():
        raise ModelError(f"{path}: no such file; {wanted.advice}")
    return path


def _fetch(wanted: Pretrained) -> Path:
    """Use the cached copy without asking the network, or else download it with a progress bar."""
    import huggingface_hub as hub

    if isinstance(cached := hub.try_to_load_from_cache(wanted.repository, FILE, revision=wanted.revision), str):
        return Path(cached)
    try:
        # Offline, this fails at once, where the download would try again for half a minute.
        url = hub.hf_hub_url(wanted.repository, FILE, revision=wanted.revision)
        size = hub.get_hf_file_metadata(url, timeout=hub.constants.HF_HUB_ETAG_TIMEOUT).size
        log.info("Fetching the %s image encoder, once (%.0f MB)", wanted.name, (size or 0) / 1e6)
        return Path(hub.hf_hub_download(wanted.repository, FILE, revision=wanted.revision))
    except Exception as error:  # the hub's client raises its HTTP library's errors as well as its own
        raise ModelError(
            f"cannot fetch the image encoder ({type(error).__name__}); connect once, or {wanted.advice}"
        ) from error
