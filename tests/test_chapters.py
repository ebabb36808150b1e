"""Chapters in a copy of the video and for YouTube, and titles in every format that has a place for them."""

import csv
import io
from dataclasses import replace
from fractions import Fraction
from html import unescape
from itertools import pairwise
from pathlib import Path
from random import Random
from xml.etree import ElementTree

import films
import opentimelineio as otio
import pycmx
import pytest
import webvtt
from films import record_of

import tpcli
from tpcli import Boundary, Controls, Level
from tpcli.core.names import Named, Names
from tpcli.core.settings import DEFAULT_NAME
from tpcli.cutlists.reading import read_cut_list
from tpcli.export.formats import WRITERS

TITLE = '=1+1; #a <b>&amp; --> "../映画"\n002 AX V C \\'
ON_ONE_LINE = TITLE.replace("\n", " ")
NAMES = ["Shot 1", ON_ONE_LINE, "Dinner"]


@pytest.fixture(scope="module")
def record(movie):
    found = record_of(movie)
    return replace(found, levels={"shot": replace(found.levels["shot"], titles=((37, TITLE), (90, "Dinner")))})


def text(record, name, reel=None):
    return WRITERS[name].text(record, "shot", reel)


def packets(path):
    return films.ffmpeg("-i", path, "-map", "0:v", "-c", "copy", "-f", "md5", "-")


@pytest.mark.parametrize(("name", "suffix"), [("a.mp4", "mp4"), ("a.mkv", "mkv"), ("a.ts", "mkv")])
def test_a_chaptered_copy_has_the_same_frames_and_a_chapter_at_each_cut(record, name, suffix):
    films.ffmpeg("-i", record.video.path, "-c", "copy", name)
    source = replace(record_of(Path(name)), levels=record.levels)
    copy, _ = tpcli.save(source, "out", ["chaptered"])
    assert copy == Path(f"out/a.shot.chaptered.{suffix}")
    assert name == "a.ts" or packets(copy) == packets(name)
    probed = films.ffprobe(copy, "-show_chapters", "-show_streams", "-show_packets", "-select_streams", "v")
    times = sorted(float(packet["pts_time"]) for packet in probed["packets"])
    assert [chapter["tags"]["title"].strip() for chapter in probed["chapters"]] == NAMES
    starts = [float(chapter["start_time"]) for chapter in probed["chapters"]]
    assert len(times) == 150 and starts[1:] == pytest.approx([times[37], times[90]], abs=0.025)
    assert films.ffprobe(copy, "-show_streams", "-select_streams", "a")["streams"][0]["codec_name"] == "aac"


def test_a_chaptered_copy_replaces_earlier_chapters_and_no_edited_file(record, caplog):
    first, _ = tpcli.save(record, ".", ["chaptered"], stem="a")
    second, _ = tpcli.save(record_of(first, (50,)), ".", ["chaptered"], stem="b")
    assert len(films.ffprobe(second, "-show_chapters")["chapters"]) == 2
    assert caplog.text.endswith("does not keep: its earlier chapters\n")
    first.write_text("mine")
    with pytest.raises(tpcli.OutputError, match="it was edited"):
        tpcli.save(record, ".", ["chaptered"], stem="a")
    assert first.read_text() == "mine"


def test_a_youtube_list(make_record, caplog):
    assert text(make_record([260, 1999, 91_525], 100_000), "youtube") == (
        "0:00 Shot 1\n0:10 Shot 2\n1:19 Shot 3\n1:01:01 Shot 4\n"
    )
    assert not caplog.text


@pytest.mark.parametrize(
    ("cuts", "frames", "cause"),
    [
        ([500], 1000, "needs 3 chapters of at least 10 s, and its shots make 2"),
        ([500, 740], 1000, "its shots make 2"),
        (range(250, 100_000, 250), 100_000, "a description of 5000 bytes"),
    ],
)
def test_a_list_that_youtube_would_ignore_is_refused(make_record, cuts, frames, cause):
    with pytest.raises(tpcli.OutputError, match=cause):
        text(make_record(cuts, frames), "youtube")


def test_short_chapters_are_merged_to_meet_youtubes_rules(make_record):
    assert text(make_record([12, 500, 520, 1000, 1490], 1500), "youtube") == "0:00 Shot 2\n0:20 Shot 4\n0:40 Shot 5\n"
    for random in map(Random, range(30)):
        record = make_record(sorted(random.sample(range(1, 9000), 30)), 9000, Fraction(24000, 1001))
        times = (line.split()[0].split(":") for line in text(record, "youtube").splitlines())
        starts = [60 * int(minutes) + int(seconds) for minutes, seconds in times]
        assert starts[0] == 0 and min(b - a for a, b in pairwise([*starts, int(record.video.duration)])) >= 10


