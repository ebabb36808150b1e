"""What can be known of other devices on a machine that has none."""

from dataclasses import replace
from pathlib import Path

import films
import pytest
from av.codec.hwaccel import hwdevices_available
from test_training import TINY, start, toy_films

from tpcli.model.presets import Schedule
from tpcli.training.dense import BackboneStage
from tpcli.video import hardware
from tpcli.video.file import VideoFile


def test_training_needs_no_foreach_kernels(monkeypatch):
    """Apple's mps has none for clipping gradients. Here torch is told that the CPU has none either."""
    for module in ("torch.utils._foreach_utils", "torch.nn.utils.clip_grad"):
        monkeypatch.setattr(f"{module}._device_has_foreach_support", lambda device: False)
    run = start(replace(TINY, backbone_schedule=Schedule(2, 20, 4, 1e-2)), "run")
    run.fit(BackboneStage(run.detector, toy_films(3, 0)))
    assert run.log[1]["loss"] < run.log[0]["loss"]


def test_only_decoders_that_work_are_offered(run, refused, movie):
    offered = refused("segment", movie, "--hwaccel", "abacus").rpartition("offers ")[2].split(", ")
    for name in hwdevices_available():
        if name in offered:
            run("segment", movie, "--hwaccel", name)
        else:
            assert f"--hwaccel {name}: no such decoder can be opened" in refused("segment", movie, "--hwaccel", name)


@pytest.mark.skipif("cuda" not in hwdevices_available(), reason="this PyAV was built without CUDA")
def test_av1_is_decoded_in_software_with_a_warning(run, movie, monkeypatch):
    monkeypatch.setattr(hardware, "_opens", lambda name: True)
    video = films.encode(Path("a.mkv"), films.cut_together(20, 20), "-c:v", "libsvtav1", "-b:v", "0", "-preset", "12")
    result = run("segment", video, "--hwaccel", "cuda")
    assert result.stderr.count("--hwaccel cuda does not cover av1, so it is decoded in software") == 1
    assert "2 shots" in result.output
    assert VideoFile(movie, hardware="cuda").hardware == "cuda"
