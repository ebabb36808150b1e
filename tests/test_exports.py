"""Every export, read back by a program or a parser that is not ours."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from random import Random
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

import av
import cv2
import films
import opentimelineio as otio
import pycmx
import pytest
import webvtt
from films import record_of
from timecode import Timecode

import tpcli
from tpcli.core.record import Boundary, Level
from tpcli.export.formats import FOLDER_WRITERS, WRITERS

CLOCKS = [
    (Fraction(25), None, 0),
    (Fraction(24000, 1001), "01:00:00:00", 86400),
    (Fraction(30000, 1001), "01:00:00;00", 107892),
]
ADAPTERS = {"edl": "cmx_3600", "otio": "otio_json", "fcp7": "fcp_xml", "fcpxml": "fcpx_xml"}
HOSTILE = '=1+1;@x,"a" <b>&amp; ]]> 50% #\x01\n002  AX  V  C 映画.mp4'


@pytest.fixture(scope="module")
def record(movie):
    return record_of(movie)


def written(record, name):
    path = Path(f"a.{WRITERS[name].suffix}")
    path.write_bytes(WRITERS[name].write(record, "shot").encode())
    return path


def dropping(record, *frames):
    return replace(record, levels={"shot": replace(record.levels["shot"], dropped=frames)})


def tracks(record, name):
    options = {"rate": float(record.video.rate)} if name == "edl" else {}
    found = otio.adapters.read_from_string(WRITERS[name].write(record, "shot"), ADAPTERS[name], **options)
    return (found[0] if name == "fcpxml" else found).tracks


def sources(track, first=0):
    ranges = [clip.source_range for clip in track.find_clips()]
    return [(round(r.start_time.value) - first, round(r.end_time_exclusive().value) - first) for r in ranges]


def probed_chapters(path):
    chapters = films.ffprobe(path, "-show_chapters")["chapters"]
    return [(c["tags"]["title"], float(c["start_time"]), float(c["end_time"])) for c in chapters]


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


@pytest.mark.parametrize(("rate", "timecode", "first"), CLOCKS)
@pytest.mark.parametrize("name", ["otio", "fcp7"])
def test_a_timeline_has_the_same_cuts(make_record, name, rate, timecode, first):
    cuts = sorted(Random(1).sample(range(1, 300_000), 40))
    (track,) = tracks(make_record(cuts, 300_000, rate, timecode), name)
    assert sources(track, first) == list(pairwise([0, *cuts, 300_000]))
    media = track[-1].media_reference.available_range
    assert (media.start_time.value, media.duration.value) == (first, 300_000)
    assert media.duration.rate == pytest.approx(float(rate), abs=1e-9)


@pytest.mark.parametrize(("rate", "timecode", "first"), CLOCKS)
def test_fcpxml_times_are_whole_frames(make_record, rate, timecode, first):
    """OpenTimelineIO's reader takes 23.976 for 23, so fractional rates are checked by arithmetic."""
    root = ElementTree.parse(written(make_record([57, 14400], 20000, rate, timecode), "fcpxml"))
    clips = [
        [Fraction(clip.get(key).removesuffix("s")) * rate for key in ("offset", "start", "duration")]
        for clip in root.iter("asset-clip")
    ]
    assert clips == [[first + a, first + a, b - a] for a, b in pairwise([0, 57, 14400, 20000])]
    assert root.find(".//format").get("frameDuration") == f"{rate.denominator}/{rate.numerator}s"
    assert root.find(".//sequence").get("tcFormat") == ("DF" if ";" in (timecode or "") else "NDF")


@pytest.mark.parametrize("name", ADAPTERS)
def test_a_dropped_segment_leaves_a_gap_in_a_timeline(record, name):
    assert sources(tracks(record, name)[0]) == [(0, 37), (37, 90), (90, 150)]
    found = tracks(dropping(record, 37), name)
    assert [track.kind for track in found] == ["Video", "Audio"][: 2 if name in ("otio", "fcp7") else 1]
    for track in found:
        assert sources(track) == [(0, 37), (90, 150)]
        assert [clip.range_in_parent().start_time.value for clip in track.find_clips()] == [0, 90]


def test_timelines_state_the_picture_s_size_and_the_audio(record):
    assert ElementTree.parse(written(record, "fcp7")).findtext(".//file/media/video//width") == "192"
    root = ElementTree.parse(written(record, "fcpxml"))
    assert (root.find(".//format").get("height"), root.find(".//asset").get("hasAudio")) == ("108", "1")


