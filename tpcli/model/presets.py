"""Everything that tells one model from another, as plain data that is stored with its weights."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

TRANSITION_KINDS = ("cut", "dissolve", "fade", "wipe", "other")
KEYFRAMES_A_SHOT = 3  # positions of a scene model that sees pictures
POSITIONS_A_SAMPLE = 4  # of a model with two paces: the sample itself, and three of its frames
READY_FEATURES = "ready-features/1"  # in place of an extractor: rows that are read from files


@dataclass(frozen=True)
class BackboneShape:
    """`snippet` is the paper's (figure 3); `dilated` is a residual stack that sees further for less."""

    kind: Literal["snippet", "dilated"]
    width: int
    snippet: int = 9  # k
    dilations: tuple[int, ...] = ()
    dropout: float = 0.0
    linear_cues: int = 0  # the last ones, which a linear model scores too; not in the paper
    slow_cues: int = 0  # the last ones, which belong to a second, slow pace; see model/two_paces.py
    slow_dilations: tuple[int, ...] = ()
    opening_words: bool = False  # whether rows begin with a sentence's words; see model/opening_words.py
    word_cues: int = 0  # the first ones, which only add to the coherence score; see model/word_weights.py


@dataclass(frozen=True)
class PerceiverShape:
    """`compression` and `coherence` choose the baselines and schemes of the paper's tables V and VI."""

    head: Literal["paper", "anchored", "spans"]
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
    compression: Literal["ranked", "concatenation", "perceiver", "downsample", "none"] = "ranked"
    coherence: Literal["learned", "learned-at-training", "gaussian-at-training"] = "learned"
    rank_codes: bool = False  # a learned code for each rank, added to the ranked features; not in the paper


@dataclass(frozen=True)
class LossWeights:
    """The alphas of equations 4 and 8, at the paper's values."""

    location: float = 1.0
    classification: float = 2.0
    alignment: float = 1.0
    transition: float = 0.5  # kind and width, for presets with kinds; not in the paper
    reach: float | None = None  # positions beyond which a match is undone; not in the paper
    softness: float | None = None  # deviation, in positions, by which a match's label falls off; not in the paper


@dataclass(frozen=True)
class Schedule:
    epochs: int
    steps: int  # per epoch; 0 for as many as cover the data once
    batch: int
    learning_rate: float
    weight_decay: float = 0.01
    clip: float = 1.0  # the gradient's norm
    cosine: bool = True  # or else a constant rate
    fewest_steps: int = 1  # per epoch, however little data there is to cover

    def steps_for(self, samples: float) -> int:
        """Of one epoch, where that many samples cover the data once."""
        return self.steps or max(self.fewest_steps, math.ceil(samples / self.batch))


@dataclass(frozen=True)
class Preset:
    name: str
    level: str
    cue_width: int
    extractor: str  # what makes its rows, by name and version; see features/extractors.py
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
    drawn: float = 0.0  # reels of shots to make from drawings, for each of those
    # What a position is made of: its level's fixed cues, a picture seen by ResNet-50, or a row of ready features.
    sees: Literal["cues", "pictures", "features"] = "cues"
    stride: int = 1  # tau: frames from one picture to the next
    picture_size: int = 224  # pixels each way
    encoder_schedule: Schedule = Schedule(epochs=2, steps=0, batch=4, learning_rate=1e-4)
    fixed_threshold: bool = False  # or else validation sets it
    ap_spread: float = 0.5  # deviation, in shots, of the Gaussians that give every shot a score for AP
    shortest_scene: float = 0.0  # seconds; a cut nearer than this to a stronger one has nearly no score left
    suppression_reach: float = 0.0  # seconds; within this it loses some; see detection/suppression.py

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Preset":
        dilations = {name: tuple(value) for name, value in stored["backbone"].items() if name.endswith("dilations")}
        parts: dict[str, Any] = {
            "backbone": BackboneShape(**stored["backbone"] | dilations),
            "perceiver": PerceiverShape(**stored["perceiver"]),
            "loss": LossWeights(**stored["loss"]),
            **{name: Schedule(**value) for name, value in stored.items() if name.endswith("_schedule")},
            "kinds": tuple(stored["kinds"]),
            "extractor": stored.get("extractor") or first_extractor(stored["level"], stored.get("sees", "cues")),
        }
        return cls(**stored | parts)


