"""Labelled data for training and scoring. Only the names are here, so that `--help` imports nothing heavy."""

from tpcli.datasets import published

LEVELS: dict[str, tuple[str, ...]] = {
    **published.LEVELS,
    "folder": ("shot", "event", "scene"),
    "synthetic": ("shot",),
    "assembled": ("scene",),
    "shot-features": ("scene",),
    "transcripts": ("chapter",),
}
