"""Choosing segments anew from a record's candidates, by --count and --threshold, and choosing the audio track."""

from dataclasses import replace
from itertools import combinations, pairwise
from pathlib import Path
from random import Random

import films
import pytest
from films import kept

import tpcli
from tpcli import Boundary, Content, Controls, Correction, Level, SettingError, read_record
from tpcli.clips.plan import plan_clips
from tpcli.core.settings import DetectSettings
from tpcli.detection.choices import choose_track
from tpcli.results.destination import Destination
from tpcli.results.processing import Plan
from tpcli.video.file import ruler_of
from tpcli.video.inputs import Input

STORED = Path(__file__).parent / "stored"


def level_of(scores, kind="cut", **fields):
    """At a threshold of 0.5, from scores by frame."""
    found = [Boundary(frame, frame / 25, score, kind, (frame, frame)) for frame, score in sorted(scores.items())]
    candidates = tuple(b for b in found if b.score < 0.5)
    return Level("any", 0.5, tuple(b for b in found if b.score >= 0.5), candidates=candidates, **fields)


def cuts(record, level=None):
    return [boundary.frame for boundary in record.levels[level or record.asked].boundaries]


def select(record, level=None, threshold=None, **controls):
    return tpcli.select(record, level, threshold=threshold, controls=Controls(**controls))


@pytest.fixture
def scored(make_record):
    def make(scores, frames=1000, **fields):
        return replace(make_record([], frames), levels={"shot": level_of(scores, **fields)}, content=Content())

    return make


@pytest.fixture
def nested(scored):
    """A random record of 300 frames with all three levels."""

    def make(random):
        frames = random.sample(range(5, 300, 5), 24)
        record = scored({frame: round(random.uniform(0.03, 1), 4) for frame in frames[:16]}, 300)
        shots = record.levels["shot"].boundaries
        changes = level_of({frame: round(random.uniform(0.03, 1), 4) for frame in frames[16:]}, "change")
        events = replace(changes, boundaries=tuple(sorted(shots + changes.boundaries, key=lambda b: b.frame)))
        scenes = level_of({shot.frame: round(random.random(), 4) for shot in shots})
        return replace(record, levels=record.levels | {"event": events, "scene": scenes})

    return make


def test_a_count_takes_the_best_in_both_directions_and_can_be_changed(scored):
    record = scored({200: 0.9, 400: 0.3, 600: 0.8, 800: 0.1})
    assert [cuts(select(record, count=n)) for n in (1, 2, 4)] == [[], [600], [200, 400, 600]]
    assert cuts(select(select(record, count=1), count=5)) == [200, 400, 600, 800]


def test_a_count_prefers_a_spread_to_a_cluster_but_not_noise_to_a_cut(scored):
    assert cuts(select(scored({300: 0.95, 310: 0.94, 320: 0.93, 700: 0.6}), count=3)) == [300, 700]
    assert cuts(select(scored({300: 0.95, 310: 0.94, 700: 0.05}), count=3)) == [300, 310]
    assert cuts(select(scored(dict.fromkeys(range(50, 1000, 50), 0.9)), count=4)) == [250, 500, 750]


def test_a_count_passes_over_the_best_where_that_leaves_no_room(scored, caplog):
    record = scored({330: 0.1, 500: 0.99, 660: 0.1})
    assert cuts(select(record, count=3, min_length=300)) == [330, 660]
    assert caplog.text == ""
    assert cuts(select(record, count=4, min_length=300)) == [330, 660]
    assert "3 of the 4 shots asked for: --min-length 300 allows no more" in caplog.text


def test_a_count_is_met_whenever_any_choice_meets_it(scored):
    random = Random(1)
    for _ in range(300):
        scores = {frame: round(random.random(), 4) for frame in random.sample(range(1, 200), 8)}
        start, end = random.choice([0, 20]), random.choice([170, 200])
        count, least = random.randint(1, 8), random.randint(1, 50)
        inside = sorted(frame for frame in scores if start < frame < end)
        most = max(
            len(some) + 1
            for size in range(count)
            for some in combinations(inside, size)
            if all(b - a >= least for a, b in pairwise([start, *some, end]))
        )
        segments = kept(select(scored(scores, 200), count=count, min_length=least, start=start, end=end))
        assert len(segments) == most
        assert min(b - a for a, b in segments) >= least
        assert (segments[0][0], segments[-1][1]) == (start, end)


def test_any_selection_keeps_the_levels_nested_and_the_corrections(nested):
    random = Random(2)
    for _ in range(300):
        record, name = nested(random), random.choice(["shot", "event", "scene"])
        level = record.levels[name]
        fixed, removed = level.boundaries[:1], level.candidates[:1]
        corrections = [Correction(b.frame, "set") for b in fixed] + [Correction(b.frame, "removed") for b in removed]
        record = replace(record, levels=record.levels | {name: replace(level, corrections=tuple(corrections))})
        how = random.choice([{"threshold": random.random()}, {"count": random.randint(2, 9)}, {}])
        result = select(record, random.choice([*record.levels, "all"]), min_length=random.choice([None, 40]), **how)

        assert set(cuts(result, "scene")) <= set(cuts(result, "shot")) <= set(cuts(result, "event"))
        assert {b.frame for b in fixed} <= set(cuts(result, name))
        assert not {b.frame for b in removed} & set(cuts(result, name))
        Path("a.json").write_text(result.to_json())
        assert read_record("a.json") == result


def test_a_count_of_all_levels_is_of_the_scenes(nested):
    record = nested(Random(3))
    result = select(record, "all", count=4)
    assert len(kept(result, "scene")) == 4
    assert (cuts(result, "shot"), cuts(result, "event")) == (cuts(record, "shot"), cuts(record, "event"))


