"""Models that others trained: fetched once from the Hugging Face hub or, for an image encoder, from a named folder."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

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
MINILM = Pretrained(
    "MiniLM sentence encoder", "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
)
WHISPER = Pretrained("Whisper speech recogniser", "openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb")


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
        log.info("Fetching the %s image encoder, once (%.0f MB)", wanted.name, _megabytes(wanted))
        return Path(hub.hf_hub_download(wanted.repository, FILE, revision=wanted.revision))
    except Exception as error:  # the hub's client raises its HTTP library's errors as well as its own
        raise ModelError(
            f"cannot fetch the image encoder ({type(error).__name__}); connect once, or {wanted.advice}"
        ) from error


def load_pretrained(wanted: Pretrained, processor: Any, model: Any) -> tuple[Any, Any]:
    """The tokenizer or processor and the model, of these classes of transformers. The network is asked only once."""
    import huggingface_hub as hub
    from transformers.utils import logging as transformers_logging

    def load(cached: bool) -> tuple[Any, Any]:
        where = {"revision": wanted.revision, "local_files_only": cached}
        return (
            processor.from_pretrained(wanted.repository, **where),
            model.from_pretrained(wanted.repository, use_safetensors=True, use_kernels=False, **where).eval(),
        )

    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    try:
        if isinstance(hub.try_to_load_from_cache(wanted.repository, FILE, revision=wanted.revision), str):
            with suppress(OSError):  # another program may have fetched the weights alone
                return load(cached=True)
        log.info("Fetching the %s, once (%.0f MB)", wanted.name, _megabytes(wanted))
        return load(cached=False)
    except Exception as error:  # as above
        copy = f"copy {wanted.repository} from another machine's Hugging Face cache"
        raise ModelError(f"cannot fetch the {wanted.name} ({type(error).__name__}); connect once, or {copy}") from error


def _megabytes(wanted: Pretrained) -> float:
    """Offline, this fails at once, where a download would try again for half a minute."""
    import huggingface_hub as hub

    url = hub.hf_hub_url(wanted.repository, FILE, revision=wanted.revision)
    return (hub.get_hf_file_metadata(url, timeout=hub.constants.HF_HUB_ETAG_TIMEOUT).size or 0) / 1e6