def first_extractor(level: str, sees: str) -> str:
    """The extractor of a preset that was stored before presets named theirs."""
    if sees == "features":
        return READY_FEATURES
    if sees == "pictures":
        return "resnet-keyframes/1" if level == "scene" else "resnet-frames/1"
    return {"shot": "frame-cues/1", "event": "sample-cues/1", "scene": "shot-similarity/1"}[level]


# shot-v2's, which counts in frames. The studies and `all-levels` build on it.
ONE_PACE_SHOT = Preset(
    name="shot",
    level="shot",
    cue_width=241,
    extractor="frame-cues/2",
    backbone=BackboneShape("dilated", width=96, dilations=(1, 2, 4, 8, 16, 32, 48, 2)),
    perceiver=PerceiverShape(
        "anchored", window=100, latents=32, boundary_queries=20, proposals=20, width=64, margin=20
    ),
    loss=LossWeights(location=20, reach=3),
    backbone_schedule=Schedule(epochs=3, steps=1500, batch=8, learning_rate=2e-3, weight_decay=0.05),
    perceiver_schedule=Schedule(epochs=3, steps=900, batch=32, learning_rate=1.5e-3),
    crop=512,
    tolerance=2,
    peak_distance=6,
    kinds=TRANSITION_KINDS,
    generated=3200,
)

SHOT = replace(
    ONE_PACE_SHOT,
    cue_width=415,
    extractor="frame-cues/3",
    backbone=replace(ONE_PACE_SHOT.backbone, slow_cues=246, slow_dilations=(1, 2, 4, 8, 16, 32, 8, 2)),
    perceiver=PerceiverShape("spans", window=384, latents=72, boundary_queries=64, proposals=64, width=64, margin=80),
    loss=LossWeights(location=100, classification=6, reach=3),
    backbone_schedule=Schedule(epochs=1, steps=7000, batch=8, learning_rate=1.8e-3, weight_decay=0.05),
    perceiver_schedule=Schedule(epochs=1, steps=3000, batch=16, learning_rate=1e-3),
    crop=560,
    generated=8000,
    drawn=0.08,
)

EVENT = Preset(
    name="event",
    level="event",
    cue_width=113,
    extractor="sample-cues/2",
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
)

SCENE = Preset(
    name="scene",
    level="scene",
    cue_width=168,
    extractor="shot-similarity/3",
    backbone=BackboneShape("dilated", width=48, dilations=(1, 2), dropout=0.4, linear_cues=14, word_cues=1),
    perceiver=PerceiverShape(
        "anchored", window=30, latents=24, boundary_queries=20, proposals=20, width=32, margin=8, dropout=0.1
    ),
    loss=LossWeights(location=20, reach=1.5),
    backbone_schedule=Schedule(epochs=4, steps=250, batch=32, learning_rate=3e-3, weight_decay=0.1),
    perceiver_schedule=Schedule(epochs=2, steps=100, batch=32, learning_rate=1e-4),
    crop=64,
    tolerance=0.5,
    peak_distance=1,
    threshold=0.35,
    generated=1200,
    shortest_scene=2.5,
    suppression_reach=15,
)

CHAPTER = Preset(
    name="chapter",
    level="chapter",
    cue_width=480,
    extractor="sentence-cues/1",
    backbone=BackboneShape("dilated", width=24, dilations=(1, 2), dropout=0.3, linear_cues=10, opening_words=True),
    perceiver=PerceiverShape(
        "anchored", window=48, latents=28, boundary_queries=24, proposals=24, width=32, margin=12, dropout=0.1
    ),
    loss=LossWeights(location=5, reach=2.5, softness=2),
    backbone_schedule=Schedule(epochs=1, steps=400, batch=24, learning_rate=4e-3, weight_decay=0.1),
    perceiver_schedule=Schedule(epochs=1, steps=150, batch=32, learning_rate=5e-4),
    crop=96,
    tolerance=2,
    peak_distance=2,
    label_spread=1.2,
    threshold=0.3,
)

# The studies in docs/paper.md read the first version of each level's cues, which is the quickest to train on.
STUDIED_SHOT = replace(
    ONE_PACE_SHOT,
    cue_width=199,
    extractor="frame-cues/1",
    backbone_schedule=replace(ONE_PACE_SHOT.backbone_schedule, epochs=24, steps=250, learning_rate=3e-3),
    generated=4000,
)
STUDIED_EVENT = replace(EVENT, extractor="sample-cues/1", threshold=0.6)
STUDIED_SCENE = replace(
    SCENE,
    cue_width=90,
    extractor="shot-similarity/1",
    backbone=BackboneShape("dilated", width=32, dilations=(1, 2), dropout=0.2),
    backbone_schedule=replace(SCENE.backbone_schedule, steps=150, batch=16, learning_rate=2e-3),
    perceiver_schedule=replace(SCENE.perceiver_schedule, epochs=3, learning_rate=5e-4),
    threshold=0.4,
    generated=2500,
    shortest_scene=0.0,
    suppression_reach=0.0,
)

