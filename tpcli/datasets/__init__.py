"""Labelled data for training and scoring. Only the names are here, so that `--help` imports nothing heavy."""

from tpcli import annotations

LEVELS: dict[str, tuple[str, ...]] = {
    **annotations.LEVELS,
    "folder": ("shot", "event", "scene"),
    "synthetic": ("shot",),
    "shot-features": ("scene",),
}
