"""Clips as a set to train on: their shape, the manifest and the shards, as the field's libraries load them."""

import importlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import av
import films
import numpy as np
import pandas as pd
import pytest
import webdataset

import tpcli
from tpcli.results.manifest import Manifest
from tpcli.results.saving import Saved

README = (Path(__file__).parents[1] / "README.md").read_text()
# In a process of its own, as the library reads its settings when it is imported.
LOAD = """
import datasets, json
for folder in {folders}:
    (rows,) = datasets.load_dataset("videofolder", data_dir=folder).values()
    print(json.dumps([row["video"]["path"] for row in rows.cast_column("video", datasets.Video(decode=False))]))
"""


def video_folders(*folders):
    """The clips that Hugging Face's loader finds in each."""
    try:
        importlib.import_module("torchcodec.decoders")
    except (OSError, RuntimeError):
        pytest.skip("Hugging Face's loader needs TorchCodec, whose PyPI build does not load beside a CPU-only torch")
    offline = {"HF_HOME": str(Path("hf").absolute()), "HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1"}
    command = [sys.executable, "-c", LOAD.format(folders=folders)]
    out = subprocess.run(command, env=os.environ | offline, check=True, stdout=subprocess.PIPE).stdout
    return [json.loads(line) for line in out.splitlines()]


def samples(folder):
    return list(webdataset.WebDataset(sorted(map(str, Path(folder).glob("*.tar"))), shardshuffle=False))


def test_the_readmes_command_makes_a_set_that_three_libraries_load_with_no_copy_in_it(run, shared):
    shutil.copytree(shared / "data/edited", "films", copy_function=os.symlink)
    Path("films").chmod(0o755)
    for name in ("nasa", "omni_4"):  # after their originals, in the order of the search
        shutil.copy(f"films/{name}.mp4", f"films/z-exact-{name}.mp4")
        films.ffmpeg(
            "-i", f"films/{name}.mp4", "-vf", "scale=-2:144", "-preset", "veryfast", f"films/z-small-{name}.mp4"
        )
    command = re.search(r"\*\*Curators:.*?```sh\ntpcli (.*?)```", README, re.DOTALL)[1].replace("\\\n", "")
    run(*shlex.split(command), "--scale", "32:32", "--fps", 2, "--speed", "ultrafast")  # only to spare time

    table, (loaded,), packed = pd.read_parquet("data/metadata.parquet"), video_folders("data"), samples("shards")
    assert len(table) > 100 and len(list(Path("data").glob("*.mp4"))) == len(table) == len(loaded) == len(packed)
    assert loaded == [str(Path("data", name).absolute()) for name in table.file_name]
    assert [sample["mp4"] for sample in packed] == [Path(path).read_bytes() for path in loaded]
    sources = {Path(video).stem for video in table.video}
    assert {"nasa", "omni_4"} <= sources and not [name for name in sources if name.startswith("z-")]


def test_metadata_lists_only_clips_and_its_folder_loads_after_a_move(run, movie):
    record, suffixes = films.record_of(movie), ("csv", "jsonl", "parquet")
    for suffix in suffixes:
        clips = tpcli.ClipSettings(trim=20, mute=True)
        tpcli.split(record, f"first/{suffix}/clips", clips=clips, manifest=f"first/{suffix}/metadata.{suffix}")
    tpcli.split(record, "first/parquet/clips", clips=clips, manifest="all.parquet")
    Path("first").rename("moved")
    for suffix, loaded in zip(suffixes, video_folders(*(f"moved/{suffix}" for suffix in suffixes)), strict=True):
        assert loaded == [str(Path(f"moved/{suffix}/clips/movie.shot-00{n}.mp4").absolute()) for n in (2, 3)]
    table = pd.read_parquet("all.parquet")
    assert table.file_name[1] == "first/parquet/clips/movie.shot-002.mp4" and table.no_clip[0] == "trimmed"
    assert table.clip_seconds[1:].tolist() == [13 / 25, 20 / 25] and table.start_frame.tolist() == [0, 37, 90]


