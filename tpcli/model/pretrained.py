"""Finding the image encoder's weights: in a folder that the user names, or fetched once from the Hugging Face hub."""

from pathlib import Path

from tpcli.errors import ModelError

REPOSITORY, FILE = "timm/resnet18.a1_in1k", "model.safetensors"
ADVICE = f"download {FILE} from https://huggingface.co/{REPOSITORY} into a folder, and pass --encoder FOLDER"


def find_encoder(folder: Path | None) -> Path:
    path = _fetch() if folder is None else folder / FILE
    if not path.is_file():
        raise ModelError(f"{path}: no such file; {ADVICE}")
    return path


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
