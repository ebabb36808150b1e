"""Blank and static pictures, fades at the ends, and the candidates and scores that a record keeps."""

import csv
import json
import shutil
from pathlib import Path

import cv2
import films
import numpy as np
import pytest
from films import shot

import tpcli
from tpcli import Controls, SettingError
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


def with_noise(frames, deviation):
    return (frames + np.random.default_rng(0).normal(0, deviation, frames.shape)).clip(0, 255)


def with_words(frames, grey, shown):
    """`shown` is how far the words have faded in, in each frame."""
    words = cv2.putText(card(0, 1)[0], "LOGO", (50, 65), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (1, 1, 1), 3)
    return frames + (float(grey) - frames) * words * shown[:, None, None, None]


def with_figure(frames, grey, moves_from=0):
    frames = frames.copy()
    for number, frame in enumerate(frames):
        left = 10 + 3 * max(0, number - moves_from)
        frame[40:90, left : left + 16] = grey
    return frames


FADING_IN = np.r_[np.zeros(10), np.linspace(0, 1, 12), np.ones(38)]


@pytest.mark.parametrize(
    ("make", "blank", "static"),
    [
        pytest.param(
            lambda: with_words(with_noise(shot(6, 60, 0) * 0.07, 2), 35, FADING_IN), True, True, id="dim credits"
        ),
        pytest.param(lambda: with_words(card(235, 60), 20, FADING_IN), False, True, id="logo"),
        pytest.param(lambda: with_noise(with_words(card(0, 60), 230, np.ones(60)), 6), False, True, id="noisy title"),
        pytest.param(lambda: with_noise(shot(6, 60, 0), 25), False, True, id="frozen with noise"),
        pytest.param(lambda: with_noise(shot(6, 60) * 0.1, 2), False, False, id="dark pan"),
        pytest.param(lambda: with_figure(shot(6, 50, 0) * 0.07, 35), False, False, id="figure in the dark"),
        pytest.param(lambda: with_figure(shot(6, 60, 0) * 0.07, 35, 42), False, False, id="figure that waits"),
        pytest.param(lambda: with_noise(shot(6, 60, 0.3), 25), False, False, id="slow pan with noise"),
    ],
)
def test_blank_and_static_are_as_a_person_sees_them(make, blank, static):
    (segment,) = tpcli.segment(films.encode(Path("a.mp4"), make()), threshold=1).segments("shot")
    assert (segment.blank, segment.static) == (blank, static)


def test_the_nearly_black_end_of_a_real_film_is_blank_and_its_dark_eruptions_stay(shared):
    controls = Controls(start=3526, drop=["blank", "static"])
    kept = films.kept(tpcli.segment(shared / "data/edited/calbuco.mp4", controls=controls))
    assert (kept[0][0], kept[-1][1], sum(end - start for start, end in kept)) == (3526, 4800, 4800 - 3526)


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    blurred = np.stack([cv2.GaussianBlur(frame, (0, 0), 2) for frame in shot(2, 30, 0)])
    parts = [card(128, 30), shot(1, 30, 0.5), shot(2, 30, 0), shot(3, 30, 2) // 2, blurred]
    return tpcli.segment(films.encode(tmp_path_factory.mktemp("measures") / "a.mp4", np.concatenate(parts)))


class TestMeasures:
    def test_each_is_on_its_scale(self, record):
        grey, slow, frozen, fast, blurred = record.segments("shot")
        assert (grey.brightness, grey.motion, grey.sharpness) == pytest.approx((0.5, 0, 0), abs=0.01)
        assert fast.brightness == pytest.approx((shot(3, 30, 2) // 2 @ [0.299, 0.587, 0.114]).mean() / 255, abs=0.01)
        assert (slow.motion, fast.motion) == pytest.approx(np.array([0.5, 2]) * 25 / films.WIDTH, rel=0.35)
        assert frozen.motion < 0.002 and frozen.sharpness > 3 * blurred.sharpness > 0

    def test_a_part_and_a_saved_record_have_the_same(self, record):
        part = tpcli.segment(record.video.path, controls=Controls(start=90, end=120))
        (path,) = tpcli.save(record, formats=[])
        wanted = vars(record.segments("shot")[3])
        assert vars(part.openings("shot")[0][0]) == vars(tpcli.read_record(path).segments("shot")[3]) == wanted

    def test_where_keeps_the_segments_that_meet_every_condition(self, record, run):
        tpcli.save(record)
        rows = run("export", "a.tpcli.json", "--format", "csv", "--out", "-", "--where", " Motion > .02").stdout
        assert [row["start_frame"] for row in csv.DictReader(rows.splitlines())] == ["30", "90"]
        for where, starts in [
            (["motion>2e-2", "brightness<=0.35"], [90]),
            ("start>=3.6", [90, 120]),
            ("frames!=30", []),
        ]:
            assert [start for start, _ in films.kept(tpcli.select(record, controls=Controls(where=where)))] == starts

    def test_where_judges_the_pieces_of_a_long_segment(self, record):
        assert len(films.kept(tpcli.select(record, controls=Controls(max_length=15, where="seconds<1")))) == 10

    @pytest.mark.parametrize("text", ["motion", "motion>0,02", "speed>1", "motion>1 or True", "__import__('os')>1"])
    def test_where_takes_nothing_but_a_comparison(self, text):
        with pytest.raises(SettingError, match="--where"):
            Controls(where=text)

    def test_where_refuses_a_record_without_them(self, make_record):
        with pytest.raises(tpcli.RecordError, match="no record has its motion"):
            tpcli.select(make_record([10], 20), controls=Controls(where="motion>0"))


def test_text_is_what_the_subtitles_beside_the_video_say(run, movie):
    shutil.copy(movie, "a.mp4")
    cues = [
        "00:00:00,100 --> 00:00:00,900\n=One,",
        '00:00:01,000 --> 00:00:01,700\n"two"',
        "00:00:03,500 --> 00:00:05,000\n3",
    ]
    Path("a.srt").write_text("".join(f"{number}\n{cue}\n\n" for number, cue in enumerate(cues, 1)))
    run("segment", "a.mp4", "--manifest", "all.jsonl")
    assert [s.text for s in tpcli.read_record("a.tpcli.json").segments("shot")] == ['=One, "two"', "", "3"]
    assert [json.loads(line)["text"] for line in Path("all.jsonl").read_text().splitlines()] == [
        '=One, "two"',
        None,
        "3",
    ]
    again = run("export", "a.shot.csv", "--format", "csv", "--out", "-")
    assert [row["text"] for row in csv.DictReader(again.stdout.splitlines())] == ['\'=One, "two"', "", "3"]
    assert "Warning" not in again.stderr and tpcli.segment("a.mp4", subtitles="none").segments("shot")[0].text is None

    Path("a.srt").write_text("nothing timed")
    assert "its segments have no text" in run("segment", "a.mp4").stderr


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
