"""What the bundled models must get right, on drawn films and, where they are at hand, on real ones."""

import json
import subprocess
import sys
from itertools import islice
from pathlib import Path

import cv2
import films
import numpy as np
import pytest
from films import shot

import tpcli
from tpcli.video.file import VideoFile
from tpcli.video.frames import Needs

EXAMPLES = Path(__file__).parents[1] / "examples"


def boundaries(*parts, level="shot", rate="25", **options):
    video = films.encode(Path("film.mp4"), np.concatenate(parts), rate=rate)
    return tpcli.segment(video, level, **options).levels[level].boundaries


def ramp(count):
    return np.linspace(0, 1, count + 2)[1:-1, None, None, None]


@pytest.mark.parametrize(
    ("frames", "rate", "model"), [(12, "25", None), (75, "25", None), (180, "60", None), (180, "60", "shot-v1")]
)
def test_a_dissolve_is_one_boundary_with_its_span(frames, rate, model):
    old, new = shot(1, 100 + frames, 0.3), shot(2, 100 + frames, 0.3)
    (found,) = boundaries(
        old[:100], old[100:] * (1 - ramp(frames)) + new[:frames] * ramp(frames), new[frames:], rate=rate, model=model
    )
    assert found.kind == "dissolve" and found.frame == sum(found.span) // 2
    assert found.span == pytest.approx((100, 100 + frames), abs=2 + frames / 4)


@pytest.mark.parametrize("rate", [12, 30])
def test_a_wipe_of_six_seconds_has_its_span_at_any_frame_rate(rate):
    old, new = shot(13, 9 * rate, 6 / rate), shot(14, 9 * rate, 6 / rate)
    edge = np.arange(films.WIDTH)[:, None] < ramp(6 * rate) * films.WIDTH
    wipe = np.where(edge, new[: 6 * rate], old[3 * rate :])
    (found,) = boundaries(old[: 3 * rate], wipe, new[6 * rate :], rate=str(rate))
    assert found.kind == "wipe" and found.span == pytest.approx((3 * rate, 9 * rate), abs=rate)


def test_a_push_is_one_boundary_and_dimming_light_is_none():
    old, new = shot(15, 100, 0.3), shot(16, 250, 0.3).astype(float)
    new[80:200] *= 1 - 0.6 * ramp(120)
    new[200:] *= 0.4
    lefts = (ramp(25).ravel() * films.WIDTH).astype(int)
    push = [np.hstack([a, b])[:, left : left + films.WIDTH] for a, b, left in zip(old[75:], new, lefts, strict=False)]
    (found,) = boundaries(old[:75], np.stack(push), new[25:])
    assert found.span == pytest.approx((75, 100), abs=4)


def test_a_fade_that_rests_on_black_is_one_boundary():
    old, new = shot(3, 100), shot(4, 100)
    (found,) = boundaries(old[:80], old[80:] * ramp(20)[::-1], 0 * old[:24], new[:20] * ramp(20), new[20:])
    assert found.kind == "fade" and found.span == pytest.approx((80, 144), abs=10)


def test_a_wipe_is_called_one():
    old, new = shot(5, 80), shot(6, 80)
    edge = np.arange(films.WIDTH)[:, None] < ramp(20) * films.WIDTH
    (found,) = boundaries(old[:60], np.where(edge, new[:20], old[60:]), new[20:])
    assert found.kind == "wipe" and found.frame == pytest.approx(70, abs=3)


NAMED_OTHER = pytest.mark.xfail(reason="shot-v3 finds this wipe, but takes the pans for part of it and calls it other")


@pytest.mark.parametrize("kinds", [("wipe", "other"), pytest.param(("wipe",), marks=NAMED_OTHER)])
def test_a_slow_wipe_between_pans_is_one_boundary(kinds):
    old, new = shot(10, 130), shot(11, 130)
    edge = np.arange(films.WIDTH)[:, None] < ramp(60) * films.WIDTH
    (found,) = boundaries(old[:70], np.where(edge, new[:60], old[70:]), new[60:])
    assert found.kind in kinds and found.frame == pytest.approx(100, abs=8)


