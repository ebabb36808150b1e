"""`--hwaccel nvdec` with TorchCodec's CPU decoder in place of NVIDIA's, which runs every line of ours."""

from pathlib import Path

import cv2
import films
import numpy as np
import pytest
import torch

import tpcli
from tpcli.video import nvdec
from tpcli.video.file import VideoFile
from tpcli.video.frames import Excerpt, Needs, Sampling

NEEDS = Needs(pictures=Sampling((32, 18), 8), square=16, audio_track=0)


@pytest.fixture
def on_the_cpu(monkeypatch):
    monkeypatch.setattr(nvdec, "DEVICE", "cpu")
    monkeypatch.setattr(nvdec, "PIXELS_AT_ONCE", 2 * films.WIDTH * films.HEIGHT)  # so that some runs have no picture
    try:
        nvdec.decoder_class()
    except tpcli.SettingError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("excerpt", [Excerpt(), Excerpt(range(41, 99)), Excerpt(range(41, 99), pictures_from=44)])
def test_its_frames_are_the_software_decoders_as_tensors(on_the_cpu, movie, excerpt):
    both = (VideoFile(movie, hardware=hardware).frames(NEEDS, excerpt) for hardware in ("nvdec", None))
    whole = [picture for _, picture in VideoFile(movie).pictures_at(excerpt.frames or range(150))]
    for ours, theirs in zip(*both, strict=True):
        assert ours[:3] == theirs[:3] and np.array_equal(ours.audio, theirs.audio)
        assert (ours.picture is None) == (theirs.picture is None)
        assert isinstance(ours.thumbnail, torch.Tensor) and ours.square.shape == theirs.square.shape
        # ffmpeg's scaler gives two neighbours one colour, so the whole picture is the measure.
        expected = cv2.resize(whole[ours.number], (64, 36), interpolation=cv2.INTER_AREA)
        assert np.abs(ours.thumbnail.numpy().astype(int) - expected).mean() < 1


def test_every_level_runs_on_tensors(on_the_cpu, movie, encoder):
    ours, theirs = (tpcli.segment(movie, "all", hwaccel=hardware) for hardware in ("nvdec", None))
    assert ours.video == theirs.video and list(ours.levels) == ["shot", "event", "scene"]
    assert ours.segments("shot") == theirs.segments("shot")


def test_a_crop_or_a_turned_video_is_decoded_in_software_with_a_warning(on_the_cpu, run, movie):
    for arguments in ([movie, "--crop", "32:32:0:0"], [films.rotated(movie, "turned.mp4", 90)]):
        assert "decoded in software in spite of" in run("segment", *arguments, "--hwaccel", "nvdec").stderr


def test_a_file_that_it_cannot_read_is_one_line(on_the_cpu, refused, movie, monkeypatch):
    monkeypatch.setattr(nvdec, "ffmpeg_url", lambda path: str(Path("gone.mp4").absolute()))
    assert f"{movie}: NVIDIA's decoder cannot read it" in refused("segment", movie, "--hwaccel", "nvdec")


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a CUDA device")
def test_without_a_gpu_it_is_refused(refused, movie):
    assert "PyTorch finds no CUDA device" in refused("segment", movie, "--hwaccel", "nvdec")


def test_scaling_takes_the_mean_of_the_area_covered():
    row = torch.tensor([0, 30, 90], dtype=torch.uint8).expand(1, 3, 2, 3)
    assert nvdec.scale(row, (2, 1))[0, 0].tolist() == [[10] * 3, [70] * 3]
