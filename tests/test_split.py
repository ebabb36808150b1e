"""What `split` takes as its input."""

import os
import shutil
from pathlib import Path

import films
import pytest

SHOTS = [list(range(37)), list(range(37, 90)), list(range(90, 150))]


def contents(folder="clips"):
    return [films.frame_numbers(path.absolute()) for path in sorted(Path(folder).glob("*.mp4"))]


def test_with_no_input_the_newest_record_and_its_level_are_used(run, movie, encoder):
    run("segment", shutil.copy(movie, "older.mp4"))
    os.utime("older.tpcli.json", (0, 0))
    run("segment", movie, "--level", "scene", "--threshold", "1")
    result = run("split", "--out", "clips/")
    assert "movie.tpcli.json" in result.stderr and "scene level" in result.stderr
    assert contents() == [list(range(150))]
    run("split", "--out", "shots", "--level", "shot")
    assert contents("shots") == SHOTS


def test_segment_writes_the_same_clips(run, movie):
    run("segment", movie, "--format", "clips", "--out", "out")
    assert [films.frame_numbers(Path(f"out/movie.shot-00{n}.mp4").absolute()) for n in (1, 2, 3)] == SHOTS


def test_a_record_is_reused_only_while_it_matches_its_video(run, refused, movie):
    run("segment", shutil.copy(movie, "."))
    assert "Using the record" in run("split", "movie.mp4", "--out", "clips").stderr
    films.encode(Path("movie.mp4"), films.numbered(films.cut_together(30, 20)))
    assert "has changed" in refused("split", "--out", "clips")
    assert "earlier split" in run("split", "movie.mp4", "--out", "clips").stderr
    assert contents() == [list(range(30)), list(range(30, 50))]


def test_a_record_finds_a_video_that_moved_with_it(run, refused, movie):
    Path("old").mkdir()
    run("segment", shutil.copy(movie, "old"), "--out", "old")
    Path("old").rename("new")
    run("split", "new/movie.tpcli.json", "--out", "clips")
    assert contents() == SHOTS
    Path("new/movie.mp4").unlink()
    assert "name the video with --video" in refused("split", "new/movie.tpcli.json", "--out", "clips")
    run("split", "new/movie.tpcli.json", "--video", movie, "--out", "again")
    assert contents("again") == SHOTS


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "\ufeffMy cuts;\r\n\r\nSTART;End\r\n0;0,8\r\n;\r\n3,6;4\r\n"),
        ("a-Scenes.csv", "Scene Number,Start Frame,End Frame\r1,1,20\r3,91,100\r"),
        (
            "a.edl",
            "TITLE: a\n001 AX V C 00:00:00:00 00:00:00:20 01:00:00:00 01:00:00:20\n"
            "002 AX V C 00:00:03:15 00:00:04:00 01:00:00:20 01:00:01:05\n",
        ),
    ],
    ids=["spreadsheet", "PySceneDetect", "EDL"],
)
def test_an_edited_list(run, refused, movie, name, text):
    Path(name).write_bytes(text.encode())
    assert "name the video with --video" in refused("split", name, "--out", "clips")
    assert "Wrote 2 clips in clips" in run("split", name, "--video", movie, "--out", "clips").stderr
    assert contents() == [list(range(20)), list(range(90, 100))]


def test_a_list_that_cannot_be_cut_is_refused_before_any_clip(refused, movie):
    causes = {"0,50\n40,90\n": "line 3: it overlaps line 2", "0,50\n\n50,151\n": "line 4: it passes the film's end"}
    for rows, cause in causes.items():
        Path("a.csv").write_text(f"start_frame,end_frame\n{rows}")
        assert f"a.csv: {cause}" in refused("split", "a.csv", "--video", movie, "--out", "clips")
    Path("a.csv").write_text("start_frame\n0\n")
    assert "no scenes, only shots" in refused("split", "a.csv", "--video", movie, "--level", "scene", "--out", "clips")
    assert "--video goes with a record" in refused("split", movie, "--video", "other.mp4", "--out", "clips")
    assert contents() == []


def test_a_corrected_csv_is_not_passed_over_and_names_its_own_video(run, refused, movie):
    run("segment", movie)
    header, first, _, last = Path("movie.shot.csv").read_text().splitlines(keepends=True)
    Path("movie.shot.csv").write_text(header + first + last)
    for source in ([], [movie]):
        assert "movie.shot.csv: it was edited; name it" in refused("split", *source, "--out", "all")
    run("split", "movie.tpcli.json", "--out", "all")
    run("split", "movie.shot.csv", "--out", "clips")
    assert (contents("all"), contents()) == (SHOTS, SHOTS[::2])


@pytest.mark.parametrize("name", ["-y.mp4", "50% off %03d.mp4", "concat:a|b.mp4", 'it\'s "[x]"; $HOME.mp4', "映画.mp4"])
def test_names_stay_text(run, movie, name):
    run("split", "--out", "a:b %d", "--", shutil.copy(movie, name))
    assert contents("a:b %d") == SHOTS


def test_no_record(refused):
    assert "run tpcli segment first" in refused("split", "--out", "clips")
