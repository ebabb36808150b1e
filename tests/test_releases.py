"""Folders that released versions wrote, and programs that follow their manuals, give the values that they gave.

Each folder in stored/releases is that version's `segment movie.mp4 --level all --format csv --format edl`, and then
its `split --level shot`. Never rewrite one. The movie is three drawn shots.
"""

import csv
import json
import shutil
from pathlib import Path

import films
import pytest
from films import kept

import tpcli

STORED = Path(__file__).parent / "stored/releases"
SHOTS = [(0, 20), (20, 45), (45, 60)]

pytestmark = pytest.mark.usefixtures("video")


@pytest.fixture
def video(in_empty_folder):
    return shutil.copy(STORED / "movie.mp4", ".")


@pytest.fixture(params=["0.1.0", "0.2.0"])
def old(request):
    return Path(shutil.copytree(STORED / request.param, "old"))


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def clip_spans(folder):
    clips = map(films.frame_numbers, sorted(Path(folder).rglob("movie.*-*.mp4")))
    return [(frames[0], frames[-1] + 1) for frames in clips]


def is_within(old, new):
    """Whether every value of old JSON is in the new, which may have more keys."""
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


def test_its_record_opens_whole_and_is_nobody_s_labels(old):
    record = tpcli.read_record(old / "movie.tpcli.json")
    assert is_within(json.loads((old / "movie.tpcli.json").read_text()), json.loads(record.to_json()))
    assert kept(record, "shot") == SHOTS and not any(level.by_person for level in record.levels.values())


def test_its_record_exports_what_it_exported(run, old):
    run("export", old / "movie.tpcli.json", "--format", "csv", "--format", "edl", "--out", "new")
    for level in ("shot", "event", "scene"):
        then, now = (rows_of(f"{folder}/movie.{level}.csv") for folder in ("old", "new"))
        assert is_within(then, now) and list(now[0])[: len(then[0])] == list(then[0])
        then, now = (Path(f"{folder}/movie.{level}.edl").read_text().splitlines() for folder in ("old", "new"))
        assert [line for line in now if line[:1].isdigit()] == [line for line in then if line[:1].isdigit()]


def test_its_folder_is_recognised_and_an_edit_in_it_is_kept(run, refused, old):
    run("segment", "movie.mp4", "--format", "csv", "--format", "clips", "--count", 2, "--out", old)
    assert clip_spans(old) == kept(tpcli.read_record(old / "movie.tpcli.json")) and len(clip_spans(old)) == 2
    (old / "movie.shot.edl").write_text("mine")
    assert "it was edited" in refused("segment", "movie.mp4", "--format", "edl", "--out", old)


def test_its_lists_cut_the_same_clips(run, old):
    for suffix in ("csv", "edl"):
        run("split", old / f"movie.shot.{suffix}", "--out", suffix, "--mute")
        assert clip_spans(suffix) == SHOTS


def test_the_python_of_0_1_0_and_0_2_0(encoder):
    record = tpcli.segment("movie.mp4", level="scene")
    assert [(s.start_frame, s.end_frame, s.start, s.end) for s in record.segments("scene")] == [(0, 60, 0, 2.4)]
    assert list(map(str, tpcli.save(record, "results", ["csv", "edl"]))) == [
        f"results/movie.{ending}" for ending in ("scene.csv", "scene.edl", "tpcli.json")
    ]
    tpcli.split(record, "whole", clips=tpcli.ClipSettings(trim_transitions=True))
    tpcli.split(tpcli.select(record, controls=tpcli.Controls(count=10)), "chapters")
    controls = tpcli.Controls(min_length="1s", drop_short=True, drop=["blank"])
    clips = tpcli.ClipSettings(trim_transitions=True, scale="-2:120", fps=12, mute=True)
    (small,) = tpcli.split("movie.mp4", "data", controls=controls, clips=clips)
    assert (clip_spans("whole"), clip_spans("chapters")) == ([(0, 60)], SHOTS)
    assert films.frame_numbers(small) == list(range(20, 43, 2))


def test_the_commands_of_0_1_0_and_0_2_0(run, encoder):
    run("segment", "movie.mp4", "--level", "scene")
    run("split", "--out", "clips/")
    assert clip_spans("clips") == [(0, 60)] and [row["end_frame"] for row in rows_of("movie.scene.csv")] == ["60"]
    Path("films").mkdir()
    shutil.copy("movie.mp4", "films")
    options = ["--trim-transitions", "--min-length", "0.7s", "--drop-short", "--manifest", "data/clips.csv"]
    run("segment", "films", "--out", "data", "--format", "clips", *options, "--model", "shot-v1")
    rows = [(Path(row["video"]), Path(row["clip"]), row["start_frame"]) for row in rows_of("data/clips.csv")]
    assert rows == [
        (Path("films/movie.mp4").absolute(), Path(f"data/movie.shot-00{number}.mp4").absolute(), start)
        for number, start in ((1, "0"), (2, "20"))
    ]
    assert clip_spans("data") == SHOTS[:2]