def test_a_threshold_goes_both_ways(scored):
    record = scored({200: 0.9, 400: 0.3, 600: 0.6, 800: 0.1})
    assert [cuts(select(record, threshold=p)) for p in (0.7, 0.3)] == [[200], [200, 400, 600]]
    assert select(select(record, threshold=0.95), threshold=0.5) == record


def test_a_new_cut_is_an_event_and_a_candidate_for_a_scene(scored):
    record = scored({200: 0.9, 400: 0.3})
    changes = level_of({405: 0.9, 700: 0.9}, "change").boundaries
    events = Level("any", 0.5, record.levels["shot"].boundaries + changes)
    record = replace(record, levels=record.levels | {"event": events, "scene": level_of({200: 0.2})})
    lower = select(record, threshold=0.2)
    assert cuts(lower, "event") == [200, 400, 700]
    assert cuts(select(lower, "scene", count=3)) == [200, 400]
    assert cuts(select(record, "event", threshold=0.95)) == [200]


def test_corrections_that_a_count_or_a_length_cannot_meet_are_named(scored, caplog):
    record = scored({200: 0.6, 210: 0.6}, corrections=(Correction(200, "set"), Correction(210, "confirmed")))
    with pytest.raises(SettingError, match=r"--count 2 is too few: its corrections .* make 3 shots"):
        select(record, count=2)
    assert cuts(select(record, min_length=50)) == [200, 210]
    assert "1 of its shots stay below --min-length, as corrected" in caplog.text


def test_an_old_record_says_what_it_cannot_give(run):
    path = STORED / "record-v1.tpcli.json"
    record = read_record(path)
    command = ["export", path, "--level", "shot", "--format", "csv", "--out", "-"]
    for options in (["--threshold", 0.01], ["--count", 50]):
        result = run(*command, *options)
        assert len(result.stdout.splitlines()) == 1 + len(record.openings("shot"))
        assert "its record keeps no candidates below" in result.stderr
    result = run("export", path, "--level", "scene", "--format", "csv", "--out", "-", "--count", 1)
    assert (len(result.stdout.splitlines()), result.stderr) == (2, "")


def test_titles_follow_their_segments(scored):
    record = scored({100: 0.6, 500: 0.9, 700: 0.2}, titles=((0, "Logo"), (100, "Arrival"), (500, "Dinner")))

    def titles(**controls):
        return [segment.title for segment, _ in select(record, **controls).openings("shot")]

    assert titles(count=2) == ["Arrival", "Dinner"]
    assert titles(count=4) == ["Logo", "Arrival", "Dinner", None]
    assert titles(start=150, max_length=400) == ["Arrival", "Dinner", "Dinner"]


def test_a_dissolve_that_the_range_cuts_through_is_trimmed(make_record):
    record = make_record([], 200)
    dissolves = tuple(Boundary(n, n / 25, 0.9, "dissolve", (n - 10, n + 10)) for n in (40, 150))
    result = select(replace(record, levels={"shot": Level("any", 0.5, dissolves)}), start=45, end=145)
    settings = tpcli.ClipSettings(trim_transitions=True)
    (plan,) = plan_clips(result, "shot", settings, tpcli.Controls(), ruler_of(result.video), {})
    assert plan.parts == [range(50, 140)]


def test_the_commands_take_a_count_and_a_threshold(run, refused, movie):
    assert len(run("segment", movie, "--count", 2, "--out", "-").stdout.splitlines()) == 3
    tpcli.save(replace(films.record_of(movie), levels={"shot": level_of({37: 0.9, 90: 0.2})}, content=Content()))
    run("split", "--out", "clips", "--threshold", 0.1)
    assert [films.frame_numbers(clip)[0] for clip in sorted(Path("clips").glob("*.mp4"))] == [0, 37, 90]
    export = ["export", "movie.tpcli.json", "--format", "csv", "--out", "-"]
    assert len(run(*export, "--count", 3).stdout.splitlines()) == 4
    assert "give one of them" in refused(*export, "--count", 3, "--threshold", 0.2)
    assert "give one of them" in refused(*export, "--count", 3, "--max-length", 50)
    assert "from 1 up" in refused(*export, "--count", 0)
    assert "between 0 and 1" in refused(*export, "--threshold", 2)


def test_the_audio_track_reaches_the_decode_and_must_exist(run, refused, movie, monkeypatch):
    films.ffmpeg("-i", movie, "-map", "0:v", "-map", "0:a", "-map", "0:a", "-c", "copy", "-t", 1, "two.mkv")
    films.ffmpeg("-i", movie, "-an", "-c", "copy", "-t", 1, "silent.mp4")
    tracks = []
    monkeypatch.setattr(
        "tpcli.detection.segment.choose_track", lambda *given: tracks.append(track := choose_track(*given)) or track
    )
    run("segment", "silent.mp4")
    run("segment", "two.mkv", "--audio-track", "none", "--out", "-")
    run("split", "two.mkv", "--audio-track", 1, "--out", "clips")
    assert tracks == [0, None, 1]
    assert "no audio track 2; it has 0 (1-channel), 1 (1-channel)" in refused("segment", "two.mkv", "--audio-track", 2)
    assert "no audio track 0; it has no audio" in refused("segment", "silent.mp4", "--audio-track", 0)


def test_each_audio_track_has_its_own_batch_key(movie):
    plans = [Plan(DetectSettings(audio_track=track), Destination(None)) for track in ("first", 1, None)]
    assert len({plan.key(Input.parse(movie), None) for plan in plans}) == 3
