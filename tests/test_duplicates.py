"""Segments whose pictures were shown before."""

import csv
import shutil
from pathlib import Path

import cv2
import films
import numpy as np
import pytest
from films import shot

import tpcli
from tpcli.editing.duplicates import DuplicateFinder

SMALLER = ("-vf", "scale=128:72", "-crf", "26")


def duplicates(*records):
    """For each record, the first frame of each duplicate with the name of its original."""
    finder = DuplicateFinder()
    found = [{frame: Path(name).name for frame, name in finder.add(r)["shot"].items()} for r in records]
    finder.close()
    return found


def film(name, *parts):
    return films.record_of(
        films.encode(Path(name), np.concatenate(parts)), np.cumsum([len(p) for p in parts])[:-1].tolist()
    )


def copy_of(record, name, cuts, *options):
    films.ffmpeg("-i", record.video.path, *options, name)
    return films.record_of(Path(name), cuts)


def presenter(seed):
    """Only the mouth moves."""
    frames = shot(0, 60, 0)
    for frame, height in zip(frames, np.random.default_rng(seed).integers(1, 6, 15).repeat(4).tolist(), strict=True):
        cv2.ellipse(frame, (96, 50), (20, 28), 0, 0, 360, (220, 170, 150), -1)
        cv2.ellipse(frame, (96, 64), (7, height), 0, 0, 360, (90, 30, 30), -1)
    return frames


def slide(text):
    picture = np.full((films.HEIGHT, films.WIDTH, 3), 240, np.uint8)
    for row, line in enumerate(["Results", "of the year", text]):
        cv2.putText(picture, line, (10, 25 + 25 * row), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA)
    return np.stack([picture] * 30)


@pytest.mark.parametrize(
    ("options", "cuts", "originals"),
    [
        pytest.param(SMALLER, (37, 90, 93), (0, 37, 90, 93), id="rescaled"),
        pytest.param(("-r", "50"), (74, 180, 186), (0, 37, 90, 93), id="another rate"),
        pytest.param(("-vf", "trim=start_frame=12,setpts=PTS-STARTPTS"), (25, 78, 81), (0, 37, 90, 93), id="trimmed"),
        pytest.param(SMALLER, (20, 120), (0, 37, 93), id="cut elsewhere"),
    ],
)
def test_every_segment_of_a_copy_names_its_original(options, cuts, originals):
    original = film("a.mp4", shot(1, 37), shot(2, 53), shot(3, 3), shot(4, 50))
    named = dict(zip((0, *cuts), (f"a.mp4#{frame}" for frame in originals), strict=True))
    assert duplicates(original, copy_of(original, "b.mp4", cuts, *options)) == [{}, named]


def test_a_shot_is_found_in_another_edit_and_in_its_own_but_not_if_it_goes_on_further():
    first = film("a.mp4", shot(1, 37), shot(2, 50), shot(1, 37), shot(3, 80)[:40])
    second = film("b.mp4", shot(5, 23), shot(2, 50), shot(3, 80), shot(1, 37)[::-1])
    assert duplicates(first, second) == [{87: "a.mp4#0"}, {23: "a.mp4#37"}]


def test_takes_of_one_presenter_and_slides_of_one_design_are_distinct_but_their_copies_are_not():
    talk = film("a.mp4", *map(presenter, range(3)), slide("sales 12"), slide("sales 17"), slide("costs 12"))
    starts = (0, 60, 120, 180, 210, 240)
    assert duplicates(talk, copy_of(talk, "b.mp4", starts[1:], *SMALLER)) == [{}, {n: f"a.mp4#{n}" for n in starts}]


def test_other_colours_are_no_duplicate():
    grey = shot(1, 30).mean(3, keepdims=True) * 0.5 + 60
    assert duplicates(film("a.mp4", grey + np.array([50, -25, 0]), grey + np.array([-50, 25, 0]))) == [{}]


def test_one_video_drops_its_own_repeats_by_any_way():
    frames, controls = np.concatenate([shot(1, 40), shot(2, 40), shot(1, 40)]), tpcli.Controls(drop="duplicate")
    assert films.kept(tpcli.segment(frames, rate=25, controls=controls)) == [(0, 40), (40, 80)]
    saved = films.record_of(films.encode(Path("a.mp4"), frames), (40, 80))
    assert len(tpcli.split(saved, "clips", controls=controls)) == 2
    later = tpcli.select(saved, controls=tpcli.Controls(start=40, drop="duplicate"))
    assert films.kept(later) == [(40, 80), (80, 120)]


def test_a_batch_gives_the_same_with_any_workers_and_again_and_follows_its_inputs(run):
    films.encode(Path("in/a.mp4"), np.concatenate([shot(1, 400, 0.5), shot(2, 40)]))  # which finishes last
    films.encode(Path("in/b.mp4"), np.concatenate([shot(2, 40), shot(3, 40)]), *SMALLER)
    shutil.copy("in/b.mp4", "in/c.mp4")

    def listed(out, *options):
        result = run("segment", "in", "--out", out, "--manifest", f"{out}/all.csv", *options)
        with Path(out, "all.csv").open() as file:
            return result.stdout, [(r["file_name"], Path(r["duplicate_of"]).name) for r in csv.DictReader(file)]

    run("segment", "in", "--out", "marked")
    marked = [("", name) for name in ("", "", "a.mp4#400", "", "a.mp4#400", "b.mp4#40")]
    for _ in range(2):  # the first finds the signatures, and the second has them
        out, rows = listed("marked")
        assert "3 skipped" in out and rows == marked

    dropping = ["--format", "clips", "--name", "{stem}{start_frame}", "--drop", "duplicate"]
    kept = [(name, "") for name in ("a000.mp4", "a400.mp4", "b40.mp4")]
    assert listed("out", *dropping, "--jobs", 2)[1] == kept
    out, rows = listed("out", *dropping, "--jobs", 1)
    assert (
        "3 skipped" in out and rows == kept and tpcli.read_record("out/c.tpcli.json").levels["shot"].dropped == (0, 40)
    )
    assert sorted(path.name for path in Path("out").glob("*.mp4")) == [name for name, _ in kept]

    Path("in/a.mp4").unlink()
    out, rows = listed("out", *dropping)
    assert "1 done, 1 skipped" in out and rows == [("b00.mp4", ""), ("b40.mp4", "")]
