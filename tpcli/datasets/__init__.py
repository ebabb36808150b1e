"""The data sets, by name. Each module has `load(source, preset, progress) -> Split`, and is imported when used."""

from typing import NamedTuple


class Dataset(NamedTuple):
    module: str
    level: str


DATASETS = {
    "synthetic": Dataset("tpcli.datasets.synthetic", "shot"),
    "folder": Dataset("tpcli.datasets.folder", "event"),
    "shot-features": Dataset("tpcli.datasets.shot_features", "scene"),
}