def card(colour, frames):
    return np.full((frames, films.HEIGHT, films.WIDTH, 3), colour, np.uint8)


def page(*lines, frames=40):
    picture = card(240, 1)[0]
    for row, line in enumerate(lines):
        cv2.putText(picture, line, (10, 20 + 17 * row), cv2.FONT_HERSHEY_SIMPLEX, 0.38, (20, 20, 20), 1, cv2.LINE_AA)
    return picture[None].repeat(frames, 0)


def test_cuts_to_black_and_between_flat_colours():
    found = boundaries(shot(1, 40), card(0, 40), shot(2, 40), card((0, 0, 220), 40), card((200, 30, 30), 40))
    assert [(b.frame, b.kind) for b in found] == [(40, "cut"), (80, "cut"), (120, "cut"), (160, "cut")]


def test_a_new_slide_is_a_cut_and_a_new_line_is_not():
    first = ["Why tides turn", "the moon pulls on the sea", "and so does the sun"]
    second = ["Reading a chart", "depths are in metres", "mind the datum, always"]
    found = boundaries(page(*first), page(*first, "twice a day"), page(*second))
    assert [b.frame for b in found] == [80]


def test_shots_of_two_and_three_frames():
    assert [b.frame for b in boundaries(films.cut_together(40, 2, 3, 2, 40))] == [40, 42, 45, 47]


def test_a_jump_cut_with_a_fixed_camera():
    frames = shot(12, 100, 0)
    for number, frame in enumerate(frames):
        sway = round(2 * np.sin(number / 9)) + 12 * (number >= 50)
        cv2.ellipse(frame, (85 + sway, 50), (17, 24), 0, 0, 360, (210, 160, 130), -1)
        cv2.ellipse(frame, (85 + sway, 110), (40, 36), 0, 0, 360, (30, 40, 70), -1)
    assert [b.frame for b in boundaries(frames)] == [50]


def test_flashes_captions_held_frames_and_end_fades_are_not_boundaries():
    frames = shot(7, 300).astype(float)
    frames[:20] *= ramp(20)
    frames[60:62] = np.minimum(frames[60:62] * 1.6 + 60, 255)
    frames[100:150, 80:100, 20:170] = 240
    frames[180:240] = frames[180:240:3].repeat(3, 0)
    frames[-20:] *= ramp(20)[::-1]
    assert boundaries(frames) == ()


def test_cuts_are_exact_across_the_edges_of_windows_and_blocks():
    edges = [0, 59, 120, 181, 256, 511, 1020, 1025, 1100]
    assert [b.frame for b in boundaries(films.cut_together(*np.diff(edges)))] == edges[1:-1]


def test_a_lower_threshold_only_adds_boundaries():
    frames = films.cut_together(40, 40)
    frames[20:] = frames[20:] * 0.7
    found = [{b.frame for b in boundaries(frames, threshold=threshold)} for threshold in (0.01, 0.5, 1)]
    assert found[0] >= found[1] == {40} >= found[2]


def test_something_entering_a_long_still_shot_is_an_event(encoder):
    frames, thing = shot(8, 1000, 0), shot(9, 1, 0)[0, 20:100, :90]
    for age, frame in enumerate(frames[800:]):
        come = min(90, 9 * age + 9)
        frame[20:100, :come] = thing[:, -come:]
    found = boundaries(frames, level="event")
    assert found and all(abs(b.time - 32.2) < 1 for b in found)


