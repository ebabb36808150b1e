"""Many videos on one machine: workers, reruns and the manifest."""

import csv
import json
import os
import shutil
import signal
from pathlib import Path

import films
import pytest
import torch
from batches import alive, completed, eventually, family, library, records, reports, started

from tpcli.batch.inputs import list_inputs
from tpcli.batch.pool import shares, usual_count
from tpcli.batch.reorder_buffer import ReorderBuffer
from tpcli.batch.worker import attempt
from tpcli.core.errors import TpcliError
from tpcli.core.files import remove_unfinished, replacing, scratch_folder
from tpcli.core.settings import DEFAULT_CLIPS, ClipSettings, Controls, DetectSettings
from tpcli.model.zoo import find_model, load_model, save_model
from tpcli.results.destination import Destination
from tpcli.results.processing import Plan, process
from tpcli.video.inputs import Input

INPUT = Input("in/a.mp4", "file", "a", named=False)


def plan(out=Path("out"), formats=("csv",), clips=DEFAULT_CLIPS, redo=False, **settings):
    return Plan(DetectSettings(**settings), Destination(out, formats, clips=clips), redo)


def rows_of(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


class TestWorkers:
    def test_two_workers_share_the_videos_and_the_cores_and_their_warnings_are_shown(self, movie):
        library(movie, "a.mp4", "b.mp4", "deep/c.mp4", "deep/d.mp4")
        out, errors = completed("in", "--out", "out", "--jobs", 2, "--format", "clips", "--trim", 20, TPCLI_CORES="3")
        assert out.splitlines() == ["4 videos: 4 done, 0 skipped, 0 failed", "12 shots in 00:00:24.0 of video"]
        assert sorted(line.split()[1] for line in set(reports("workers"))) == ["1", "2"]
        assert errors.count("deep/d.mp4: no clip for segment 1") == 1 and errors.startswith("Warning: ")

    def test_a_file_that_is_bad_or_kills_its_worker_is_named_and_the_rest_are_done(self, movie):
        library(movie, "1-segfault.mp4", "2-killed.mp4", "3-bug.mp4", "5.mp4")
        Path("in/4.mp4").touch()
        out, errors = completed("in", "--out", "out", "--manifest", "all.csv", status=1)
        assert errors.splitlines() == [
            f"Error: in/1-segfault.mp4: its worker died ({signal.strsignal(signal.SIGSEGV)})",
            f"Error: in/2-killed.mp4: its worker died ({signal.strsignal(signal.SIGKILL)})",
            "Error: in/3-bug.mp4: ZeroDivisionError: unforeseen",
            "Error: in/4.mp4: the file is empty",
            "Wrote all.csv",
            "4 of 5 videos failed",
        ]
        assert "1 done" in out and list(records("out")) == ["5.tpcli.json"]
        assert [Path(row["video"]).name for row in rows_of("all.csv")] == ["5.mp4"] * 3

    def test_what_would_fail_for_every_video_is_said_once(self, refused, movie, monkeypatch):
        library(movie, "a.mp4", "b.mp4")
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
        assert "no such model" in refused("segment", "in", "--model", "nothing")
        assert "not a crop" in refused("segment", "in", "--crop", "wide")
        assert "no CUDA device" in refused("segment", "in", "--device", "cuda")

    @pytest.mark.parametrize("stop", ["Ctrl-C", "kill"])
    def test_a_stopped_batch_leaves_no_worker_or_partial_file_and_goes_on(self, movie, stop):
        library(movie, "a.mp4", "b-stalled.mp4", "c.mp4")
        with started("in", "--out", "out", "--manifest", "out/all.csv") as batch:
            assert eventually(lambda: reports("stalled"))
            assert list(Path("out").glob("*.part"))
            members = family(batch)
            os.killpg(batch.pid, signal.SIGINT) if stop == "Ctrl-C" else batch.kill()
            errors = batch.communicate(timeout=600)[1]
        assert batch.returncode and "Traceback" not in errors
        assert ("Stopped with 1 of 3 finished" in errors) == (stop == "Ctrl-C")
        assert eventually(lambda: not any(map(alive, members)))
        assert list(records("out")) == ["a.tpcli.json"]
        assert not list(Path("out").glob("*.part")) and len(rows_of("out/all.csv")) == 3

        out, errors = completed("in", "--out", "out", "--manifest", "out/all.csv")
        assert "2 done, 1 skipped" in out and "--redo" in errors
        assert len(records("out")) == 3 and len(rows_of("out/all.csv")) == 9

    def test_a_worker_that_is_killed_while_it_writes_leaves_no_partial_file(self, movie):
        library(movie, "stalled.mp4")
        with started("in", "--out", "out") as batch:
            assert eventually(lambda: reports("stalled"))
            assert list(Path("out").glob("*.part"))
            os.kill(int(reports("stalled")[0]), signal.SIGKILL)
            assert "its worker died" in batch.communicate(timeout=600)[1]
        assert not list(Path("out").rglob("*.part"))

    def test_only_the_dead_workers_unfinished_files_are_removed(self):
        with scratch_folder(Path(), "a.shot") as scratch, replacing(Path("a.csv")) as temporary:
            temporary.touch()
            remove_unfinished(Path(), os.getpid() + 1)
            assert scratch.exists() and temporary.exists()
            remove_unfinished(Path(), os.getpid())
            assert not list(Path().iterdir())
            temporary.touch()

    def test_a_video_past_the_timeout_fails_alone_even_if_it_cannot_be_interrupted(self, movie):
        library(movie, "1-slow.mp4", "2-stuck.mp4")
        _, errors = completed("in", "--out", "out", "--timeout", "0.5s", status=1)
        assert errors.splitlines() == [
            "Error: in/1-slow.mp4: not finished within the --timeout of 0.5 s",
            "Error: in/2-stuck.mp4: not finished within the --timeout of 0.5 s",
            "2 of 2 videos failed",
        ]
        assert len(set(reports("workers"))) == 1

    @pytest.mark.parametrize("like_windows", [False, True])
    def test_a_video_alone_has_the_timeout_too(self, run, refused, movie, monkeypatch, like_windows):
        for name in ("setitimer", "SIGALRM", "ITIMER_REAL") * like_windows:
            monkeypatch.delattr(signal, name, raising=False)
        assert "not finished within the --timeout of 0.001 s" in refused("segment", movie, "--timeout", "1ms")
        assert not list(Path().iterdir())
        assert "3 shots" in run("segment", movie, "--timeout", "600").output
        for typed in ("0", "100f", "00:00:01:00"):
            assert "give a length of time above zero" in refused("segment", movie, "--timeout", typed)

    def test_a_worker_whose_gpu_failed_is_replaced(self, movie):
        library(movie, "1-gpu.mp4", "2-gpu.mp4")
        _, errors = completed("in", "--out", "out", status=1)
        assert errors.count("gpu.mp4: the GPU failed") == 2 and len(set(reports("workers"))) == 2

    @pytest.mark.parametrize("place", ["tpcli.features.frame_cues_3.frame_cues", "tpcli.detection.windows.encode"])
    def test_a_gpu_out_of_memory_fails_one_video_and_not_the_batch(self, movie, monkeypatch, place):
        def full(*_):
            raise torch.OutOfMemoryError

        library(movie, "a.mp4")
        with monkeypatch.context() as patch:
            patch.setattr(place, full)
            error = attempt(INPUT, plan()).result
        assert type(error) is TpcliError and str(error).startswith("in/a.mp4: the GPU has no memory left")
        assert len(attempt(INPUT, plan()).result.record.segments("shot")) == 3

    @pytest.mark.parametrize(
        ("videos", "count", "gigabytes", "workers"),
        [(300, 2, 16, 2), (5, 2, 16, 1), (300, 64, 256, 8), (300, 8, 6, 3), (300, 8, 1, 1)],
    )
    def test_many_videos_get_a_worker_for_each_core(self, monkeypatch, videos, count, gigabytes, workers):
        monkeypatch.setenv("TPCLI_CORES", str(count))
        monkeypatch.setattr("tpcli.core.cores.memory", lambda: gigabytes * 2**30)
        assert usual_count(videos) == workers

    def test_workers_take_turns_at_the_gpus(self, monkeypatch):
        def gpus(device):
            return [share.get("CUDA_VISIBLE_DEVICES") for share in shares(3, device)]

        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,GPU-beef")
        assert gpus("auto") == ["4", "GPU-beef", "4"] and gpus("cpu") == [None] * 3
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
        monkeypatch.setenv("PATH", str(Path.cwd()))
        assert gpus("cuda") == [None] * 3
        Path("nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: A (UUID: GPU-a)'; echo 'GPU 1: B (UUID: GPU-b)'")
        Path("nvidia-smi").chmod(0o755)
        assert gpus("cuda") == ["0", "1", "0"]

    def test_results_come_out_in_the_order_of_the_inputs(self):
        pending, taken = ReorderBuffer(), []
        for position, content in [(2, b"c"), (0, b""), (3, b"d"), (1, b"b")]:
            pending.put(position, content)
            taken.append(list(pending.take()))
        pending.close()
        assert taken == [[], [b""], [], [b"b", b"c", b"d"]]


class TestReruns:
    @pytest.fixture(autouse=True)
    def first(self, movie, in_empty_folder):
        library(movie, "a.mp4")
        return process(INPUT, plan())

    def test_a_finished_video_is_skipped_and_an_edit_to_its_table_is_left(self, first):
        Path("out/a.shot.csv").write_text("mine")
        again = process(INPUT, plan(device="auto", clips=ClipSettings(crf=30)))
        assert not first.skipped and again.skipped and again.record == first.record
        assert Path("out/a.shot.csv").read_text() == "mine"

    @pytest.mark.parametrize(
        "change",
        [
            {"threshold": 0.123},
            {"controls": Controls(min_length="2")},
            {"crop": "100:100:0:0"},
            {"formats": ("csv", "edl")},
            {"redo": True},
        ],
        ids=lambda change: min(change),
    )
    def test_other_options_are_not_skipped_nor_is_the_way_back(self, change):
        assert not process(INPUT, plan(**change)).skipped
        assert process(INPUT, plan()).skipped == ("redo" in change)

    def test_another_level_is_not_skipped(self, encoder):
        assert [process(INPUT, plan(level="scene")).skipped for _ in range(2)] == [False, True]

    def test_other_clip_options_are_not_skipped(self):
        plans = [plan(formats=("clips",), clips=ClipSettings(copy=True, trim=trim)) for trim in "112"]
        assert [process(INPUT, each).skipped for each in plans] == [False, True, False]

    def test_a_model_retrained_under_the_same_name_is_not_skipped(self):
        model, mine = load_model(find_model("shot-v1")), plan(model=("mine.safetensors",))
        for _ in range(2):
            model.backbone.mean += 0.001
            save_model(model, Path("mine.safetensors"))
            assert [process(INPUT, mine).skipped for _ in range(2)] == [False, True]

    def test_a_video_whose_file_another_command_has_written_anew_is_not_skipped(self, run):
        run("export", "out/a.tpcli.json", "--format", "csv", "--count", 1, "--out", "out")
        assert not process(INPUT, plan()).skipped and len(rows_of("out/a.shot.csv")) == 3

    def test_a_changed_video_is_not_skipped(self):
        films.encode(Path("in/a.mp4"), films.shot(0, 10))
        assert process(INPUT, plan()).record.video.frames == 10

    @pytest.mark.parametrize("pattern", ["*.csv", "*.tpcli.json", "*.done"])
    def test_a_missing_file_is_made_again(self, pattern):
        (path,) = Path("out").glob(pattern)
        content = path.read_bytes()
        path.unlink()
        assert not process(INPUT, plan()).skipped and path.read_bytes() == content

    @pytest.mark.parametrize("content", ["", "[]", '{"recipe": 1}'])
    def test_a_damaged_done_marker_skips_nothing(self, content):
        next(Path("out").glob("*.done")).write_text(content)
        assert not process(INPUT, plan()).skipped

    def test_a_video_that_is_named_alone_is_not_skipped(self, run):
        assert "Wrote out/a.shot.csv" in run("segment", "in/a.mp4", "--out", "out").stderr

    @pytest.mark.parametrize("out", [Path("in"), Path("in/clips")], ids=str)
    def test_clips_written_into_the_library_are_not_taken_for_videos(self, out):
        clips = process(INPUT, plan(out=out, formats=("clips",))).clips["shot"]
        assert list_inputs([Path("in")], clips_to=out) == [INPUT]
        assert len(list_inputs([Path("in")])) == 1 + len(clips)


class TestManifest:
    def test_it_lists_every_segment_with_its_clip_in_order_also_when_skipped(self, run, movie):
        library(movie, "deep/b.mp4", '=a,"x"\n.mp4')
        options = ["in", "--out", "out", "--format", "clips", "--trim", 20, "--name", "{stem}{start_frame}"]
        run("segment", *options, "--manifest", "all.csv")
        rows = rows_of("all.csv")
        videos = [str(Path("in", name).absolute()) for name in ('=a,"x"\n.mp4', "deep/b.mp4")]
        assert [(row["video"], row["start_frame"]) for row in rows] == [
            (video, start) for video in videos for start in ("0", "37", "90")
        ]
        kept = [row["clip"] and films.frame_numbers(row["clip"]) for row in rows]
        assert kept == ["", [*range(57, 70)], [*range(110, 130)]] * 2

        assert "2 skipped" in run("segment", *options, "--manifest", "all.jsonl").stdout
        lines = [json.loads(line) for line in Path("all.jsonl").read_text().splitlines()]
        assert [line["clip"] for line in lines] == [row["clip"] or None for row in rows]
        assert list(lines[1]) == list(rows[1])
        assert lines[1].items() >= {"number": 2, "start": 1.48, "transition": "cut", "video": videos[0]}.items()

    def test_an_edited_one_is_kept(self, run, refused, movie):
        shutil.copy(movie, "a.mp4")
        for _ in range(2):
            run("segment", "a.mp4", "--manifest", "lists/all.csv")
        Path("lists/all.csv").write_text("mine")
        assert "--overwrite" in refused("segment", "a.mp4", "--manifest", "lists/all.csv")
        run("segment", "a.mp4", "--manifest", "lists/all.csv", "--overwrite")
        assert len(rows_of("lists/all.csv")) == 3