def test_a_long_edl_comes_in_parts_that_a_second_parser_reads(make_record):
    record = make_record(range(100, 150_000, 100), 150_000, Fraction(30000, 1001), "00:00:00;00")
    *parts, _ = tpcli.save(record, ".", ["edl-parts"], stem="a")
    assert [path.name for path in parts] == ["a.shot.part01.edl", "a.shot.part02.edl"]
    lists = [list(pycmx.parse_cmx3600(io.StringIO(path.read_text())).events) for path in parts]
    assert [len(events) for events in lists] == [999, 501]
    starts = [Timecode("29.97", event.edits[0].source_in).frames - 1 for events in lists for event in events]
    assert starts == list(range(0, 150_000, 100))


def test_pyscenedetect_loads_our_copy_of_its_list_and_writes_it_again(record):
    ours = written(record, "pyscenedetect")
    command = ["-q", "-i", record.video.path, "load-scenes", "-i", ours, "list-scenes"]
    subprocess.run([sys.executable, "-m", "scenedetect", *command], check=True)
    assert Path("movie-Scenes.csv").read_text() == ours.read_text()


CHAPTERS = [("Shot 1", 0, 1.48), ("Shot 2", 1.48, 3.6), ("Shot 3", 3.6, 6)]


@pytest.mark.parametrize(
    ("dropped", "chapters"),
    [((), CHAPTERS), ((0, 90), [("Start", 0, 1.48), ("Shot 1", 1.48, 6)])],
)
def test_ffmpeg_applies_the_chapters(record, dropped, chapters):
    metadata = written(dropping(record, *dropped), "ffmetadata")
    films.ffmpeg("-i", record.video.path, "-i", metadata, "-map", "0", "-map_chapters", "1", "-c", "copy", "b.mp4")
    assert probed_chapters("b.mp4") == chapters


def test_mkvmerge_applies_the_chapters(record):
    need("mkvmerge")
    command = ["mkvmerge", "-q", "-o", "b.mkv", "--chapters", written(record, "matroska"), record.video.path]
    subprocess.run(command, check=True)
    assert probed_chapters("b.mkv") == CHAPTERS


def test_a_web_chapter_starts_within_its_first_frame(make_record):
    cues = webvtt.read(str(written(make_record([1, 120_000], 120_024, Fraction(24000, 1001)), "vtt")))
    assert [(cue.text, cue.start, cue.end) for cue in cues] == [
        ("Shot 1", "00:00:00.000", "00:00:00.042"),
        ("Shot 2", "00:00:00.042", "01:23:25.000"),
        ("Shot 3", "01:23:25.000", "01:23:26.001"),
    ]


def test_x264_puts_its_keyframes_on_the_cuts(record):
    need("x264")
    films.ffmpeg("-i", record.video.path, "a.y4m")
    options = ["--quiet", "--preset", "ultrafast", "--qpfile", written(dropping(record, 37), "qpfile")]
    subprocess.run(["x264", *options, "-o", "b.264", "a.y4m"], check=True)
    with av.open("b.264") as container:
        assert [number for number, frame in enumerate(container.decode()) if frame.key_frame] == [0, 37, 90]


def test_av1an_gets_every_frame_in_chunks_of_ten_seconds_at_most(make_record):
    scenes = json.loads(written(dropping(make_record([50], 650), 0), "av1an").read_text())
    ranges = {key: [(s["start_frame"], s["end_frame"]) for s in scenes[key]] for key in ("scenes", "split_scenes")}
    assert scenes["frames"] == 650
    assert ranges == {"scenes": [(0, 50), (50, 650)], "split_scenes": [(0, 50), (50, 250), (250, 450), (450, 650)]}


