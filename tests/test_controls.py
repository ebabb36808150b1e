"""Times as people type them, the part of a video wanted, and the shortest and longest segment."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from random import Random

import films
import numpy as np
import pytest
from films import kept

import tpcli
from tpcli import Controls
from tpcli.core.errors import SettingError
from tpcli.core.record import PICTURE_LEVELS, Boundary, Level
from tpcli.core.record_json import read_record
from tpcli.editing.shaping import shape
from tpcli.video.file import ruler_of


def shaped(record, **controls):
    return shape(record, Controls(**controls), ruler_of(record.video))


@pytest.mark.parametrize(
    "time", ["1800", "1800f", 1800, "60.06s", "60.06", 60.06, " 60.06S", "1:00.06", "00:01:00.060", "10:01:00;02"]
)
def test_every_form_of_a_time_names_the_same_frame(make_record, time):
    record = make_record([], 2000, Fraction(30000, 1001), "10:00:00;00")
    assert kept(shaped(record, start=time)) == [(1800, 2000)]
    assert kept(shaped(record, end=time)) == [(0, 1800)]


def test_any_text_is_a_time_or_is_refused(make_record):
    random, record, taken = Random(2), make_record([20], 50), 0
    for _ in range(3000):
        text = "".join(random.choices("0001259::;.,sf-e ²", k=random.randint(0, 11)))
        with suppress(SettingError):
            segments = kept(shaped(record, **{random.choice(["start", "end", "min_length", "max_length"]): text}))
            assert segments and all(0 <= start < end <= 50 for start, end in segments)
            taken += 1
    assert 100 < taken < 1000


def test_seconds_go_by_each_frame_s_own_time():
    record = films.record_of(films.encode(Path("a.mp4"), films.cut_together(37, 53, 60), *films.VARIABLE))
    assert kept(shaped(record, start="3.2s", end="00:00:08:00")) == [(60, 90), (90, 100)]
    assert kept(shaped(record, end=90, max_length="3s")) == [(0, 37), (37, 68), (68, 90)]


def test_a_short_segment_loses_its_weaker_boundary_or_is_dropped(make_record):
    record = make_record([40, 45, 98], 100)
    first, *rest = record.levels["shot"].boundaries
    record = replace(record, levels={"shot": Level("", 0.5, (replace(first, score=0.6), *rest))})
    assert kept(shaped(record, min_length=10)) == [(0, 45), (45, 100)]
    assert kept(shaped(record, min_length=10, drop_short=True)) == [(0, 40), (45, 98)]
    assert kept(shaped(record, min_length=5)) == [(0, 40), (40, 45), (45, 100)]


def test_a_long_segment_is_divided_evenly_and_a_scene_at_a_cut(make_record):
    assert kept(shaped(make_record([10], 100), max_length=40)) == [(0, 10), (10, 40), (40, 70), (70, 100)]
    record = make_record([10, 45, 80], 100)
    record = replace(record, levels=record.levels | {"scene": Level("", 0.5, ())}, asked="scene")
    assert kept(shaped(record, max_length=60)) == [(0, 45), (45, 100)]


def test_any_controls_keep_their_promises_and_the_levels_nested(make_record):
    random = Random(3)
    for _ in range(400):
        events = [Boundary(n, n / 25, random.random(), "cut", (n, n)) for n in sorted(random.sample(range(1, 300), 24))]
        levels = {
            name: Level("", 0, tuple(events[::step])) for name, step in zip(PICTURE_LEVELS, (2, 1, 6), strict=True)
        }
        record = replace(make_record([], 300), levels=levels, asked=random.choice([*PICTURE_LEVELS, "all"]))
        start, end, least = random.choice([0, 33]), random.choice([251, 300]), random.randint(1, 30)
        most, drop = random.randint(2 * least, 90), random.random() < 0.5
        result = shaped(record, start=start, end=end, min_length=least, max_length=most, drop_short=drop)

        Path("a.json").write_text(result.to_json())
        assert read_record(Path("a.json")) == result
        cuts = {name: {boundary.frame for boundary in level.boundaries} for name, level in result.levels.items()}
        assert cuts["scene"] <= cuts["shot"] <= cuts["event"]
        for level in record.asked_levels:
            segments = kept(result, level)
            assert all(start <= a and b <= end and least <= b - a <= most for a, b in segments)
            assert drop or sum(b - a for a, b in segments) == end - start


def test_controls_mean_the_same_in_every_command(run, movie):
    controls = ["--start", "0.8s", "--end", "01:00:05:00", "--max-length", "40", "--timecode", "01:00:00:00"]
    controls += ["--min-length", "20", "--drop-short"]
    table = run("segment", movie, "--out", "-", *controls).stdout
    assert [row.split(",")[1:3] for row in table.splitlines()[1:]] == [["37", "64"], ["64", "90"], ["90", "125"]]
    assert "01:00:01:12" in table

    run("segment", movie)
    again = run("export", "movie.tpcli.json", "--format", "csv", "--out", "-", *controls).stdout
    assert [row.split(",")[:10] for row in again.splitlines()] == [row.split(",")[:10] for row in table.splitlines()]
    run("split", "--out", "clips", *controls)
    clips = [films.frame_numbers(clip) for clip in sorted(Path("clips").glob("*.mp4"))]
    assert clips == [[*range(37, 64)], [*range(64, 90)], [*range(90, 125)]]


@pytest.mark.parametrize("turned", [False, True])
def test_a_crop_hides_the_rest_of_the_picture_as_it_is_displayed(turned):
    frames = np.concatenate([films.cut_together(37, 63)[:, :, :96], films.cut_together(70, 30)[:, :, 96:]], axis=2)
    video, halves = films.encode(Path("a.mp4"), frames), ["96:108:0:0", "96:108:96:0"]
    if turned:  # anticlockwise, so that the left half is at the bottom
        video = films.rotated(video, "b.mp4", 90)
        halves = ["108:96:0:96", "108:96:0:0"]
    assert [kept(tpcli.segment(video, crop=half))[0] for half in halves] == [(0, 37), (0, 70)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--start soon", "'soon' is not a time; give frames"),
        ("--start 90 --end 37", "is not before --end"),
        ("--start 4s --end 37", "no frame lies between"),
        ("--start 150", "past its end (150 frames"),
        ("--start 00:59:00:00 --timecode 01:00:00:00", "before its first frame"),
        ("--end 00:00:01:25", "there is no timecode"),
        ("--min-length 2s --max-length 1s", "is more than --max-length"),
        ("--min-length 2s --max-length 25", "no length lies between"),
        ("--max-length 0s", "more than zero"),
        ("--drop-short", "needs --min-length"),
        ("--timecode 01:00:00;00", "is drop frame"),
        ("--crop 10x10", "is not a crop"),
        ("--crop 192:108:1:0", "passes the edge of its 192x108 picture"),
    ],
)
def test_a_control_that_cannot_be_met_is_refused(refused, movie, options, cause):
    assert cause in refused("segment", movie, *options.split())
    assert not list(Path().iterdir())
