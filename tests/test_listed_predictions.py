"""`eval --predictions` with other tools' lists."""

import json
import shutil
from pathlib import Path

import films
import pytest

import tpcli
from tpcli.export.formats import WRITERS


@pytest.fixture(autouse=True)
def labelled(movie, in_empty_folder):
    """Two videos, each with true cuts at 37 and 90."""
    for folder in ("root", "rival"):
        Path(folder).mkdir()
    for name in ("a", "a-2"):
        shutil.copy(movie, f"root/{name}.mp4")
        Path(f"root/{name}.csv").write_text("start_frame\n0\n37\n90\n")


def f1(run, predictions, level="shot"):
    arguments = ["--dataset", "folder", "--root", "root", "--level", level, "--json", "--errors"]
    result = json.loads(run("eval", *arguments, "--predictions", predictions).stdout)
    return {name: round(video["f1"], 2) for name, video in result["videos"].items()}


def write(path, name, video, cuts):
    Path(path).write_text(WRITERS[name].text(films.record_of(Path("root", video), cuts), "shot"))


def test_a_folder_of_pyscenedetects_tables_is_scored_by_their_names(run):
    write("rival/a-Scenes.csv", "pyscenedetect", "a.mp4", (37, 90))
    write("rival/a-2-Scenes.csv", "pyscenedetect", "a-2.mp4", (37, 60, 120))
    Path("rival/README.txt").write_text("Our results")
    assert f1(run, "rival") == f1(run, "rival", "event") == {"a.mp4": 1, "a-2.mp4": 0.4}


@pytest.mark.parametrize("name", ["csv", "edl", "record"])
def test_one_list_is_scored_for_the_video_that_it_names(run, name):
    if name == "record":
        (path,) = tpcli.save(films.record_of(Path("root/a-2.mp4"), (90,)), "rival", [])
    else:
        write(path := f"rival/cuts.{name}", name, "a-2.mp4", (90,))
    assert f1(run, path) == {"a.mp4": 0, "a-2.mp4": 0.67}


def test_one_table_may_list_every_video_in_seconds_with_scores_of_its_own(run):
    Path("all.csv").write_text("video;start;score\na.mp4;0\na.mp4;1,48;0,1\na.mp4;3,6;0,2\na-2.mp4;0\na-2.mp4;3,6\n")
    assert f1(run, "all.csv") == {"a.mp4": 1, "a-2.mp4": 0.67}


def test_scenes_are_scored_at_the_nearest_shot(run):
    for name in ("a", "a-2"):
        Path(f"root/{name}.csv").rename(f"root/{name}.shot.csv")
        Path(f"root/{name}.scene.csv").write_text("start_frame\n0\n90\n")
    Path("rival/a.csv").write_text("start_frame\n0\n88\n")
    Path("rival/a-2.csv").write_text("start_frame\n0\n37\n")
    assert f1(run, "rival", "scene") == {"a.mp4": 1, "a-2.mp4": 0}


def test_lists_that_fit_no_video_or_disagree_are_refused(refused):
    arguments = ["eval", "--dataset", "folder", "--root", "root", "--level", "shot", "--predictions", "rival"]
    Path("rival/other.csv").write_text("start_frame\n0\n37\n")
    assert "no list is of a video of this split" in refused(*arguments)
    Path("rival/other.csv").rename("rival/a.csv")
    write("rival/a.edl", "edl", "a.mp4", (90,))
    assert "they differ" in refused(*arguments)
