"""Final Cut Pro 7 XML, which Premiere and Resolve import."""

import logging
from fractions import Fraction
from itertools import chain, count, islice
from math import isclose
from typing import NamedTuple
from xml.etree.ElementTree import Element

from tpcli.core.errors import OutputError
from tpcli.core.record import Media, Record, Video
from tpcli.export.edits import Edit, length, list_edits, media_of
from tpcli.export.markers import markers_by_edit
from tpcli.export.text import add, document, fill

# The only pixel shapes that the format can name, by the stored size.
STANDARD_DEFINITION = {480: "NTSC-601", 486: "NTSC-601", 576: "PAL-601"}
THIN_RASTERS = {(960, 720): "HD-(960x720)", (1280, 1080): "HD-(1280x1080)", (1440, 1080): "HD-(1440x1080)"}

log = logging.getLogger(__name__)


class TimelineTrack(NamedTuple):
    kind: str
    number: int  # among those of its kind, from 1


def write_fcp7(record: Record, level: str, reel: str | None = None) -> str:
    video, edits, media = record.video, list_edits(record, level), media_of(record.video)
    if video.rate != video.counter.base and not _is_ntsc(video):
        raise OutputError(
            f"{video.path}: FCP7 XML cannot state {float(video.rate):.5g} fps; use --format otio or fcpxml"
        )
    if _pixel_shape(media) is None:
        log.warning("%s: FCP7 XML cannot state its pixel aspect, and gives its size in square pixels", video.path)
    root = Element("xmeml", version="5")
    sequence = fill(add(root, "sequence", id="sequence"), name=video.path.stem, duration=length(video))
    _clock(sequence, video)
    parent = add(sequence, "media")
    sections = {kind: add(parent, kind) for kind in (["video", "audio"] if media.audio else ["video"])}
    _picture(add(sections["video"], "format"), video, media)
    # A track holds one channel, and channels count on through all of the file's audio streams.
    tracks = [TimelineTrack("video", 1), *(TimelineTrack("audio", number) for number in range(1, media.channels + 1))]
    for track in tracks:
        element = add(sections[track.kind], "track")
        for number, edit in enumerate(edits, 1):
            clip = _clip(element, video, edit, track, number)
            if media.audio:
                _link(clip, tracks, number)
    # On the sequence, as readers disagree on whether a clip's markers count from its timecode.
    for marker in chain(*markers_by_edit(record, edits)):
        fill(add(sequence, "marker"), name=marker.name, comment=marker.note, **{"in": marker.tick, "out": -1})
    if (file := root.find(".//file")) is not None:  # later clips refer to it by its id
        _describe(file, video, media, reel)
    return document(root, "xmeml")


def _clip(parent: Element, video: Video, edit: Edit, track: TimelineTrack, number: int) -> Element:
    clip = fill(add(parent, "clipitem", id=_clip_id(track, number)), name=edit.name, duration=length(video))
    _rate(clip, video)
    fill(clip, **{"start": edit.start, "end": edit.end, "in": edit.start, "out": edit.end})
    add(clip, "file", id="file")
    fill(add(clip, "sourcetrack"), mediatype=track.kind, trackindex=track.number)
    return clip


def _link(clip: Element, tracks: list[TimelineTrack], number: int) -> None:
    for track in tracks:
        link = fill(add(clip, "link"), linkclipref=_clip_id(track, number), mediatype=track.kind)
        fill(link, trackindex=track.number, clipindex=number)


def _clip_id(track: TimelineTrack, number: int) -> str:
    return f"{track.kind}{track.number}-{number}"


def _describe(file: Element, video: Video, media: Media, reel: str | None) -> None:
    fill(file, name=video.path.name, pathurl=video.path.absolute().as_uri(), duration=length(video))
    _clock(file, video, reel)
    streams = add(file, "media")
    _picture(add(streams, "video"), video, media)
    numbers = count(1)
    for stream in media.audio:
        audio = add(streams, "audio")
        fill(add(audio, "samplecharacteristics"), samplerate=stream.sample_rate)
        fill(audio, channelcount=stream.channels)
        for number in islice(numbers, stream.channels):
            fill(add(audio, "audiochannel"), sourcechannel=number)


def _picture(parent: Element, video: Video, media: Media) -> None:
    shape = _pixel_shape(media)
    width = media.width if shape else round(media.width * media.pixel_aspect)
    anamorphic = shape in STANDARD_DEFINITION.values() and _is_about(media.display_aspect, 16 / 9)
    picture = fill(add(parent, "samplecharacteristics"), width=width, height=media.height)
    fill(picture, anamorphic=str(anamorphic).upper(), pixelaspectratio=shape or "square")
    fill(picture, fielddominance=media.first_field or "none")
    _rate(picture, video)


def _pixel_shape(media: Media) -> str | None:
    if media.pixel_aspect == 1:
        return "square"
    wide = _is_about(media.display_aspect, 16 / 9)
    if media.width in (704, 720) and (wide or _is_about(media.display_aspect, 4 / 3)):
        return STANDARD_DEFINITION.get(media.height)
    return THIN_RASTERS.get((media.width, media.height)) if wide else None


def _is_about(aspect: Fraction, nominal: float) -> bool:
    """Standard definition is 2.3% wider than its nominal shape when all 720 samples are counted."""
    return isclose(aspect, nominal, rel_tol=0.03)


def _clock(parent: Element, video: Video, reel: str | None = None) -> None:
    counter = video.counter
    _rate(parent, video)
    _rate(timecode := add(parent, "timecode"), video)
    fill(timecode, string=counter.label(0), frame=counter.start, displayformat="DF" if counter.drop_frame else "NDF")
    if reel:
        fill(add(timecode, "reel"), name=reel)


def _rate(parent: Element, video: Video) -> None:
    fill(add(parent, "rate"), timebase=video.counter.base, ntsc=str(_is_ntsc(video)).upper())


def _is_ntsc(video: Video) -> bool:
    return video.rate == Fraction(video.counter.base * 1000, 1001)
