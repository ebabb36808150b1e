import os
import shutil
from pathlib import Path

import av
import films
import numpy as np
import pytest

import tpcli
from tpcli.video import clips

SHOTS = [list(range(37)), list(range(37, 90)), list(range(90, 150))]


def contents(folder="clips"):
    return [films.frame_numbers(path.absolute()) for path in sorted(Path(folder).iterdir())]


@pytest.mark.parametrize(
    ("name", "rate", "options"),
    [
        ("a.mp4", "24000/1001", []),
        ("a.mkv", "30000/1001", ["-output_ts_offset", "100"]),
        ("a.ts", "30000/1001", []),
        ("a.mp4", "25", ["-vf", "setpts='if(lt(N,60),N,3*N-120)/25/TB'", "-fps_mode", "passthrough"]),
        ("a.avi", "25", ["-c:v", "mpeg4", "-bf", "2"]),
        ("a.mpg", "25", ["-c:v", "mpeg2video", "-bf", "2"]),
        ("a.webm", "25", ["-vf", "pad=193:109,format=yuv444p", "-pix_fmt", "yuv444p", "-deadline", "realtime"]),
    ],
    ids=["23.976", "offset", "transport", "variable", "avi", "program", "odd size"],
)
def test_clips_hold_exactly_their_own_frames(run, name, rate, options):
    frames = films.numbered(films.cut_together(37, 53, 60))
    run("split", films.encode(Path(name), frames, *options, rate=rate, sound="sine=d=4:r=48000"), "--out", "clips")
    assert contents() == SHOTS


@pytest.mark.parametrize(("name", "options"), [("a.mp4", []), ("a.mkv", ["-output_ts_offset", "100"]), ("a.ts", [])])
def test_sound_stays_in_step(name, options):
    beep = "aevalsrc='between(t,4,4.2)*sin(3000*t)':d=6:s=48000"  # starts ten frames into the third shot
    video = films.encode(Path(name), films.cut_together(37, 53, 60), "-c:a", "aac", *options, sound=beep)
    last = tpcli.split(video, "clips")[-1]
    samples = np.frombuffer(films.ffmpeg("-i", last, "-f", "f32le", "-"), np.float32)
    assert np.argmax(np.abs(samples) > 0.3) / 48000 == pytest.approx(0.4, abs=0.005)
    with av.open(last) as container:
        assert [stream.start_time for stream in container.streams] == [0, 0]
        assert container.duration / 1e6 == pytest.approx(2.4, abs=0.025)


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
    assert contents()[:2] == [list(range(30)), list(range(30, 50))]


def test_a_record_finds_a_video_that_moved_with_it(run, refused, movie):
    Path("old").mkdir()
    run("segment", shutil.copy(movie, "old"), "--out", "old")
    Path("old").rename("new")
    run("split", "new/movie.tpcli.json", "--out", "clips")
    assert contents() == SHOTS
    Path("new/movie.mp4").unlink()
    assert "no longer there" in refused("split", "new/movie.tpcli.json", "--out", "clips")


@pytest.mark.parametrize("name", ["-y.mp4", "50% off %03d.mp4", "concat:a|b.mp4", 'it\'s "[x]"; $HOME.mp4', "映画.mp4"])
def test_names_stay_text(run, movie, name):
    run("split", "--out", "a:b %d", "--", shutil.copy(movie, name))
    assert contents("a:b %d") == SHOTS


def test_a_failure_leaves_no_partial_clip(run, movie, monkeypatch):
    monkeypatch.setitem(clips.ENCODING, "vcodec", "no-such-encoder")
    assert "ffmpeg failed" in run("split", movie, "--out", "clips", status=1).stderr
    assert contents() == []


def test_no_record(refused):
    assert "run tpcli segment first" in refused("split", "--out", "clips")