@pytest.mark.parametrize("older", [[], ["event-v1"], ["scene-v1"], ["scene-v2"]])
def test_scenes_part_where_the_set_ups_change(encoder, older):
    """Three dialogues, each between its own two set-ups in its own light. An older model asks for larger pictures."""
    tints = np.array([(1, 0.6, 0.3), (0.3, 0.6, 1), (0.4, 1, 0.4)])
    shots = [shot(2 * (index // 10) + index % 2, 75, 0.2) * tints[index // 10] for index in range(30)]
    video = films.encode(Path("film.mp4"), np.concatenate(shots).astype(np.uint8))
    record = tpcli.segment(video, "all", model=older)
    assert [b.frame for b in record.levels["scene"].boundaries] == [750, 1500]


def test_five_shots_of_one_dialogue_are_one_scene(encoder):
    assert boundaries(*(shot(index % 2, 60, 0.2) for index in range(5)), level="scene") == ()


def real_clips(shared, numbers, frames):
    """The first frames of clips of the footage."""
    for number in numbers:
        decoded = VideoFile(shared / f"data/footage/{number:03}.mp4").frames(Needs((films.WIDTH, films.HEIGHT)))
        yield np.stack([frame.thumbnail for frame in islice(decoded, frames)])


def test_each_recording_on_a_tape_is_a_scene(shared, encoder):
    """Two recordings are short, one of them a grey car park, and the third has a cut after three frames."""
    recordings = list(real_clips(shared, (1, 4, 40, 95, 150, 205, 260, 315), 100))
    starts = np.cumsum([len(frames) for frames in recordings[:-1]]).tolist()
    assert [b.frame for b in boundaries(*recordings, level="scene")] == starts


@pytest.mark.parametrize("order", ["0", "01010101", "0120210120"])
def test_a_dialogue_between_real_set_ups_is_one_scene(shared, encoder, order):
    set_ups = list(real_clips(shared, (3, 40, 150), 60))
    assert boundaries(*(set_ups[int(number)] for number in order), level="scene") == ()


def test_the_examples():
    subprocess.run([sys.executable, EXAMPLES / "make_video.py", "demo.mp4"], check=True)
    printed = subprocess.run(
        [sys.executable, EXAMPLES / "longest_shots.py", "demo.mp4"], check=True, capture_output=True
    )
    found = tpcli.read_record(Path("demo.tpcli.json")).levels["shot"].boundaries
    assert [b.kind for b in found] == ["cut", "cut", "dissolve", "fade", "cut"]
    assert [b.frame for b in found] == pytest.approx([75, 150, 235, 360, 475], abs=2)
    assert len(printed.stdout.splitlines()) == 3 and Path("demo.shot.edl").exists()


def test_real_shots(run, shared):
    edited = shared / "data/edited"
    Path("found.jsonl").write_text(run("segment", edited, "--format", "json", "--out", "-").stdout)
    command = [sys.executable, shared / "tools/score_shots.py", edited / "labels.json", "found.jsonl"]
    _, _, f1, _, hits, exact, *_ = subprocess.check_output(command, text=True).splitlines()[-1].split()
    assert float(f1) >= 97.6 and int(exact[1:]) >= 0.99 * int(hits.split("/")[0])
    (trailer,) = (line for line in Path("found.jsonl").read_text().splitlines() if "sintel_trailer.mp4" in line)
    (dissolve,) = (b for b in json.loads(trailer)["levels"]["shot"]["boundaries"] if 800 < b["frame"] < 940)
    assert dissolve["kind"] == "dissolve" and dissolve["span"] == pytest.approx([816, 866], abs=6)


@pytest.mark.xfail(reason="shot-v3 takes some of these whip pans for pushes")
def test_whip_pans_across_a_grey_street_add_no_boundary(shared):
    street = VideoFile(shared / "data/edited/bikes.mp4").frames(Needs((640, 272)))
    grey = [(50 + 0.6 * frame.thumbnail.mean(2, keepdims=True)).repeat(3, 2) for frame in street]
    lefts = np.interp(range(len(grey)), [50, 56, 105, 110, 160, 168, 212, 218], [0, 380, 380, 0] * 2).astype(int)
    crops = [frame[36:236, left : left + 260] for frame, left in zip(grey, lefts, strict=True)]
    views = np.stack([cv2.resize(crop, (films.WIDTH, films.HEIGHT), interpolation=cv2.INTER_AREA) for crop in crops])
    assert [b.frame for b in boundaries(views)] == [30, 76, 137, 187, 242]
