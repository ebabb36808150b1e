"""`tpcli segment`, with the bundled models."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import films
import pytest
import torch

import tpcli
from tpcli.export.formats import WRITERS
from tpcli.results.destination import Destination
from tpcli.video.source import decoding


def cuts(record, level="shot"):
    return [boundary["frame"] for boundary in record["levels"][level]["boundaries"]]


def files():
    """All but the hidden checksums and done markers."""
    paths = (path for path in Path().rglob("*") if path.is_file())
    return sorted(str(path) for path in paths if path.name != ".tpcli-written" and path.suffix != ".done")


def test_the_defaults_write_a_csv_and_the_record(run, movie):
    result = run("segment", movie)
    assert files() == ["movie.shot.csv", "movie.tpcli.json"]
    assert "3 shots in 150 frames" in result.stdout and "00:00:01:12" in result.stdout
    record = json.loads(Path("movie.tpcli.json").read_text())
    assert record["video"].items() >= {"path": str(movie), "frames": 150, "rate": "25/1", "duration": 6.0}.items()
    level = record["levels"]["shot"]
    assert level["boundaries"][0].items() >= {"frame": 37, "time": 1.48, "kind": "cut", "span": [37, 37]}.items()
    plain = {"blank": False, "static": False, "title": None, "text": None}
    varying = ("brightness", "motion", "sharpness")
    assert all(0 < segment.pop(name) < 1 for segment in level["segments"] for name in varying)
    assert level["segments"][1:] == [
        {"start_frame": 37, "end_frame": 90, "start": 1.48, "end": 3.6, **plain},
        {"start_frame": 90, "end_frame": 150, "start": 3.6, "end": 6.0, **plain},
    ]
    assert tpcli.segment(movie) == tpcli.read_record(Path("movie.tpcli.json"))


def test_standard_output_saves_nothing(run, movie):
    other = films.encode(Path("b.mkv"), films.cut_together(30, 30))
    lines = run("segment", movie, other, "--format", "json", "--out", "-").stdout.splitlines()
    assert [cuts(json.loads(line)) for line in lines] == [[37, 90], [30]]
    rows = csv.DictReader(io.StringIO(run("segment", movie, other, "--out", "-").stdout))
    assert [row["start_frame"] for row in rows] == ["0", "37", "90", "0", "30"]
    assert files() == ["b.mkv"]


def test_a_named_file_sets_the_format(run, movie):
    run("segment", movie, "--out", "edit/cuts.EDL")
    assert files() == ["edit/cuts.EDL", "edit/movie.tpcli.json"]
    assert Path("edit/cuts.EDL").read_text().startswith("TITLE: movie.mp4")


@pytest.mark.parametrize(
    ("name", "chosen", "expected"),
    [
        *((f"cuts.{writer.suffix}", (), name) for name, writer in WRITERS.items()),
        ("psd.csv", (), "pyscenedetect"),
        ("tipsd.csv", (), "csv"),
        ("cuts.xml", ("fcp7",), "fcp7"),
        ("cuts.csv", ("pyscenedetect",), "pyscenedetect"),
    ],
)
def test_the_longest_suffix_names_the_format_unless_one_is_given(name, chosen, expected):
    assert Destination.parse(name, chosen) == Destination(Path(), (), expected, Path(name))


def test_a_name_with_another_suffix_or_a_slash_is_a_folder():
    for name in ("v1.2", "cuts.csv/"):
        assert Destination.parse(name, ()) == Destination(Path(name), ("csv",))


@pytest.mark.parametrize(("out", "edited"), [("cuts.csv", "cuts.csv"), (".", "movie.shot.csv")])
def test_an_edited_file_is_replaced_only_when_asked(run, refused, movie, out, edited):
    run("segment", movie, "--out", out, "--threshold", 1)
    run("segment", movie, "--out", out)
    written = Path(edited).read_text()
    Path(edited).write_text("mine")
    assert "--overwrite" in refused("segment", movie, "--out", out)
    assert Path(edited).read_text() == "mine"
    run("segment", movie, "--out", out, "--overwrite")
    assert Path(edited).read_text() == written


def test_one_csv_holds_every_level_under_one_header(run, movie, encoder):
    rows = list(csv.DictReader(io.StringIO(run("segment", movie, "--level", "all", "--out", "-").stdout)))
    assert list(dict.fromkeys(row["level"] for row in rows)) == ["shot", "event", "scene"]


def test_controls_and_clip_options_reach_the_results(run, movie):
    result = run("segment", movie, "--start", 37, "--format", "clips", "--trim", 2, "--name", "take{number}")
    assert [films.frame_numbers(f"take00{n}.mp4") for n in (1, 2)] == [[*range(39, 88)], [*range(92, 148)]]
    assert "2 clips" in result.stderr


def test_a_folder_is_mirrored_and_a_bad_file_does_not_stop_the_rest(run, movie):
    Path("in/deep").mkdir(parents=True)
    for name in ("in/deep/a.MP4", "in/b.mp4", "in/b.mov"):
        shutil.copy(movie, name)
    for name in ("in/bad.mp4", "in/notes.txt", "in/._b.mp4"):
        Path(name).write_text("not a video")
    result = run("segment", "in", "--out", "out", "--format", "edl", status=1)
    assert "in/bad.mp4: not a readable video" in result.stderr and "1 of 4 videos failed" in result.stderr
    assert [name for name in files() if name.endswith(".edl")] == [
        "out/b.mov.shot.edl",
        "out/b.mp4.shot.edl",
        "out/deep/a.shot.edl",
    ]


def test_the_sources_timecode_reaches_the_edl(run):
    video = films.encode(Path("master.mov"), films.cut_together(40, 30), "-timecode", "00:59:59;00", rate="30000/1001")
    text = run("segment", video, "--format", "edl", "--out", "-").stdout
    assert "FCM: DROP FRAME" in text and "00:59:59;00 01:00:00;10" in text


def test_the_picture_is_the_first_video_stream(movie):
    films.ffmpeg("-i", movie, "-f", "lavfi", "-i", "testsrc2=d=2:s=320x240", "-map", "0:v", "-map", "1", "two.mkv")
    assert tpcli.segment("two.mkv").video.frames == 150


def test_a_video_of_one_frame_is_one_segment_at_every_level(encoder):
    record = tpcli.segment(films.encode(Path("one.mp4"), films.shot(0, 1)), "all")
    assert [len(record.segments(level)) for level in ("shot", "event", "scene")] == [1, 1, 1]


def test_all_levels_nest_and_come_from_one_decode(run, movie, encoder, monkeypatch):

    decodes, decode = [], decoding
    monkeypatch.setattr("tpcli.detection.segment.decoding", lambda *arguments: decodes.append(1) or decode(*arguments))
    run("segment", movie, "--level", "all")
    record = json.loads(Path("movie.tpcli.json").read_text())
    assert [level["model"] for level in record["levels"].values()] == ["shot-v3", "event-v3", "scene-v3"]
    assert set(cuts(record, "scene")) <= set(cuts(record)) == {37, 90} <= set(cuts(record, "event"))
    assert len(decodes) == 1 and len(files()) == 4


def test_a_later_run_keeps_the_earlier_levels(run, movie, encoder):
    run("segment", movie, "--level", "scene")
    run("segment", movie)
    record = tpcli.read_record(Path("movie.tpcli.json"))
    assert (list(record.levels), record.asked) == (["shot", "scene"], "shot")


def test_the_shot_level_needs_no_torchvision_or_hub_and_help_needs_no_torch(movie):
    def imported(*arguments):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "tpcli", *arguments], capture_output=True, check=True
        )
        return {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}

    assert imported("segment", movie) & {"torch", "torchvision", "huggingface_hub"} == {"torch"}
    assert imported("--help") & {"click", "torch", "av", "numpy"} == {"click"}


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_cuda_finds_the_cpus_boundaries(movie, encoder):
    on_cpu, on_cuda = (tpcli.segment(movie, "all", device=device) for device in ("cpu", "cuda"))
    assert all(on_cpu.segments(level) == on_cuda.segments(level) for level in on_cpu.levels)


class TestBadInput:
    @pytest.mark.parametrize(
        ("name", "content", "cause"),
        [
            ("gone.mp4", None, "no such file"),
            ("empty.mp4", b"", "empty"),
            ("noise.mp4", b"hello" * 999, "not a readable video"),
            ("notes.txt", b"hello\n" * 999, "not a video"),
        ],
    )
    def test_files(self, refused, name, content, cause):
        if content is not None:
            Path(name).write_bytes(content)
        line = refused("segment", name)
        assert name in line and cause in line
        assert files() == ([] if content is None else [name])

    def test_a_still_and_a_song_with_cover_art(self, refused):
        films.ffmpeg("-f", "lavfi", "-i", "testsrc2", "-frames:v", 1, "cover.png")
        films.ffmpeg("-f", "lavfi", "-i", "sine=d=1", "-i", "cover.png", "-map", 0, "-map", 1, "song.mp3")
        assert "no moving picture" in refused("segment", "cover.png")
        assert "no moving picture" in refused("segment", "song.mp3")

    @pytest.mark.parametrize(
        ("options", "cause"),
        [
            (["--out", "taken/below"], "cannot write there"),
            (["--out", "taken"], "a file, not a folder"),
            (["--model", "nothing"], "no such model"),
            (["--model", "taken"], "not a tpcli model"),
            (["--model", "scene-v1"], "--level scene"),
            (["--threshold", "nan"], "between 0 and 1"),
            (["--level", "scene", "--encoder", "."], "huggingface.co/timm/resnet18.a1_in1k"),
            (["--format", "clips", "--out", "-"], "one text format"),
            (["--format", "stills", "--out", "cuts.csv"], "one text format"),
            (["--format", "csv", "--format", "edl", "--out", "-"], "one text format"),
            (["--level", "all", "--out", "cuts.otio"], "one video at one level"),
            (["--out", "cuts.xml"], "add --format"),
            (["--crop", "wide"], "not a crop"),
            (["--crop", "500:50:0:0"], "passes the edge"),
            (["--manifest", "all.txt"], ".csv, .jsonl or .parquet"),
        ],
    )
    def test_options(self, refused, movie, options, cause):
        Path("taken").write_text("mine")
        assert cause in refused("segment", movie, *options)
        assert files() == ["taken"]

    def test_no_videos_or_clashing_names(self, refused, movie):
        assert "no video in this folder" in refused("segment", ".")
        assert "would replace" in refused("segment", movie, shutil.copy(movie, "."))

    def test_several_videos_in_one_text(self, refused, movie):
        other = shutil.copy(movie, "b.mp4")
        assert "one video at one level" in refused("segment", movie, other, "--format", "vtt", "--out", "-")
        assert "--manifest" in refused("segment", movie, other, "--out", "cuts.csv")

    def test_no_cuda(self, refused, movie, monkeypatch):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
        assert "no CUDA device" in refused("segment", movie, "--device", "cuda")

    def test_no_ffmpeg_stops_clips_only(self, run, refused, movie, monkeypatch):
        monkeypatch.setenv("PATH", "")
        assert "ffmpeg" in refused("segment", movie, "--format", "clips")
        assert "ffmpeg" in refused("split", movie, "--out", "clips")
        assert files() == []
        run("segment", movie)

    def test_offline_says_how_to_get_the_encoder(self, movie, tmp_path):
        offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
        done = subprocess.run(
            [sys.executable, "-m", "tpcli", "segment", movie, "--level", "scene"], env=offline, capture_output=True
        )
        (line,) = done.stderr.decode().splitlines()
        assert done.returncode == 1 and "--encoder FOLDER" in line


def test_an_unfinished_run_is_no_model(refused, movie):
    Path("stopped").mkdir()
    assert "finish that with --resume" in refused("segment", movie, "--model", "stopped")
