"""Saving into a folder that people, and other processes, also write to."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import pytest
from films import record_of

import tpcli
from tpcli.cli.terminal import wrote
from tpcli.core.errors import OutputError, VideoError
from tpcli.core.outputs import Origin
from tpcli.results.destination import Destination
from tpcli.results.saving import check_destination


@pytest.mark.parametrize("name", ["movie.shot.csv", "movie.tpcli.json", "movie.shot.stills/movie.shot-001-1.jpg"])
def test_our_own_files_are_replaced_and_an_edited_one_only_when_asked(movie, name):
    formats, first, second = ["csv", "stills"], record_of(movie, [20]), record_of(movie, [30])
    tpcli.save(second, ".", formats)
    tpcli.save(first, ".", formats)
    assert tpcli.read_record(Path("movie.tpcli.json")) == first
    Path(name).write_bytes(edited := Path(name).read_bytes() + b"\n")
    with pytest.raises(OutputError, match=f"{name}: it was edited"):
        tpcli.save(second, ".", formats)
    assert Path(name).read_bytes() == edited
    assert tpcli.read_record(Path("movie.tpcli.json")) == first
    tpcli.save(second, ".", formats, overwrite=True)
    assert Path(name).read_bytes() != edited


def test_an_edited_file_is_known_before_segmenting(make_record):
    record = make_record([20], 50)
    tpcli.save(record)
    Path("demo.shot.csv").write_text("start\n0\n")
    check_destination(Origin.of(record.video), Destination(Path(), ("edl",)), "demo", ["shot"])
    with pytest.raises(OutputError, match="it was edited"):
        check_destination(Origin.of(record.video), Destination(Path(), ("edl", "csv")), "demo", ["shot"])


def test_the_record_is_written_last(make_record):
    with pytest.raises(VideoError, match="no such file"):
        tpcli.save(make_record([20], 50), ".", ["csv", "stills"])
    assert [path.name for path in Path().glob("demo.*")] == ["demo.shot.csv"]


def test_several_processes_save_into_one_folder(make_record):
    records = [make_record([20], 50, path=f"/films/{number}.mov") for number in range(200)]
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        assert sum(map(len, pool.map(tpcli.save, records))) == 400
    for record in records:  # each file is still known as ours
        tpcli.save(replace(record, levels=make_record([30], 50).levels))
    assert len(list(Path().iterdir())) == 401


def test_clips_and_stills_are_counted_and_the_rest_named():
    paths = ["a.shot.csv", "s/1.jpg", "s/2.jpg", "a-1.mkv", "a.tpcli.json"]
    line = "Wrote a.shot.csv, a.tpcli.json, 2 stills in s, 1 clip in the current folder"
    assert wrote([*map(Path, paths)]) == line
