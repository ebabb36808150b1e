"""Clips that are ready to train on, and a manifest that ffprobe agrees with."""

import csv
import json
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import films
import numpy as np
import pytest
from films import frame_numbers, record_of

import tpcli
from tpcli import ClipSettings, Controls
from tpcli.cutlists.reading import read_cut_list
from tpcli.results.destination import Destination
from tpcli.results.saving import write_formats

FIRST_COLUMNS = "number,start_frame,end_frame,frames,start,end,start_timecode,end_timecode,transition,"
FIRST_COLUMNS += "transition_frames,score,level,video,clip,"


@pytest.fixture(scope="module")
def record(movie):
    return record_of(movie)


def last_clip(record, **settings):
    """Of the 60 frames from 90 on, in the usual movie."""
    (clip,) = tpcli.split(record, "clips", controls=Controls(start=90), clips=ClipSettings(**settings))
    return clip


def whole(video, **settings):
    return tpcli.split(record_of(video, ()), "clips", clips=ClipSettings(**settings))[0]


def streams(path):
    return films.ffprobe(path, "-show_streams", "-count_packets")["streams"]


def pixels(path, *options):
    return np.frombuffer(
        films.ffmpeg("-i", path, *options, "-fps_mode", "passthrough", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"),
        np.uint8,
    )


def test_a_curator_s_command_writes_clean_clips_that_the_manifest_describes(run):
    frames = films.cut_together(60, 10, 50, 80).astype(float)
    frames[:10] *= np.linspace(0, 1, 10)[:, None, None, None]
    frames[155:158], frames[192:] = 255, 0
    films.encode(Path("in/a.mp4"), frames, "-preset", "ultrafast", sound="sine=d=8")
    command = "segment in/a.mp4 --out data --format clips --trim-transitions --min-length 1s --drop-short --drop blank"
    run(*command.split(), "--scale", "-2:120", "--fps", 12, "--mute", "--manifest", "data/clips.csv")
    text = Path("data/clips.csv").read_text()
    assert text.startswith(FIRST_COLUMNS)
    rows = [row for row in csv.DictReader(text.splitlines()) if row["clip"]]
    assert len(rows) >= 3 and {Path(row["clip"]).name for row in rows} == {p.name for p in Path("data").glob("*.mp4")}
    for row in rows:
        (picture,) = streams(row["clip"])
        probed = [picture[key] for key in ("width", "height", "avg_frame_rate", "nb_read_packets")]
        assert probed == [214, 120, "12/1", row["clip_frames"]]
        assert [row[f"clip_{key}"] for key in ("width", "height", "rate")] == ["214", "120", "12"]
        assert float(picture["duration"]) >= 1
        assert {*range(7), 155, 156, 157, *range(192, 200)}.isdisjoint(
            range(int(row["clip_start_frame"]), int(row["clip_end_frame"]))
        )
        assert pixels(row["clip"]).reshape(int(row["clip_frames"]), -1).std(1).min() > 20


@pytest.mark.parametrize(("fps", "container"), [(10, "mp4"), (50, "avi")])
def test_another_rate_shows_each_moment_s_frame_and_keeps_the_audio_s_length(record, fps, container):
    clip = last_clip(record, fps=fps, container=container)
    assert frame_numbers(clip) == [90 + step * 25 // fps for step in range(60 * fps // 25)]
    picture, _ = streams(clip)
    assert Fraction(picture["r_frame_rate"]) == fps
    assert len(films.ffmpeg("-i", clip, "-f", "u8", "-ar", 1000, "-")) == pytest.approx(2400, abs=30)


@pytest.fixture(scope="module")
def variable(tmp_path_factory):
    frames = films.numbered(films.cut_together(56))
    return films.encode(tmp_path_factory.mktemp("variable") / "a.mp4", frames, *films.VARIABLE, "-bf", 0)


def test_a_variable_rate_becomes_constant(variable):
    assert frame_numbers(whole(variable, fps=25))[48:58] == [48, 49, 50, 50, 50, 51, 51, 51, 52, 52]


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_scaled_clip_is_upright_as_ffmpeg_would_make_it(movie, caplog, degrees):
    video = films.rotated(movie, "a.mp4", degrees, "-frames:v", 2, "-an")
    clip = whole(video, scale="-2:96", crf=4)
    (picture,) = streams(clip)
    assert (picture["width"], picture["height"]) == (170 if degrees == 180 else 54, 96)
    assert "side_data_list" not in picture and "do not keep" not in caplog.text
    assert np.abs(pixels(clip).astype(int) - pixels(video, "-vf", "scale=-2:96,format=yuv420p")).mean() < 3


def test_handles_overlap_the_neighbours_and_stop_at_the_film_s_ends(record):
    clips = tpcli.split(record, "clips", clips=ClipSettings(handles=30, mute=True, speed="ultrafast"))
    assert [frame_numbers(clip) for clip in clips] == [[*range(67)], [*range(7, 120)], [*range(60, 150)]]
    assert [stream["codec_type"] for stream in streams(clips[0])] == ["video"]


def test_ffmpeg_s_options_reach_the_only_encode_and_the_audio_is_still_cut(record):
    clip = last_clip(record, crf=12, ffmpeg_args="-g 1 -ar 16000 -af volume=0.5 -metadata 'title=a b;$c'")
    assert frame_numbers(clip) == [*range(90, 150)]
    assert b"crf=12.0" in (content := clip.read_bytes()) and b"keyint=1 " in content
    _, audio = streams(clip)
    assert (audio["sample_rate"], float(audio["duration"])) == ("16000", pytest.approx(2.4, abs=0.03))
    assert films.ffprobe(clip, "-show_format")["format"]["tags"]["title"] == "a b;$c"
    samples = np.frombuffer(films.ffmpeg("-i", clip, "-f", "f32le", "-"), np.float32)
    assert samples[4000:8000].max() == pytest.approx(1 / 16, abs=0.01)


def test_ffmpeg_s_options_keep_a_variable_rate_the_pixel_aspect_and_the_colour_tags(variable):
    def times(path):
        return sorted(float(packet["pts_time"]) for packet in films.ffprobe(path, "-show_packets")["packets"])

    films.ffmpeg(
        "-i",
        variable,
        "-c",
        "copy",
        "-bsf:v",
        "h264_metadata=matrix_coefficients=1:colour_primaries=1:sample_aspect_ratio=4/3",
        "b.mp4",
    )
    clip = whole(Path("b.mp4"), ffmpeg_args="-tune film -vf hflip")
    assert times(clip) == pytest.approx(times(variable), abs=1e-4)
    assert [streams(clip)[0][key] for key in ("color_space", "color_primaries", "sample_aspect_ratio")] == [
        "bt709",
        "bt709",
        "4:3",
    ]


def test_the_report_tells_what_a_filter_made_of_the_clip(record):
    settings = ClipSettings(mute=True, ffmpeg_args="-vf crop=64:48,fps=5 -c:v mpeg4")
    shaped = tpcli.select(record, controls=Controls(start=90))
    report = write_formats(shaped, Destination(Path(), ("clips",), clips=settings), "a").clips
    assert report["shot"] == [[("a.shot-001.mp4", 90, 150, 12, 64, 48, 5, 0, None)]]


def test_an_option_that_ffmpeg_refuses_gets_one_line_and_leaves_nothing(record):
    with pytest.raises(tpcli.OutputError, match=r"movie\.mp4: ffmpeg failed: .*nonsense"):
        last_clip(record, ffmpeg_args="-nonsense 1")
    assert not list(Path("clips").iterdir())


def test_the_report_tells_where_an_open_gop_s_clip_ends_also_on_a_rerun():
    options = ["-c:v", "mpeg2video", "-bf", "2", "-g", "42", "-sc_threshold", "1000000000"]
    record = record_of(films.encode(Path("a.ts"), films.numbered(films.cut_together(90)), *options), (42,))
    for _ in range(2):
        report = write_formats(record, Destination(Path("out"), ("clips",), clips=ClipSettings(copy=True)), "a").clips
        assert report["shot"][0] == [("a.shot-001.ts", 0, 43, 43, 192, 108, 25, 0, None)]
    destination = Destination(Path("long"), ("clips",), clips=ClipSettings(copy=True, trim=0))
    saved = write_formats(record, destination, "a", Controls(min_length=41))
    assert [own[0].no_clip for own in saved.clips["shot"]] == ["short", None] and len(saved.paths) == 1


def test_a_segment_that_blank_frames_part_has_a_row_for_each_clip(run, record, monkeypatch):
    flashed = replace(record, content=tpcli.Content(blank=((60, 62),)))
    monkeypatch.setattr(
        "tpcli.results.processing.find_record",
        lambda _, settings, __: tpcli.select(flashed, controls=settings.controls),
    )
    options = ["--format", "clips", "--drop", "blank", "--trim", 12, "--mute", "--out", "out"]
    run("segment", record.video.path, *options, "--manifest", "all.jsonl")
    rows = [json.loads(line) for line in Path("all.jsonl").read_text().splitlines()]
    assert [(row["number"], row["clip_start_frame"], row["clip_end_frame"]) for row in rows] == [
        (1, 12, 25),
        (2, 74, 78),
        (3, 102, 138),
    ]
    run("segment", record.video.path, *options, "--trim", 1, "--manifest", "all.csv")
    rows = list(csv.DictReader(Path("all.csv").read_text().splitlines()))
    assert [(Path(row["clip"]).name, frame_numbers(row["clip"])) for row in rows[1:3]] == [
        ("movie.shot-002-1.mp4", [*range(38, 59)]),
        ("movie.shot-002-2.mp4", [*range(63, 89)]),
    ]
    assert films.kept(read_cut_list(Path("all.csv"))) == [(0, 37), (37, 90), (90, 150)]
    run("segment", record.video.path, *options, "--trim", 40, "--manifest", "none.csv")
    assert [row["no_clip"] for row in csv.DictReader(Path("none.csv").read_text().splitlines())] == ["trimmed"] * 3
