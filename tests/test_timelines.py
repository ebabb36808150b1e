"""What the formats for editors say of the media: its audio, its pixels and its fields."""

import io
from pathlib import Path
from xml.etree import ElementTree

import films
import opentimelineio as otio
import pycmx
import pytest

from tpcli.export.formats import WRITERS


def record_with(*options, size="64x36", layouts=(), name="a.mov"):
    inputs = ["-f", "lavfi", "-i", f"testsrc=s={size}:d=0.2"]
    for layout in layouts:
        inputs += ["-f", "lavfi", "-i", f"anullsrc=cl={layout}:r=48000:d=0.2"]
    maps = [word for number in range(len(layouts) + 1) for word in ("-map", number)]
    films.ffmpeg(*inputs, *maps, "-c:v", "mpeg2video", "-c:a", "pcm_s16le", *options, name)
    return films.record_of(Path(name), (2,))


def text(record, name):
    return WRITERS[name].write(record, "shot")


def xml(record, name):
    return ElementTree.fromstring(text(record, name))


def fcp7_picture(record):
    keys = ("width", "height", "pixelaspectratio", "anamorphic", "fielddominance")
    root = xml(record, "fcp7")
    sequence, file = (root.find(f".//{parent}/samplecharacteristics") for parent in ("format", "file/media/video"))
    assert list(map(sequence.findtext, keys)) == list(map(file.findtext, keys))
    return " ".join(map(file.findtext, keys))


def otio_reference(record):
    return otio.adapters.read_from_string(text(record, "otio")).tracks[0][0].media_reference


def test_fcp7_has_a_linked_track_for_each_channel_of_each_stream():
    record = record_with(layouts=("stereo", "mono"))
    tracks = otio.adapters.read_from_string(text(record, "fcp7"), "fcp_xml").tracks
    assert [(track.kind, len(track)) for track in tracks] == [("Video", 2), *[("Audio", 2)] * 3]
    root = xml(record, "fcp7")
    assert [track.findtext("clipitem/sourcetrack/trackindex") for track in root.findall(".//audio/track")] == [*"123"]
    streams = [[each.text for each in audio.iter("sourcechannel")] for audio in root.findall(".//file/media/audio")]
    assert streams == [["1", "2"], ["3"]]
    second_clips = [track[1] for track in root.iter("track")]
    for clip in second_clips:
        assert [link.text for link in clip.iter("linkclipref")] == [each.get("id") for each in second_clips]
    assert len({clip.get("id") for clip in root.iter("clipitem")}) == 8


def test_otio_has_a_track_for_each_stream():
    timeline = otio.adapters.read_from_string(text(record_with(layouts=("stereo", "5.1")), "otio"))
    found = [(len(t), t.metadata["tpcli"]["stream"], t.metadata["tpcli"]["channels"]) for t in timeline.audio_tracks()]
    assert found == [(2, 1, 2), (2, 2, 6)]


@pytest.mark.parametrize(
    ("size", "aspect", "stated"),
    [
        ("640x360", "1/1", "640 360 square FALSE"),
        ("720x480", "8/9", "720 480 NTSC-601 FALSE"),
        ("720x480", "40/33", "720 480 NTSC-601 TRUE"),
        ("720x576", "64/45", "720 576 PAL-601 TRUE"),
        ("1440x1080", "4/3", "1440 1080 HD-(1440x1080) FALSE"),
        ("320x240", "2/1", "640 240 square FALSE"),
    ],
)
def test_anamorphic_pixels(caplog, size, aspect, stated):
    record = record_with("-vf", f"setsar={aspect}", "-c:v", "libx264", "-preset", "ultrafast", size=size)
    assert fcp7_picture(record) == f"{stated} none"
    assert ("cannot state its pixel aspect" in caplog.text) == (aspect == "2/1")
    picture = xml(record, "fcpxml").find(".//format").attrib
    assert f"{picture['width']}x{picture['height']}" == size
    assert f"{picture.get('paspH', 1)}/{picture.get('paspV', 1)}" == aspect
    width, height, across, down = map(int, [*size.split("x"), *aspect.split("/")])
    corner = otio_reference(record).available_image_bounds.max
    assert corner.x / corner.y == pytest.approx(width * across / (height * down))


@pytest.mark.parametrize(("name", "codec"), [("a.mov", "prores_ks"), ("a.mxf", "mpeg2video"), ("a.ts", "libx264")])
@pytest.mark.parametrize(("order", "first"), [("tff", "upper"), ("bff", "lower")])
def test_field_order(name, codec, order, first):
    record = record_with("-vf", f"setfield={order}", "-flags", "+ildct+ilme", "-c:v", codec, name=name)
    assert fcp7_picture(record).endswith(first)
    assert xml(record, "fcpxml").find(".//format").get("fieldOrder") == f"{first} first"
    reference = otio_reference(record)
    assert reference.metadata["tpcli"]["first_field"] == first


def test_a_rotated_picture_is_stated_upright():
    video = films.rotated(record_with().video.path, "b.mov", 90)
    assert fcp7_picture(films.record_of(video, (2,))) == "36 64 square FALSE none"


@pytest.mark.parametrize(
    ("layouts", "channels", "warning"),
    [
        ((), [], "it has no audio"),
        (("mono",), [1], ""),
        (("stereo",), [1, 2], ""),
        (("stereo", "mono"), [1, 2, 3], ""),
        (("5.1",), [1, 2, 3, 4], "only the first 4 of its 6 channels"),
    ],
)
def test_an_edl_with_audio(run, caplog, layouts, channels, warning):
    edl = text(record_with(layouts=layouts), "edl-audio")
    edits = [event.edits[0] for event in pycmx.parse_cmx3600(io.StringIO(edl)).events]
    assert [(edit.channels.video, sorted(edit.channels.channels)) for edit in edits] == [(True, channels)] * 2
    assert warning in caplog.text and bool(warning) == bool(caplog.text)
    Path("a.edl").write_text(edl)
    assert run("export", "a.edl", "--format", "transnet", "--out", "-").stdout == "0 1\n2 4\n"
