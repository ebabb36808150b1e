"""Blank and static pictures, fades at the ends, and the candidates and scores that a record keeps."""

import csv
import json
from pathlib import Path

import films
import numpy as np
import pytest
from films import shot

import tpcli
from tpcli.video.audio import SAMPLE_RATE
from tpcli.video.file import VideoFile
from tpcli.video.frames import Excerpt, Needs


def segmented(*parts, **options):
    return tpcli.segment(films.encode(Path("film.mp4"), np.concatenate(parts)), **options)


def card(colour, frames):
    return np.full((frames, films.HEIGHT, films.WIDTH, 3), colour, np.uint8)


def test_blank_and_static_runs_are_exact():
    title = card(0, 30)
    title[:, 50:54, 80:110] = 200
    record = segmented(shot(1, 40), card(0, 30), shot(2, 30, 0), card((20, 40, 200), 20), title, shot(3, 40, 0.2))
    assert record.content.blank == ((40, 70), (100, 120))
    assert record.content.static[:4] == ((40, 70), (70, 100), (100, 120), (120, 150))
    assert not record.content.is_static(150, 190) and not record.content.is_static(0, 40)
    assert (record.content.fade_in, record.content.fade_out) == (0, 0)


def test_the_record_the_csv_and_the_manifest_say_what_each_shot_is(run):
    films.encode(Path("a.mp4"), np.concatenate([shot(1, 40), shot(2, 40, 0)]))
    run("segment", "a.mp4", "--manifest", "all.jsonl")
    listed = [json.loads(line) for line in Path("all.jsonl").read_text().splitlines()]
    for rows in (json.loads(Path("a.tpcli.json").read_text())["levels"]["shot"]["segments"], listed):
        assert [(row["blank"], row["static"]) for row in rows] == [(False, False), (False, True)]
    with Path("a.shot.csv").open() as file:
        assert [row["static"] for row in csv.DictReader(file)] == ["false", "true"]
    assert tpcli.read_record("a.tpcli.json") == tpcli.segment("a.mp4")


@pytest.mark.parametrize("colour", [0, 255])
def test_fades_at_the_ends_are_measured_with_their_rests(colour):
    shown = np.r_[np.zeros(10), np.linspace(0, 1, 22)[1:-1], np.ones(60), np.linspace(1, 0, 31)[1:], np.zeros(5)]
    content = segmented(colour + (shot(4, 125, 0.3) - float(colour)) * shown[:, None, None, None]).content
    assert (content.fade_in, content.fade_out) == pytest.approx((30, 35), abs=1)


def test_a_cut_from_black_is_no_fade():
    content = segmented(card(0, 20), shot(5, 60), card(0, 20)).content
    assert (content.fade_in, content.fade_out) == (0, 0)


def test_every_cut_is_a_scene_boundary_or_a_candidate_and_has_a_coherence_score(movie, encoder):
    levels = tpcli.segment(movie, "all").levels
    assert sorted(b.frame for b in (*levels["scene"].boundaries, *levels["scene"].candidates)) == [37, 90]
    assert list(levels["scene"].coherence.frames) == [0, 37, 90]
    frames, times, scores = levels["shot"].coherence
    assert (len(frames), times[37], np.flatnonzero(np.array(scores) > 0.5).tolist()) == (150, 1.48, [37, 90])


def test_candidates_are_what_a_higher_threshold_leaves_out(movie):
    strict = tpcli.segment(movie, threshold=1).levels["shot"]
    assert set(tpcli.segment(movie).levels["shot"].boundaries) <= set(strict.candidates) and not strict.boundaries


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize("frames", [None, range(40, 100)])
def test_audio_is_on_the_pictures_clock(name, frames):
    beep = "aevalsrc='sin(3000*t)*between(t,2,2.4)':c=5.1:s=44100:d=3"  # it ends before the picture does
    video = films.encode(Path(name), shot(0, 100), "-c:a", "aac", sound=beep)
    read = list(VideoFile(video).frames(Needs(audio_track=0), Excerpt(frames)))
    assert {len(frame.audio) for frame in read} == {SAMPLE_RATE // 25}
    loud = [100 - len(read) + frame.number for frame in read if frame.audio.std() > 0.3]
    assert loud == list(range(50, 60))
