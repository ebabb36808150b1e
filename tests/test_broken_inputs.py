"""Half-copied and damaged videos, and commands that are stopped while they read."""

import csv
import signal
import socket
from pathlib import Path
from random import Random

import av
import cv2
import films
import psutil
import pytest
from batches import eventually, started
from films import kept

import tpcli
from tpcli.features.audio_cues import Spectrogram
from tpcli.video.file import VideoFile
from tpcli.video.frames import Needs


def halved(movie, suffix, padded=False):
    options = {"mp4": ["-c", "copy", "-movflags", "faststart"], "gif": []}.get(suffix, ["-c", "copy"])
    Path("in").mkdir(exist_ok=True)
    films.ffmpeg("-i", movie, *options, whole := Path(f"in/whole.{suffix}"))
    content = whole.read_bytes()
    half = content[: len(content) // 2 + 1]
    Path(f"in/half.{suffix}").write_bytes(half.ljust(len(content), b"\0") if padded else half)
    return whole, Path(f"in/half.{suffix}")


@pytest.mark.parametrize(
    ("suffix", "padded"), [("mp4", False), ("mp4", True), ("mkv", False), ("mkv", True), ("ts", False), ("gif", False)]
)
def test_a_half_copied_video_is_saved_and_fails(run, movie, suffix, padded):
    whole, half = halved(movie, suffix, padded)
    assert not tpcli.segment(whole).video.cut_short
    assert f"{half}: cut short: it ends at" in run("segment", half, status=1).stderr
    record = tpcli.read_record("half.tpcli.json")
    assert record.video.cut_short and 37 < record.video.frames < 120 and kept(record)[0] == (0, 37)


def test_it_fails_in_every_command_and_is_never_skipped(run, movie, monkeypatch):
    _, half = halved(movie, "mp4")
    for counts in ("1 done, 0 skipped, 1 failed", "0 done, 1 skipped, 1 failed"):
        assert counts in run("segment", "in", "--out", "o", "--manifest", "all.csv", status=1).stdout
        rows = csv.DictReader(Path("all.csv").read_text().splitlines())
        assert {(Path(row["video"]).stem, row["cut_short"]) for row in rows} == {("half", "true"), ("whole", "false")}
    assert "it is cut short" in run("split", "o/half.tpcli.json", "--out", "clips", status=1).stderr
    assert films.frame_numbers("clips/half.shot-001.mp4") == list(range(37))
    assert "cut short" in run("segment", half, "--end", 10, "--out", "-", status=1).stderr
    monkeypatch.setattr("tpcli.detection.segment.worth_a_process", lambda *_: True)
    assert tpcli.segment(half, decode_process=True).video.cut_short


def test_half_a_jpeg_ends_the_numbered_pictures(run):
    for number, frame in enumerate(films.shot(0, 9)):
        cv2.imwrite(f"{number}.jpg", frame)
    content = Path("6.jpg").read_bytes()
    thumbnail = b"\xff\xe1\x00\x08\xff\xd8\xff\xda\xff\xd9"
    Path("6.jpg").write_bytes(content[:2] + thumbnail + content[2 : len(content) // 2])
    assert "6.jpg: cut short" in run("segment", "%d.jpg", "--rate", 25, "--out", "o", status=1).stderr
    video = tpcli.read_record(next(Path("o").glob("*.json"))).video
    assert (video.frames, video.cut_short) == (6, True)


@pytest.mark.parametrize(("suffix", "codec"), [("mp4", "aac"), ("mkv", "ac3"), ("mkv", "mp2"), ("mkv", "flac")])
def test_damaged_audio_is_reported_and_not_heard(movie, caplog, suffix, codec):
    def heard(path):
        spectrogram = Spectrogram()
        spectrogram.push(list(VideoFile(path).frames(Needs(audio_track=0))))
        return spectrogram.decibels()

    films.ffmpeg("-i", movie, "-c:v", "copy", "-c:a", codec, path := Path(f"a.{suffix}"))
    assert len(heard(path)) == 150 and not caplog.messages
    content = bytearray(path.read_bytes())
    with av.open(str(path)) as container:
        for packet in container.demux(audio=0):
            if packet.size and 2 < packet.pts * packet.time_base < 3:
                start = content.index(bytes(packet), packet.pos)
                content[start : start + packet.size] = Random(start).randbytes(packet.size)
    path.write_bytes(content)
    assert heard(path) is None and "its audio is damaged near 2." in caplog.text


@pytest.mark.parametrize(("cores", "share"), [("1", 0.01), ("1", 0.9), ("2", 0.9)])
def test_ctrl_c_ends_a_run_on_a_silent_pipe(cores, share):
    content = films.ffmpeg(
        "-f", "lavfi", "-i", "testsrc=s=320x180:d=5", "-pix_fmt", "yuv420p", "-f", "nut", "-c:v", "rawvideo", "-"
    )
    with started("-", TPCLI_CORES=cores) as command:
        command.stdin.buffer.write(content[: int(len(content) * share)])  # which returns once nearly all is read
        command.stdin.flush()
        assert eventually(lambda: psutil.Process(command.pid).cpu_percent(0.3) == 0)
        command.send_signal(signal.SIGINT)
        assert command.wait(60) == 1 and command.stderr.read().split() == ["Aborted!"]
    assert not list(Path().glob("stdin*"))


def test_sigterm_removes_a_download():
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.mp4"
        with started(address, "--out", "o", no_proxy="*") as command, server.accept()[0] as connection:
            connection.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 9000000\r\n\r\n" + bytes(3_000_000))
            assert eventually(lambda: any(path.stat().st_size for path in Path("o").rglob("a.mp4")))
            command.terminate()
            assert command.wait(60) == 1
    assert not list(Path("o").iterdir())
