"""Final Cut Pro 7 XML, which Premiere and Resolve import."""

import logging
from fractions import Fraction
from xml.etree.ElementTree import Element

from tpcli.core.record import Record, Video
from tpcli.export.edits import Media, length, list_edits, read_media
from tpcli.export.markup import add, document, fill

log = logging.getLogger(__name__)


def write_fcp7(record: Record, level: str) -> str:
    video, edits, media = record.video, list_edits(record, level), read_media(record.video)
    if video.rate != video.counter.base and not _is_ntsc(video):
        log.warning("%s: FCP7 XML cannot state %.5g fps, and says %d", video.path, video.rate, video.counter.base)
    root = Element("xmeml", version="5")
    sequence = fill(add(root, "sequence", id="sequence"), name=video.path.stem, duration=length(video))
    _clock(sequence, video)
    tracks, kinds = add(sequence, "media"), ["video", "audio"] if media.channels else ["video"]
    for kind in kinds:
        section = add(tracks, kind)
        if kind == "video":
            _picture(add(section, "format"), video, media)
        track = add(section, "track")
        for number, (name, start, end, _) in enumerate(edits, 1):
            clip = fill(add(track, "clipitem", id=f"{kind}-{number}"), name=name, duration=length(video))
            _rate(clip, video)
            fill(clip, **{"start": start, "end": end, "in": start, "out": end})
            file = add(clip, "file", id="file")
            if (kind, number) == ("video", 1):  # later clips refer to it by its id
                _describe(file, video, media)
            fill(add(clip, "sourcetrack"), mediatype=kind, trackindex=1)
            for linked in kinds if media.channels else []:
                link = add(clip, "link")
                fill(link, linkclipref=f"{linked}-{number}", mediatype=linked, trackindex=1, clipindex=number)
    return document(root, "xmeml")


def _describe(file: Element, video: Video, media: Media) -> None:
    fill(file, name=video.path.name, pathurl=video.path.absolute().as_uri(), duration=length(video))
    _clock(file, video)
    streams = add(file, "media")
    _picture(add(streams, "video"), video, media)
    if media.channels:
        sound = add(streams, "audio")
        fill(add(sound, "samplecharacteristics"), samplerate=media.sample_rate)
        fill(sound, channelcount=sum(media.channels))


def _picture(parent: Element, video: Video, media: Media) -> None:
    _rate(fill(add(parent, "samplecharacteristics"), width=media.width, height=media.height), video)


def _clock(parent: Element, video: Video) -> None:
    counter = video.counter
    _rate(parent, video)
    _rate(timecode := add(parent, "timecode"), video)
    fill(timecode, string=counter.label(0), frame=counter.start, displayformat="DF" if counter.drop_frame else "NDF")


def _rate(parent: Element, video: Video) -> None:
    fill(add(parent, "rate"), timebase=video.counter.base, ntsc=str(_is_ntsc(video)).upper())


def _is_ntsc(video: Video) -> bool:
    return video.rate == Fraction(video.counter.base * 1000, 1001)
