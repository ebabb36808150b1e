"""Batches on Ray. Every cluster here is started as `--ray local` starts one, on loopback."""

import ipaddress
import os
import signal
import socket
import sys
import tempfile
from pathlib import Path

import pytest
from batches import REPORTS, alive, completed, eventually, family, library, records, reports, started

from tpcli.batch import local_ray
from tpcli.batch.cluster import Share, divide


@pytest.fixture(autouse=True)
def own_ray_folder(monkeypatch):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # short, as it will hold sockets
        monkeypatch.setenv("RAY_TMPDIR", folder)
        yield


def on_loopback(end):
    address = ipaddress.ip_address(end.ip)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def test_a_killed_worker_is_retried_and_a_killed_batch_ends_with_a_clean_runs_records(run, movie):
    library(movie, "1.mp4", "2-killed.mp4", "3-stalled.mp4", "deep/5-segfault.mp4", "deep/6.mp4")
    Path("in/4.mp4").write_text("not a video")
    options = ["in", "--out", "out", "--ray", "local", "--jobs", 1, "--manifest", "all.csv"]
    with started(*options) as batch:
        assert eventually(lambda: reports("stalled") or batch.poll() is not None)
        members = family(batch)
        sockets = [link for member in filter(alive, members) for link in member.net_connections()]
        batch.kill()
        out, errors = batch.communicate(timeout=600)
    assert out == ""
    assert "2-killed.mp4: its worker died (WorkerCrashedError); trying again" in errors
    assert sorted(records("out")) == ["1.tpcli.json", "2-killed.tpcli.json"]
    assert eventually(lambda: not any(map(alive, members)))
    assert sockets and all(on_loopback(end) for link in sockets for end in (link.laddr, link.raddr) if end)

    out, errors = completed(*options, status=1)
    assert "6 videos: 2 done, 2 skipped, 2 failed" in out
    assert "4.mp4: not a readable video" in errors
    assert "5-segfault.mp4: its worker died (WorkerCrashedError), in the last of 3 tries" in errors
    assert len(reports("segfault")) == 3 and not reports("outside")

    Path("in/deep/5-segfault.mp4").unlink()
    run("segment", "in", "--out", "clean", "--manifest", "clean.csv", status=1)
    assert records("out") == records("clean") and Path("all.csv").read_text() == Path("clean.csv").read_text()


def test_a_running_cluster_is_joined_and_neither_ctrl_c_nor_a_killed_worker_leaves_a_partial_file(movie):
    library(movie, "a.mp4", "b-stalled.mp4")
    shared = local_ray.environment()
    with started(2, program=("-m", local_ray.__name__), **shared) as host:
        options = ["in", "--out", "out", "--jobs", 1, "--ray", host.stdout.readline().strip()]
        with started(*options, **shared) as batch:
            assert eventually(lambda: reports("stalled") or batch.poll() is not None)
            os.killpg(batch.pid, signal.SIGINT)
            errors = batch.communicate(timeout=600)[1]
        assert "Stopped with 1 of 2 finished" in errors and "Traceback" not in errors
        assert not list(Path("out").glob("*.part"))

        (REPORTS / "stalled").unlink()
        with started(*options, **shared) as batch:
            assert eventually(lambda: reports("stalled") or batch.poll() is not None)
            assert list(Path("out").glob("*.part"))
            os.kill(int(reports("stalled")[0]), signal.SIGKILL)
            out, errors = batch.communicate(timeout=600)
        assert "its worker died" in errors and "1 done, 1 skipped" in out
        assert not list(Path("out").glob("*.part"))
        host.communicate(timeout=600)
    assert not reports("outside")


def test_a_wrong_address_is_one_line(movie):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address, cause in ((f"127.0.0.1:{deaf.getsockname()[1]}", "no cluster answers"), ("locl", "HOST:PORT")):
            (line,) = completed(movie, "--ray", address, status=1)[1].splitlines()
            assert line.startswith(f"Error: --ray {address}: ") and cause in line


def test_without_ray_the_message_names_the_extra(refused, movie, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert "pip install '.[ray]'" in refused("segment", movie, "--ray", "local")


@pytest.mark.parametrize("version", ["2.60.1", "2.62.0", "2.610.0"])
def test_a_local_cluster_is_refused_with_an_untested_ray(refused, movie, monkeypatch, version):
    Path("ray.py").write_text(f"__version__ = {version!r}")  # a stand-in, which can start nothing
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()), prepend=os.pathsep)
    line = refused("segment", movie, "--ray", "local")
    assert f"this is {version}; run: pip install 'ray==2.61.*'" in line


@pytest.mark.parametrize(
    ("machines", "count", "device", "share"),
    [
        ([{"CPU": 1}], None, "auto", Share(1, 0, 2)),
        ([{}, {"CPU": 16}, {"CPU": 8}], None, "auto", Share(2, 0, 24)),
        ([{"CPU": 16}, {"CPU": 8}], 2, "auto", Share(8, 0, 2)),
        ([{"CPU": 2}], 5, "cpu", Share(1, 0, 5)),
        ([{"CPU": 12, "GPU": 2}, {"CPU": 64}], None, "auto", Share(2, 0.3333, 12)),
        ([{"CPU": 12, "GPU": 2}], 2, "cuda", Share(6, 1, 2)),
        ([{"CPU": 12, "GPU": 2}, {"CPU": 64}], None, "cpu", Share(2, 0, 76)),
        ([{}], None, "cuda", Share(2, 1, 1)),
    ],
)
def test_each_video_gets_a_share_that_fits_every_machine(machines, count, device, share):
    assert divide(machines, count, device) == share


def test_duplicates_are_dropped_as_on_one_machine(movie):
    library(movie, "a.mp4", "b.mp4")
    options = ["in", "--out", "out", "--drop", "duplicate", "--manifest", "all.csv"]
    completed(*options, "--ray", "local", "--jobs", 1)
    listed = Path("all.csv").read_text()
    assert listed.count("in/a.mp4") == 3 and "in/b.mp4" not in listed
    assert "2 skipped" in completed(*options)[0] and Path("all.csv").read_text() == listed
