"""FCPXML, for Final Cut Pro and Resolve."""

from xml.etree.ElementTree import Element

from tpcli.core.record import Media, Record
from tpcli.export.edits import length, list_edits, media_of
from tpcli.export.markers import markers_by_edit
from tpcli.export.text import add, document


def write_fcpxml(record: Record, level: str, reel: str | None = None) -> str:
    video, media, first = record.video, media_of(record.video), record.video.counter.start

    def time(ticks: int) -> str:
        return f"{ticks * video.rate.denominator}/{video.rate.numerator}s"

    name, whole = video.path.stem, time(length(video))
    counting = "DF" if video.counter.drop_frame else "NDF"
    root = Element("fcpxml", version="1.9")
    resources = add(root, "resources")
    add(resources, "format", id="r1", frameDuration=time(1), **_picture(media))
    streams = {"hasVideo": 1}
    if media.audio:
        streams |= {"hasAudio": 1, "audioSources": len(media.audio), "audioChannels": media.channels}
        streams["audioRate"] = media.audio[0].sample_rate
    asset = add(resources, "asset", id="r2", name=name, start=time(first), duration=whole, format="r1", **streams)
    add(asset, "media-rep", kind="original-media", src=video.path.absolute().as_uri())
    if reel:
        add(asset, "metadata/md", key="com.apple.proapps.studio.reel", value=reel)
    project = add(add(root, "library/event", name=name), "project", name=f"{name} {level}s")
    sequence = add(project, "sequence", format="r1", tcStart=time(first), tcFormat=counting)
    spine, position, edits = add(sequence, "spine"), 0, list_edits(record, level)
    for (title, start, end, _, _), markers in zip(edits, markers_by_edit(record, edits), strict=True):
        if start > position:
            add(spine, "gap", name="Gap", offset=time(first + position), duration=time(start - position))
        place = {"offset": time(first + start), "start": time(first + start), "duration": time(end - start)}
        clip = add(spine, "asset-clip", ref="r2", name=title, tcFormat=counting, **place)
        for tick, kind, value, note in markers:
            to_do = {"completed": 0} if kind == "doubt" else {}
            add(clip, "marker", start=time(first + tick), duration=time(1), value=value, note=note, **to_do)
        position = end
    sequence.set("duration", time(position))
    return document(root, "fcpxml")


def _picture(media: Media) -> dict[str, object]:
    attributes: dict[str, object] = {"width": media.width, "height": media.height}
    if media.pixel_aspect != 1:
        attributes |= {"paspH": media.pixel_aspect.numerator, "paspV": media.pixel_aspect.denominator}
    if media.first_field:
        attributes["fieldOrder"] = f"{media.first_field} first"
    return attributes
