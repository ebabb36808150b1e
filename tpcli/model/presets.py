"""Everything that tells one model from another, as plain data that is stored with its weights."""

from dataclasses import dataclass, replace
from typing import Any, Literal

TRANSITION_KINDS = ("cut", "dissolve", "fade", "wipe", "other")


@dataclass(frozen=True)
class BackboneShape:
    """`snippet` is the paper's (figure 3); `dilated` is a residual stack that sees further for less."""

    kind: Literal["snippet", "dilated"]
    width: int
    snippet: int = 9  # k
    dilations: tuple[int, ...] = ()
    dropout: float = 0.0


@dataclass(frozen=True)
class PerceiverShape:
    head: Literal["paper", "anchored"]
    window: int  # N
    latents: int  # M
    boundary_queries: int  # K
    proposals: int  # N_p; the anchored head has one per boundary query
    width: int  # C
    heads: int = 4
    encoder_layers: int = 2
    decoder_layers: int = 2
    dropout: float = 0.0
    margin: int = 0  # positions at each end of a window that are left to its neighbour


@dataclass(frozen=True)
class LossWeights:
    """The alphas of equations 4 and 8, at the paper's values."""

    location: float = 1.0
    classification: float = 2.0
    alignment: float = 1.0
    transition: float = 0.5  # kind and width, for presets with kinds; not in the paper
    reach: float | None = None  # positions beyond which a match is undone; not in the paper


@dataclass(frozen=True)
class Schedule:
    epochs: int
    steps: int  # per epoch
    batch: int
    learning_rate: float
    weight_decay: float = 0.01


@dataclass(frozen=True)
class Preset:
    name: str
    level: str
    cue_width: int
    backbone: BackboneShape
    perceiver: PerceiverShape
    loss: LossWeights
    backbone_schedule: Schedule
    perceiver_schedule: Schedule
    crop: int  # positions in one of the backbone's training sequences
    tolerance: float  # positions by which a boundary may miss its label, in validation
    peak_distance: int  # between the coherence score's peaks, when those are scored beside the perceiver
    label_spread: float = 0.0  # deviation, in positions, of the Gaussian around a dense label
    keep_empty_windows: bool = True  # the paper drops training windows with no boundary
    kinds: tuple[str, ...] = ()
    threshold: float = 0.5  # gamma
    generated: int = 0  # synthetic films to make

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Preset":
        parts: dict[str, Any] = {
            "backbone": BackboneShape(**stored["backbone"] | {"dilations": tuple(stored["backbone"]["dilations"])}),
            "perceiver": PerceiverShape(**stored["perceiver"]),
            "loss": LossWeights(**stored["loss"]),
            "backbone_schedule": Schedule(**stored["backbone_schedule"]),
            "perceiver_schedule": Schedule(**stored["perceiver_schedule"]),
            "kinds": tuple(stored["kinds"]),
        }
        return cls(**stored | parts)


SHOT = Preset(
    name="shot",
    level="shot",
    cue_width=199,
    backbone=BackboneShape("dilated", width=96, dilations=(1, 2, 4, 8, 16, 32, 48, 2)),
    perceiver=PerceiverShape(
        "anchored", window=100, latents=32, boundary_queries=20, proposals=20, width=64, margin=20
    ),
    loss=LossWeights(location=20, reach=3),
    backbone_schedule=Schedule(epochs=24, steps=250, batch=8, learning_rate=3e-3, weight_decay=0.05),
    perceiver_schedule=Schedule(epochs=8, steps=300, batch=32, learning_rate=1.5e-3),
    crop=512,
    tolerance=2,
    peak_distance=6,
    kinds=TRANSITION_KINDS,
    generated=4000,
)

EVENT = Preset(
    name="event",
    level="event",
    cue_width=113,
    backbone=BackboneShape("dilated", width=32, dilations=(1, 2, 4), dropout=0.3),
    perceiver=PerceiverShape(
        "anchored", window=40, latents=24, boundary_queries=20, proposals=20, width=32, margin=10, dropout=0.1
    ),
    loss=LossWeights(location=1.5, reach=3),
    backbone_schedule=Schedule(epochs=4, steps=100, batch=16, learning_rate=2e-3, weight_decay=0.1),
    perceiver_schedule=Schedule(epochs=3, steps=100, batch=32, learning_rate=1e-3),
    crop=80,
    tolerance=4,
    peak_distance=5,
    label_spread=2,
    threshold=0.6,
)

SCENE = Preset(
    name="scene",
    level="scene",
    cue_width=90,
    backbone=BackboneShape("dilated", width=32, dilations=(1, 2), dropout=0.2),
    perceiver=PerceiverShape(
        "anchored", window=30, latents=24, boundary_queries=20, proposals=20, width=32, margin=8, dropout=0.1
    ),
    loss=LossWeights(location=20, reach=1.5),
    backbone_schedule=Schedule(epochs=4, steps=150, batch=16, learning_rate=2e-3, weight_decay=0.1),
    perceiver_schedule=Schedule(epochs=3, steps=100, batch=32, learning_rate=5e-4),
    crop=64,
    tolerance=0.5,
    peak_distance=1,
    threshold=0.4,
    generated=2500,
)


def as_in_the_paper(preset: Preset, snippet: int) -> Preset:
    """The same cues and sizes, with the paper's snippet backbone, head, losses and windows."""
    return replace(
        preset,
        name=f"{preset.name}-paper-head",
        backbone=BackboneShape("snippet", preset.backbone.width, snippet),
        perceiver=replace(preset.perceiver, head="paper", proposals=10, margin=0),
        loss=LossWeights(),
        keep_empty_windows=False,
    )


_PAPER_HEADS = (as_in_the_paper(SHOT, 9), as_in_the_paper(EVENT, 10), as_in_the_paper(SCENE, 12))
PRESETS = {preset.name: preset for preset in (SHOT, EVENT, SCENE, *_PAPER_HEADS)}