def test_a_youtube_title_has_no_angle_bracket(make_record):
    record = make_record([250, 500], 750)
    record.levels["shot"] = replace(record.levels["shot"], titles=((0, "a < b\n0:05 c"),))
    assert text(record, "youtube").splitlines()[0] == "0:00 a \u2039 b 0:05 c"


def test_titles_stay_text_in_chapters(record):
    assert [unescape(cue.raw_text) for cue in webvtt.from_string(text(record, "vtt"))] == NAMES
    assert [node.text for node in ElementTree.fromstring(text(record, "matroska")).iter("ChapterString")] == NAMES


@pytest.mark.parametrize(("name", "adapter"), [("otio", "otio_json"), ("fcp7", "fcp_xml"), ("fcpxml", "fcpx_xml")])
def test_titles_name_a_timeline_s_clips(record, name, adapter):
    found = otio.adapters.read_from_string(text(record, name, "A001"), adapter)
    assert [clip.name for clip in (found[0] if name == "fcpxml" else found).tracks[0].find_clips()] == NAMES


def test_the_reel_is_where_each_format_keeps_it(record):
    events = pycmx.parse_cmx3600(io.StringIO(text(record, "edl", "A001"))).events
    assert [event.edits[0].source for event in events] == ["A001"] * 3
    assert ElementTree.fromstring(text(record, "fcp7", "A001")).findtext(".//file/timecode/reel/name") == "A001"
    assert ElementTree.fromstring(text(record, "fcpxml", "A001")).find(".//asset/metadata/md").get("value") == "A001"
    timeline = otio.adapters.read_from_string(text(record, "otio", "A001"), "otio_json")
    del timeline.tracks[1]
    assert otio.adapters.write_to_string(timeline, "cmx_3600").count("A001 ") == 3
    with pytest.raises(tpcli.SettingError, match="--reel"):
        tpcli.save(record, formats=["edl"], reel="A 1\n")


@pytest.mark.parametrize("name", ["csv", "edl"])
def test_a_list_gives_its_titles_back(record, name):
    Path(f"a.{name}").write_bytes(text(record, name).encode())
    again = read_cut_list(Path(f"a.{name}"), record.video.path)
    assert [segment.title for segment in again.segments("shot")] == [None, ON_ONE_LINE, "Dinner"]


def test_a_title_starts_no_formula(record):
    assert [row["title"] for row in csv.DictReader(io.StringIO(text(record, "csv")))] == ["", f"'{TITLE}", "Dinner"]


def test_an_edl_names_the_transition_that_a_range_cuts_through_and_gives_it_back(record):
    dissolve = Boundary(40, 1.6, 0.9, "dissolve", (30, 50))
    part = tpcli.select(replace(record, levels={"shot": Level("any", 0.5, (dissolve,))}), controls=Controls(start=43))
    Path("a.edl").write_bytes(text(part, "edl").encode())
    assert "* OPENS 13 FRAMES INTO A 20 FRAME DISSOLVE" in Path("a.edl").read_text()
    assert read_cut_list(Path("a.edl"), record.video.path).levels["shot"].boundaries[-1].span == (30, 50)


def test_titles_are_in_the_names_of_clips(record):
    clips = tpcli.split(record, "clips", clips=tpcli.ClipSettings(mute=True, speed="ultrafast"))
    assert [clip.name for clip in clips] == [
        "movie.shot-001.mp4",
        "movie.shot-002-=1+1; #a b &amp; -- .. 映画 002 AX V C.mp4",
        "movie.shot-003-Dinner.mp4",
    ]


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{title}", ["001.mp4", "rf.mp4", "é" * 40 + ".mp4"]),
        ("{title}_{number}", ["001.mp4", "rf_002.mp4", "é" * 40 + "_003.mp4"]),
        (DEFAULT_NAME, ["a.shot-001.mp4", "a.shot-002-rf.mp4", f"a.shot-003-{'é' * 40}.mp4"]),
    ],
)
def test_a_name_is_never_empty_hidden_or_too_long(record, template, expected):
    things = [Named(number, range(1), "", title) for number, title in enumerate([None, "../-rf", "é" * 300], 1)]
    names = Names(template, "a", "shot", "mp4")
    assert names.fill(record.video, things) == expected