def test_shards_are_bounded_hold_mp4_and_follow_a_rerun(run, movie, monkeypatch):
    films.ffmpeg("-i", movie, "-c", "copy", "a.b.mkv")
    monkeypatch.setattr("tpcli.results.shards.LARGEST_SHARD", 150_000)
    arguments = ["segment", "a.b.mkv", "--out", "data", "--shards", "shards", "--max-length", 20]
    run(*arguments)
    tars, packed = sorted(Path("shards").glob("*.tar")), samples("shards")
    assert 1 < len(tars) < len(packed) == 8 and all(tar.stat().st_size <= 150_000 for tar in tars)
    for sample in packed:
        row = json.loads(sample["json"])
        assert sample["mp4"] == Path("shards", row["file_name"]).read_bytes() and row["motion"] > 0
    written = [tar.stat().st_mtime_ns for tar in tars]
    run(*arguments)
    assert [tar.stat().st_mtime_ns for tar in tars] == written
    run(*arguments, "--end", 19)
    assert list(Path("shards").glob("*.tar")) == tars[:1] and len(samples("shards")) == 1


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_rerun_that_is_stopped_early_loses_no_row(make_record, suffix):
    path = Path(f"all.{suffix}")
    read = {"csv": pd.read_csv, "jsonl": lambda p: pd.read_json(p, lines=True), "parquet": pd.read_parquet}[suffix]

    def listed(finish, **cuts):
        manifest = Manifest(path, None, overwrite=False, find_duplicates=False)
        for name, own in cuts.items():
            manifest.add(Saved(make_record(own, 100, path=f"/{name}.mp4")), Path())
        finish(manifest)
        manifest.close()
        return read(path)

    whole, stopped = listed(Manifest.write, a=[10], b=[20]), listed(Manifest.checkpoint, a=[10, 50])
    assert stopped.start_frame.tolist() == [0, 10, 50, 0, 20]
    pd.testing.assert_frame_equal(stopped[3:].reset_index(drop=True), whole[2:].reset_index(drop=True))


def test_a_missing_library_is_named_before_any_work(refused, movie, monkeypatch):
    monkeypatch.setattr("tpcli.results.manifest.find_spec", lambda name: None)
    assert "needs pyarrow" in refused("segment", movie, "--manifest", "all.parquet")
    assert "pip install '.[curation]'" in refused("segment", movie, "--shards", "shards")


@pytest.mark.parametrize("source", ["wide", "anamorphic", "turned"])
@pytest.mark.parametrize("fit", ["crop", "pad"])
def test_a_square_stays_a_square_in_the_middle_of_square_pixels(source, fit):
    frames = np.full((5, films.HEIGHT, films.WIDTH, 3), 100, np.uint8)
    frames[:, 27:81, 69:123] = 255
    video = films.encode(
        Path("a.mp4"), frames, *(["-vf", "scale=108:108,setsar=16/9"] if source == "anamorphic" else [])
    )
    video = films.rotated(video, "b.mp4", 90) if source == "turned" else video
    (clip,) = tpcli.split(films.record_of(video, ()), "out", clips=tpcli.ClipSettings(scale="64:64", fit=fit))
    with av.open(str(clip)) as container:
        assert container.streams.video[0].sample_aspect_ratio in (None, 1)
        grey = next(container.decode(video=0)).to_ndarray(format="gray")
    rows, columns = np.nonzero(grey > 180)
    side = {"crop": 32, "pad": 18}[fit]
    assert grey.shape == (64, 64) and (rows.mean(), columns.mean()) == pytest.approx((31.5, 31.5), abs=1)
    assert (np.ptp(rows) + 1, np.ptp(columns) + 1) == pytest.approx((side, side), abs=1)
    assert (grey < 30).mean() == pytest.approx({"crop": 0, "pad": 28 / 64}[fit], abs=0.01)


@pytest.mark.parametrize("scale", [None, "-2:64"])
def test_fit_needs_both_sides(scale):
    with pytest.raises(tpcli.SettingError, match="both sides"):
        tpcli.ClipSettings(scale=scale, fit="crop")
