"""A long file is decoded in a second process, which must change nothing and must not outlive the first."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import films
import psutil
import pytest
from batches import alive, eventually, family, started

import tpcli
from tpcli.video.file import VideoFile
from tpcli.video.frames import WHOLE, Excerpt, Needs
from tpcli.video.worker import FEWEST_FRAMES, decoding_in_worker, worth_a_process


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setenv("TPCLI_CORES", "2")


@pytest.fixture(scope="module")
def film(movie, tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "film.mp4"
    films.ffmpeg("-stream_loop", FEWEST_FRAMES // 150 + 1, "-i", movie, "-c", "copy", "-movflags", "+faststart", path)
    return path


def decoders(process):
    return [member for member in family(process) if alive(member) and "tpcli.video.worker" in member.cmdline()]


def segmented(*arguments, **options):
    """The record, and whether another process decoded it."""
    seen = []
    record = tpcli.segment(*arguments, progress=lambda *_: seen.extend(decoders(psutil.Process())), **options)
    assert not any(map(alive, seen))
    return record, bool(seen)


@pytest.mark.parametrize(("level", "start"), [("all", None), ("shot", 200)])
def test_the_record_is_that_of_one_process(film, encoder, level, start):
    options = {"controls": tpcli.Controls(start=start), "device": "cpu"}
    alone, by_default = segmented(film, level, **options)
    apart, when_asked = segmented(film, level, decode_process=True, **options)
    assert apart.to_json() == alone.to_json() and len(alone.levels["shot"].boundaries) > 30
    assert when_asked and not by_default


@pytest.mark.linux
def test_what_gains_nothing_or_cannot_move_stays_in_one_process(film, movie, monkeypatch):
    assert worth_a_process(VideoFile(film), WHOLE)
    assert not worth_a_process(VideoFile(movie), WHOLE)
    assert not worth_a_process(VideoFile(film), Excerpt(range(100)))
    with film.open("rb") as file:
        assert not worth_a_process(VideoFile(Path(f"/dev/fd/{file.fileno()}")), WHOLE)
    monkeypatch.setenv("TPCLI_CORES", "1")
    assert not worth_a_process(VideoFile(film), WHOLE)


def test_the_decoders_warning_is_given_once(film, caplog):
    Path("100%s.mp4").write_bytes(film.read_bytes()[:-100_000])
    with decoding_in_worker(VideoFile(Path("100%s.mp4")), Needs(), WHOLE) as batches:
        assert sum(map(len, batches)) > 1000
    (warning,) = caplog.records
    assert warning.levelname == "WARNING" and warning.getMessage().startswith("100%s.mp4: cut short")


def test_the_decoders_error_is_raised(film):
    Path("gone.mp4").symlink_to(film)
    video = VideoFile(Path("gone.mp4"))
    Path("gone.mp4").unlink()
    with pytest.raises(tpcli.VideoError, match=r"^gone\.mp4: "), decoding_in_worker(video, Needs(), WHOLE) as batches:
        list(batches)


@pytest.mark.parametrize("received", [0, 1])
def test_a_decoder_that_dies_is_an_error_and_not_the_films_end(film, received):
    with decoding_in_worker(VideoFile(film), Needs(), WHOLE) as batches:
        for _ in range(received):
            next(batches)
        assert eventually(lambda: decoders(psutil.Process()))
        decoders(psutil.Process())[0].kill()
        with pytest.raises(tpcli.VideoError, match=r"film\.mp4: its decoder died \(Killed"):
            list(batches)


@pytest.mark.parametrize("stop", ["Ctrl-C", "kill"])
@pytest.mark.linux
def test_the_decoder_ends_with_the_command(film, stop):
    with started(film) as command:
        assert eventually(lambda: decoders(command))
        members = decoders(command)
        os.killpg(command.pid, signal.SIGINT) if stop == "Ctrl-C" else command.kill()
        errors = command.communicate(timeout=600)[1]
    assert command.returncode and "Traceback" not in errors
    assert eventually(lambda: not any(map(alive, members)))


def test_no_module_is_imported_from_the_current_folder(film):
    Path("numpy.py").write_text("raise SystemExit('imported')")
    command = [Path(sys.executable).with_name("tpcli"), "segment", film, "--out", "-", "--device", "cpu"]
    assert len(subprocess.check_output(command).splitlines()) > 30
