"""Stored models: safetensors files that carry their preset as plain data, so that loading one runs no code."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from safetensors import SafetensorError, safe_open

from tpcli.core.errors import ModelError
from tpcli.core.files import write_bytes
from tpcli.model.presets import Preset

if TYPE_CHECKING:
    from tpcli.model.detector import Detector

FORMAT_VERSION = 2  # 2 names the extractor
DEFAULT_MODELS = {"shot": "shot-v3", "event": "event-v3", "scene": "scene-v3", "chapter": "chapter-v1"}
TRAINED_FILE = "model.safetensors"  # in the folder that `train` writes
LEARNED_FROM = "learned-from.json"  # beside it: the names of its training data

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the weights inside the package; a checkout has them beside it.
WEIGHTS = _PACKAGE / "weights" if (_PACKAGE / "weights").is_dir() else _PACKAGE.parent / "weights"


def bundled_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(WEIGHTS.glob("*.safetensors"))}


def find_model(model: str | Path) -> Path:
    """Resolve a bundled model's name, a weights file, or a folder that `train` wrote."""
    bundled, path = bundled_models(), Path(model)
    if isinstance(model, str) and model in bundled:
        return bundled[model]
    if (path / "fold0").is_dir():
        raise ModelError(f"{path}: it holds a model for each fold of a cross-validation; name one, as {path / 'fold0'}")
    levels = [path / level for level in DEFAULT_MODELS if (path / level / TRAINED_FILE).is_file()]
    if levels and not (path / TRAINED_FILE).exists():
        raise ModelError(f"{path}: it holds a model for each level; name one, as {levels[0]}")
    if path.is_dir() and not (path / TRAINED_FILE).exists():
        raise ModelError(f"{path}: it holds no {TRAINED_FILE}; if its training was stopped, finish that with --resume")
    path = path / TRAINED_FILE if path.is_dir() else path
    if not path.is_file():
        raise ModelError(f"{path}: no such model; the bundled ones are {', '.join(bundled)}")
    return path


def model_name(path: Path) -> str:
    return path.absolute().parent.name if path.name == TRAINED_FILE else path.stem


def learned_from(path: Path) -> set[str]:
    """The names of a model's training films, as far as they are listed beside it."""
    listing = path.with_name(LEARNED_FROM if path.name == TRAINED_FILE else f"{path.stem}.{LEARNED_FROM}")
    return set(json.loads(listing.read_bytes())["items"]) if listing.is_file() else set()


def read_preset(path: Path) -> Preset:
    """Read a model's header only, which needs no torch."""
    try:
        with safe_open(path, "numpy") as file:
            stored = json.loads(file.metadata()["tpcli"])
        if stored["format_version"] > FORMAT_VERSION:
            raise ModelError(f"{path}: a newer tpcli wrote this model; upgrade to use it")
        return Preset.from_dict(stored["preset"])
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{path}: not a tpcli model") from error


def load_model(path: Path) -> "Detector":
    from safetensors.torch import load_file

    from tpcli.model.detector import Detector

    try:
        detector = Detector(read_preset(path), model_name(path))
        detector.load_state_dict(load_file(path))
    except (RuntimeError, TypeError, ValueError, AssertionError) as error:
        raise ModelError(f"{path}: its weights do not fit its preset") from error
    return detector.eval()


def save_model(detector: "Detector", path: Path) -> None:
    from safetensors.torch import save

    header = json.dumps({"format_version": FORMAT_VERSION, "preset": asdict(detector.preset)})
    weights = {name: tensor.cpu().contiguous() for name, tensor in detector.state_dict().items()}
    write_bytes(path, save(weights, {"tpcli": header}))
