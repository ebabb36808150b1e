"""The extractors by name and version, and what each needs from the decode.

Stored weights depend on their extractor's exact rows, so a released one never changes: a change is a new version.
This module imports no torch, so that decoding can begin while that loads.
"""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tpcli.core.errors import ModelError
from tpcli.model.presets import Preset
from tpcli.model.pretrained import find_encoder
from tpcli.video.frames import Needs, Sampling

if TYPE_CHECKING:
    from tpcli.features.encoder import ImageEncoder
    from tpcli.model.detector import Detector

PICTURES = Sampling((224, 128), per_second=8)
SMALL_PICTURES = PICTURES._replace(size=(112, 64))  # a stream that asks for these takes the large ones too
FEW_PICTURES = SMALL_PICTURES._replace(per_second=4)  # if the decode gives more, the stream leaves them out


class Extractor(NamedTuple):
    stream: str  # module.Class in this package: a `FrameStream`, a `ShotStream` for scenes, or one for sentences
    pictures: Sampling | None = None  # besides every frame's thumbnail
    squares: bool = False  # every frame at the preset's `picture_size`
    audio: bool = False
    words: bool = False  # those of any subtitles
    encoder: bool = False  # the pretrained ResNet-18, which is not stored with the weights
    deblock_below_bytes: int = 0  # see `Needs`
    extends: str | None = None  # an extractor whose columns this one has too, so that its weights can be built on


EXTRACTORS = {
    "frame-cues/1": Extractor("frame_cues.FrameCues"),
    "frame-cues/2": Extractor("frame_cues_2.TileCues", extends="frame-cues/1"),
    "frame-cues/3": Extractor("frame_cues_3.TwoPaceCues", deblock_below_bytes=800, extends="frame-cues/2"),
    "sample-cues/1": Extractor("sample_cues.SampleCues", PICTURES, encoder=True),
    "sample-cues/2": Extractor("sample_cues.SmallSampleCues", SMALL_PICTURES, encoder=True),
    "shot-similarity/1": Extractor("shot_similarity.ShotSimilarity", PICTURES, encoder=True),
    "shot-similarity/2": Extractor("shot_similarity_2.SceneCues", SMALL_PICTURES, audio=True, encoder=True),
    "shot-similarity/3": Extractor(
        "shot_similarity_3.WholeFilmCues", FEW_PICTURES, audio=True, words=True, encoder=True
    ),
    "sentence-cues/1": Extractor("sentence_cues.SentenceCues"),
    "resnet-frames/1": Extractor("resnet.ResNetFrames", squares=True),
    "resnet-keyframes/1": Extractor("resnet.ResNetKeyframes", PICTURES, squares=True),
}


def extractor_of(preset: Preset) -> Extractor:
    if preset.extractor not in EXTRACTORS:
        raise ModelError(f"{preset.name}: this tpcli lacks its extractor, {preset.extractor}; upgrade to use it")
    return EXTRACTORS[preset.extractor]


def stream_class(preset: Preset) -> Any:
    module, _, name = extractor_of(preset).stream.partition(".")
    return getattr(import_module(f"{__package__}.{module}"), name)


def open_stream(detector: "Detector", encoder: "ImageEncoder | None", raw: bool = False) -> Any:
    """A new stream for one video. With `raw`, one that feeds the model's own image encoder gives it the pictures."""
    from tpcli.features.streams import Setup

    return stream_class(detector.preset)(Setup(detector, encoder, raw))


def needs_of(presets: Iterable[Preset], audio_track: int | None = 0) -> Needs:
    """What one decode must give these models."""
    used = [(preset, extractor_of(preset)) for preset in presets]
    samplings = {extractor.pictures for _, extractor in used if extractor.pictures}
    squares = {preset.picture_size for preset, extractor in used if extractor.squares}
    if len(squares) > 1:
        raise ModelError("these models see pictures of different sizes; run them one level at a time")
    return Needs(
        pictures=max(samplings, default=None),
        square=min(squares, default=None),
        audio_track=audio_track if any(extractor.audio for _, extractor in used) else None,
        deblock_below_bytes=max((extractor.deblock_below_bytes for _, extractor in used), default=0),
    )


def encoder_for(presets: Iterable[Preset], folder: Path | None) -> Path | None:
    """The weights of the pretrained image encoder, if one of these models needs it."""
    needed = any(preset.sees == "cues" and extractor_of(preset).encoder for preset in presets)
    return find_encoder(folder) if needed else None
