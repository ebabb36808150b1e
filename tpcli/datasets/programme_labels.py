"""Label files that go with raw footage and edited programmes; see docs/training.md."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tpcli.datasets.published.reading import expecting, read_bytes
from tpcli.model.presets import TRANSITION_KINDS

Span = tuple[int, int]  # frames [start, end); a cut before frame n is (n, n)

SHAPE = 'JSON like {"clip.mp4": [[start, end], ...], "programme.mp4": {"frames": 900, "transitions": [...]}}'


class Programme(NamedTuple):
    frames: int
    transitions: list[tuple[int, int, str]]  # a span and its kind
    ignore: list[Span]  # where viewers could differ on the shots
    shot_validation: bool  # whether the shot model is validated on it, and so never trained on it
    scene_starts: list[int] | None
    maybe: list[int]  # scene starts on which viewers could differ
    transcribe: bool  # whether the scene model learns from its speech, where it has no subtitles


def read_labels(paths: Sequence[Path]) -> tuple[dict[str, list[Span]], dict[str, Programme]]:
    """By file name: the spans of a clip that hold an edit, and the labels of a programme."""
    breaks, programmes = {}, {}
    for path in paths:
        with expecting(path, SHAPE):
            for name, listed in json.loads(read_bytes(path)).items():
                if isinstance(listed, dict):
                    programmes[name] = _programme(listed)
                else:
                    breaks[name] = sorted((int(start), int(end)) for start, end in listed)
    return breaks, programmes


def _programme(listed: dict[str, Any]) -> Programme:
    """The file gives the last clean frame before a transition, and the last frame of a range to ignore."""
    transitions = sorted((int(last) + 1, int(first), kind.lower()) for last, first, kind in listed["transitions"])
    for start, end, kind in transitions:
        if kind not in TRANSITION_KINDS or not 0 < start <= end < listed["frames"]:
            raise ValueError(f"[{start - 1}, {end}, {kind}] is no transition")
    return Programme(
        frames=int(listed["frames"]),
        transitions=transitions,
        ignore=sorted((int(first), int(last) + 1) for first, last in listed.get("ignore", ())),
        shot_validation=bool(listed.get("shot_validation")),
        scene_starts=sorted(map(int, listed["scene_starts"])) if "scene_starts" in listed else None,
        maybe=sorted(map(int, listed.get("maybe", ()))),
        transcribe=bool(listed.get("transcribe")),
    )
