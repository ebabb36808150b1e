"""Scores, stills, the contact sheet, the shot list, the proxy, and where `export` puts a file."""

import csv
import re
from array import array
from base64 import b64decode
from dataclasses import replace
from pathlib import Path

import cv2
import films
import numpy as np
import pytest
from films import record_of

import tpcli


@pytest.fixture(scope="module")
def record(movie):
    found = record_of(movie)
    return replace(found, levels={"shot": replace(found.levels["shot"], titles=((90, "<script>Dinner"),))})


@pytest.fixture
def saved(record):
    Path("a.tpcli.json").write_text(record.to_json())
    return "a.tpcli.json"


def test_scores_come_from_segment_and_not_from_a_saved_record(run, refused, movie):
    run("segment", movie, "--format", "scores")
    rows = list(csv.DictReader(Path("movie.shot.scores.csv").read_text().splitlines()))
    assert [(int(row["frame"]), float(row["time"])) for row in rows] == [(n, n / 25) for n in range(150)]
    assert {int(row["frame"]) for row in sorted(rows, key=lambda row: float(row["score"]))[-2:]} == {37, 90}
    assert "holds no scores; run tpcli segment" in refused("export", "movie.tpcli.json", "--format", "scores")


def test_scores_are_written_beside_a_corrected_record(record):
    level = record.levels["shot"]
    tpcli.save(replace(record, levels={"shot": replace(level, reviewed=True)}))
    scored = replace(level, coherence=tpcli.Coherence(array("q", [5]), array("d", [0.2]), array("f", [0.5])))
    scores, _ = tpcli.save(replace(record, levels={"shot": scored}), formats=["scores"])
    assert scores.read_text() == "frame,time,score\n5,0.200000,0.5000\n"


def test_one_still_for_each_segment_is_named_by_the_template(run, saved):
    run("export", saved, "--format", "still", "--name", "{start_frame} {title}", "--out", "out")
    stills = {path.name: films.frame_numbers(path) for path in Path("out").glob("*.jpg")}
    assert stills == {"000.jpg": [18], "037.jpg": [63], "090 script Dinner.jpg": [120]}


def test_a_contact_sheet_shows_each_segment_in_reading_order(run, saved):
    run("export", saved, "--format", "contact-sheet")
    sheet, frames = cv2.imread("a.shot.sheet.jpg")[..., ::-1], films.cut_together(37, 53, 60)
    assert sheet.shape == (404, 652, 3)
    for frame, (left, top) in {18: (4, 4), 63: (328, 4), 120: (4, 204)}.items():
        tile = cv2.resize(sheet[top : top + 180, left : left + 320], (films.WIDTH, films.HEIGHT))
        assert np.abs(tile.astype(int) - frames[frame]).mean() < 8
        assert sheet[top + 182 : top + 196, left : left + 100].max() > 200  # its caption


def test_a_shot_list_has_a_row_for_each_segment(run, saved):
    page = run("export", saved, "--format", "shot-list", "--out", "-").stdout
    number, picture, *texts = re.findall("<td>(.*?)</td>", page)[-8:]
    assert [number, *texts] == ["3", "00:00:03:15", "00:00:06:00", "60", "2.40", "cut", "&lt;script&gt;Dinner"]
    Path("a.jpg").write_bytes(b64decode(re.search('base64,(.*)"', picture)[1]))
    assert films.frame_numbers("a.jpg") == [120] and page.count("<img") == 3


def test_export_writes_the_file_that_out_names(run, saved):
    run("export", saved, "--out", "cuts/x.edl", "--reel", "A001")
    assert Path("cuts/x.edl").read_text().count("A001     V") == 3
    run("export", saved, "--format", "edl", "--out", "y.edl/")
    assert Path("y.edl/a.shot.edl").is_file()
    run("export", saved, status=2)


def test_export_s_file_replaces_nothing_of_a_person_s(refused, saved, record):
    Path("x.edl").write_text("mine")
    assert "it was edited" in refused("export", saved, "--out", "x.edl")
    assert "this is the input" in refused("export", saved, "--count", 2, "--out", saved, "--overwrite")
    tpcli.save(replace(record, levels={"shot": replace(record.levels["shot"], reviewed=True)}), formats=[], stem="b")
    assert "a person's corrections" in refused("export", saved, "--out", "b.tpcli.json")
    assert "names its own file" in refused("export", saved, "--format", "chaptered", "--out", "x.mp4")


def test_every_level_shares_one_page_and_one_proxy(run, record):
    Path("a.tpcli.json").write_text(replace(record, levels=record.levels | {"scene": record.levels["shot"]}).to_json())
    command = ["export", "a.tpcli.json", "--level", "all", "--format", "html", "--proxy", "--out", "out"]
    run(*command)
    assert {path.name for path in Path("out").glob("a.*")} == {"a.all.html", "a.proxy.mp4"}
    assert films.frame_numbers("out/a.proxy.mp4") == [*range(150)]
    before = Path("out/a.proxy.mp4").stat().st_ino
    run(*command)
    assert Path("out/a.proxy.mp4").stat().st_ino == before