@pytest.fixture
def blended(record):
    """The second shot lies wholly inside transitions."""
    spans = [(30, 45), (45, 55), (90, 90)]
    boundaries = tuple(Boundary(sum(s) // 2, sum(s) // 2 / 25, 0.9, "dissolve", s) for s in spans)
    return replace(record, levels={"shot": Level("", 0.5, boundaries)})


def test_transnet_lines_leave_transitions_out(blended):
    assert written(blended, "transnet").read_text() == "0 29\n43 43\n55 89\n90 149\n"


def test_stills_are_the_first_middle_and_last_clear_frames(blended):
    *paths, _ = tpcli.save(dropping(blended, 90), ".", ["stills"], stem="a")
    assert paths == sorted(Path("a.shot.stills").iterdir())
    assert paths[-1].name == "a.shot-003-3.jpg"
    assert [films.frame_numbers(path)[0] for path in paths] == [0, 15, 29, 43, 43, 43, 55, 72, 89]
    assert abs(cv2.imread(str(paths[0]))[..., ::-1] - films.shot(0, 37)[0].astype(int)).mean() < 8


@pytest.mark.parametrize("name", ADAPTERS)
def test_a_hostile_name_stays_text_in_a_timeline(make_record, name):
    record = make_record([20], 50, path=f"/films/{HOSTILE}")
    (track,) = tracks(record, name)
    assert sources(track) == [(0, 20), (20, 50)]
    if name != "edl":
        url = track[0].media_reference.target_url if name != "fcpxml" else None
        url = url or ElementTree.parse(written(record, name)).find(".//media-rep").get("src")
        assert unquote(urlparse(url).path) == f"/films/{HOSTILE}"


@pytest.mark.parametrize("path", [HOSTILE, "/films/a;=1+1.mov", "/films/a\t@b.mov"])
def test_no_cell_starts_a_formula(make_record, path):
    text = WRITERS["csv"].write(make_record([20], 50, path=path), "shot")
    for copy in (text, text.replace(";", ",").replace("\t", ",")):  # a spreadsheet may part cells at all three
        rows = list(csv.reader(io.StringIO(copy)))
        assert [len(row) for row in rows] == [20] * 3
        assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)


def test_listing_the_formats_imports_no_decoder():
    code = "import sys, tpcli.cutlists.reading; print({'av', 'cv2', 'numpy', 'torch'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_a_record_is_exported_without_its_video(run, make_record):
    record = make_record([20], 50)
    Path("demo.tpcli.json").write_text(record.to_json())
    names = [name for name in WRITERS if name not in ("html", "shot-list", "scores", "youtube", "transcript")]
    run("export", "demo.tpcli.json", *(f"--format={name}" for name in names), "--out", "out")
    assert len(list(Path("out").glob("demo.*"))) == len(names)
    assert Path("out/demo.shot.qpfile").read_text() == "0 I -1\n20 I -1\n"
    assert run("export", "demo.tpcli.json", "--format", "TransNet", "--out", "-").stdout == "0 19\n20 49\n"
    assert "name the video with --video" in run("export", "demo.tpcli.json", "--format", "stills", status=1).stderr
    assert "it has no scenes" in run("export", "demo.tpcli.json", "--format=csv", "--level=scene", status=1).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.linux
def test_every_format_takes_a_hostile_name_that_is_not_even_utf8(run, record):
    video = shutil.copy(record.video.path, os.fsdecode(b"\xff") + HOSTILE)
    Path("a.tpcli.json").write_text(record.to_json())
    names = [
        name for name in (*WRITERS, *FOLDER_WRITERS, "chaptered") if name not in ("scores", "youtube", "transcript")
    ]
    run("export", "a.tpcli.json", *(f"--format={name}" for name in names), "--video", video)
    assert len([*Path().glob("a.shot.*"), *Path().glob("a.shot-001.jpg")]) == len(names)
    for path in Path().glob("*xml"):
        assert len(ElementTree.parse(path).getroot())


def test_an_edited_list_is_exported_and_nothing_is_overwritten_unasked(run, record):
    Path("movie.tpcli.json").write_text(record.to_json())
    Path("movie.shot.csv").write_text("start_frame\n0\n50\n")
    assert (
        "Wrote movie.shot.qpfile, 6 stills in"
        in run("export", "movie.shot.csv", "--format=qpfile", "--format=stills").stderr
    )
    assert Path("movie.shot.qpfile").read_text() == "0 I -1\n50 I -1\n"
    assert "add --overwrite" in run("export", "movie.tpcli.json", "--format", "csv", status=1).stderr
    assert Path("movie.shot.csv").read_text() == "start_frame\n0\n50\n"
    assert Path("movie.tpcli.json").read_text() == record.to_json()
    run("export", "movie.tpcli.json", "--format", "qpfile", "--overwrite")
    assert Path("movie.shot.qpfile").read_text() == "0 I -1\n37 I -1\n90 I -1\n"


def test_a_batch_goes_past_its_bad_inputs(run, record):
    Path("b").mkdir()
    for path in ("a.tpcli.json", "b/a.tpcli.json"):
        Path(path).write_text(record.to_json())
    inputs = ["none.json", record.video.path, "a.tpcli.json", "b/a.tpcli.json"]
    lines = run("export", *inputs, "--format", "vtt", status=1).stderr.splitlines()
    causes = ["none.json: No such file", "run tpcli segment", "Wrote a.shot.vtt", "would replace those of a.tpcli.json"]
    assert all(cause in line for cause, line in zip(causes, lines, strict=True))


def test_another_video_is_refused(run, record):
    Path("a.tpcli.json").write_text(record.to_json())
    other = films.encode(Path("b.mp4"), films.cut_together(5))
    assert "not the video that" in run("export", "a.tpcli.json", "--format=edl", "--video", other, status=1).stderr
