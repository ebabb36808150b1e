"""Finding out whether a video is transparent anywhere."""

from contextlib import closing
from pathlib import Path

from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from tpcli.video.decode import Decoder, decode
from tpcli.video.probe import Header, carries_alpha_apart

OPAQUE = 254  # of 255, as a change of bit depth may round it down


def has_alpha(picture: VideoStream) -> bool:
    """Whether it has a place for alpha. A palette may have transparent colours."""
    layout = picture.codec_context.format
    in_layout = layout is not None and (layout.has_palette or any(part.is_alpha for part in layout.components))
    return in_layout or carries_alpha_apart(picture)


def is_transparent(path: Path, header: Header) -> bool:
    """Most GIFs and PNGs have alpha and never use it. This decodes up to the first frame that does."""
    converter = VideoReformatter()
    with closing(decode(path, header, decoder=Decoder(alpha=True))) as images:
        pictures = (converter.reformat(image.frame, format="rgba").to_ndarray() for image in images)
        return any(picture[..., 3].min() < OPAQUE for picture in pictures)
