"""Markers in timelines, as OpenTimelineIO reads them back."""

from dataclasses import replace
from fractions import Fraction
from xml.etree import ElementTree

import opentimelineio as otio
import pytest

from tpcli import Boundary, Correction, Level
from tpcli.export.formats import WRITERS

ADAPTERS = {"otio": "otio_json", "fcp7": "fcp_xml", "fcpxml": "fcpx_xml"}
TITLE = 'Fish & <chips> "à la" carte'


def boundary(frame, score, kind="cut"):
    return Boundary(frame, frame / 25, score, kind, (frame, frame))


@pytest.fixture
def marked(make_record):
    def make(rate=Fraction(25), timecode=None, **shots):
        cuts = (boundary(40, 0.99), boundary(90, 0.6), boundary(130, 0.95))
        candidates = (boundary(20, 0.05), boundary(110, 0.4, "dissolve"))
        levels = {
            "shot": Level("shot-v2", 0.5, cuts, candidates=candidates, **shots),
            "scene": Level("scene-v2", 0.5, (boundary(40, 0.7),), titles=((40, TITLE),)),
            "chapter": Level("chapter-v1", 0.5, (boundary(101, 0.7, "change"),), titles=((0, "Intro"), (101, "End"))),
        }
        return replace(make_record([], 200, rate, timecode), levels=levels)

    return make


def markers(record, name):
    """Each marker's frame, with its name. Those on clips count in the video's timecode."""
    read = otio.adapters.read_from_string(WRITERS[name].text(record, "shot"), ADAPTERS[name])
    timeline = read if isinstance(read, otio.schema.Timeline) else next(iter(read))
    if name == "fcp7":
        return [(marker.marked_range.start_time.to_frames(), marker.name) for marker in timeline.tracks.markers]
    found = [(clip, marker) for clip in timeline.video_tracks()[0].find_clips() for marker in clip.markers]
    assert all(clip.source_range.contains(marker.marked_range.start_time) for clip, marker in found)
    return [(m.marked_range.start_time.to_frames() - record.video.counter.start, m.name) for _, m in found]


@pytest.mark.parametrize("timecode", [None, "01:00:00:00"])
@pytest.mark.parametrize("name", ADAPTERS)
def test_scenes_chapters_and_doubts_are_on_their_frames(marked, name, timecode):
    assert markers(marked(timecode=timecode), name) == [
        *((0, "Intro"), (0, "Scene 1"), (40, TITLE)),
        *((90, "Doubtful cut"), (101, "End"), (110, "Possible dissolve")),
    ]


def test_markers_keep_their_frames_in_drop_frame_timecode(marked):
    record = marked(Fraction(30000, 1001), "00:59:58;00")
    for name in ("otio", "fcp7"):
        assert [frame for frame, _ in markers(record, name)] == [0, 0, 40, 90, 101, 110]
    starts = [m.get("start") for m in ElementTree.fromstring(WRITERS["fcpxml"].text(record, "shot")).iter("marker")]
    frames = [Fraction(start[:-1]) * record.video.rate - record.video.counter.start for start in starts]
    assert frames == [0, 0, 40, 90, 101, 110]


def test_a_scene_is_marked_on_its_first_frame_that_is_kept(marked):
    assert markers(marked(dropped=(0, 90)), "otio") == [(40, "Intro"), (40, TITLE), (130, "End")]


def test_what_a_person_decided_is_not_doubted(marked):
    assert (90, "Doubtful cut") not in markers(marked(corrections=(Correction(90, "confirmed"),)), "otio")
    assert [frame for frame, _ in markers(marked(reviewed=True), "otio")] == [0, 0, 40, 101]