# The weights in the authors' code. With those that the paper prints, its head barely learns.
AUTHORS_LOSS = LossWeights(location=5, classification=1)


def _with_paper_head(preset: Preset, snippet: int, latents: int, boundary: int) -> Preset:
    """The same cues and backbone under the paper's head, small enough to train in minutes; see docs/paper.md."""
    return replace(
        preset,
        name=f"{preset.level}-paper-head",
        backbone=replace(preset.backbone, snippet=snippet),
        perceiver=PerceiverShape(
            "paper",
            preset.perceiver.window,
            latents,
            boundary,
            proposals=24,
            width=64,
            encoder_layers=1,
            decoder_layers=1,
            rank_codes=True,
        ),
        loss=replace(AUTHORS_LOSS, softness=2 * preset.tolerance),
        perceiver_schedule=Schedule(epochs=4, steps=1000, batch=32, learning_rate=3e-3),
    )


SCENE_PAPER_HEAD = _with_paper_head(STUDIED_SCENE, snippet=12, latents=15, boundary=10)

LEVELS_OF_ALL = {
    "shot": ONE_PACE_SHOT,
    "event": STUDIED_EVENT,
    "scene": STUDIED_SCENE,
}  # whose cues `all-levels` reads
ALL_LEVELS = replace(
    SCENE_PAPER_HEAD,
    name="all-levels",
    level="all",
    cue_width=sum(preset.cue_width for preset in LEVELS_OF_ALL.values()),
    extractor=" ".join(preset.extractor for preset in LEVELS_OF_ALL.values()),
    backbone=replace(STUDIED_SCENE.backbone, width=48),
    backbone_schedule=replace(STUDIED_SCENE.backbone_schedule, batch=48),
)


def _paper(
    name: str, level: str, stride: int, k: int, n: int, m: int, boundary: int, layers: int, gamma: float
) -> Preset:
    """Section IV-B. What it leaves unsaid follows the authors' code, or is our choice; see docs/paper.md."""
    return Preset(
        name=name,
        level=level,
        cue_width=2048,
        extractor=first_extractor(level, "pictures"),
        backbone=BackboneShape("snippet", width=2048, snippet=k),
        perceiver=PerceiverShape(
            "paper",
            n,
            m,
            boundary,
            proposals=10,
            width=512,
            heads=8,
            encoder_layers=layers,
            decoder_layers=6,
            dropout=0.1,
            rank_codes=True,
        ),
        loss=AUTHORS_LOSS,
        backbone_schedule=Schedule(epochs=10, steps=0, batch=8, learning_rate=1e-4, fewest_steps=60),
        perceiver_schedule=Schedule(
            100, 0, batch=64, learning_rate=2e-4, weight_decay=1e-4, clip=0.1, cosine=False, fewest_steps=40
        ),
        crop=32,
        tolerance=2,
        peak_distance=3,
        label_spread=1,
        keep_empty_windows=False,
        threshold=gamma,
        fixed_threshold=True,
        sees="pictures",
        stride=stride,
    )


PRESETS = {
    preset.name: preset
    for preset in (
        SHOT,
        EVENT,
        SCENE,
        CHAPTER,
        _with_paper_head(STUDIED_SHOT, snippet=9, latents=32, boundary=20),
        _with_paper_head(STUDIED_EVENT, snippet=10, latents=24, boundary=20),
        SCENE_PAPER_HEAD,
        ALL_LEVELS,
        _paper("soccernet", "shot", stride=1, k=9, n=100, m=32, boundary=20, layers=3, gamma=0.9),
        _paper("kinetics-gebd", "event", stride=3, k=10, n=100, m=60, boundary=48, layers=6, gamma=0.9),
        _paper("tapos", "event", stride=3, k=10, n=100, m=60, boundary=48, layers=6, gamma=0.9),
        _paper("moviescenes", "scene", stride=1, k=12, n=30, m=15, boundary=10, layers=3, gamma=0.7),
        _paper("movienet", "scene", stride=1, k=12, n=30, m=15, boundary=10, layers=3, gamma=0.7),
    )
}
