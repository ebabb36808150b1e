"""The GPU's path, and what tpcli does when a GPU fails, on a stand-in for one. No real GPU has run any of it."""

import os
import shutil
from pathlib import Path

import films
import pytest
import torch
from simulated_gpu import DeviceFault, simulated_gpu

import tpcli
from tpcli.batch.worker import attempt
from tpcli.core.errors import ModelError, TpcliError
from tpcli.core.settings import DetectSettings
from tpcli.datasets import LEVELS
from tpcli.detection import pipeline
from tpcli.features import encoder as image_encoder
from tpcli.model import devices
from tpcli.model.detector import Detector
from tpcli.model.zoo import DEFAULT_MODELS
from tpcli.results.destination import Destination
from tpcli.results.processing import Plan
from tpcli.video.inputs import Input

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device\nCUDA kernel errors might be..."


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = films.encode(tmp_path_factory.mktemp("gpu") / "a.mp4", films.cut_together(12, 13, 12), sound="sine=d=1.5")
    path.with_suffix(".srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nWe begin with bread.\n")
    return path


@pytest.fixture
def gpu():
    with simulated_gpu() as gpu:
        yield gpu
    for kept in (pipeline._loaded, image_encoder.load_encoder, devices._warn_once):
        kept.cache_clear()


def failing(error):
    def fail(*_, **__):
        raise error

    return fail


@pytest.mark.parametrize("level", DEFAULT_MODELS)
def test_every_level_finds_what_the_cpu_finds(video, encoder, gpu, level):
    on_the_cpu = tpcli.segment(video, level, device="cpu")
    assert not gpu.used
    assert tpcli.segment(video, level).segments(level) == on_the_cpu.segments(level)
    assert gpu.used == {0} and gpu.operations > 100


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(torch.Tensor.cpu, "two devices"), (torch.Tensor.numpy, "numpy of a tensor"), (torch.Tensor.double, "float64")],
)
def test_the_stand_in_finds_a_planted_fault(video, gpu, monkeypatch, fault, cause):
    real = Detector.to

    def planted(detector, device):
        """Every layer of the perceiver mishandles its result."""
        for layer in real(detector, device).modules():
            if isinstance(layer, torch.nn.Linear):
                layer.register_forward_hook(lambda _, given, result: fault(result))
        return detector

    monkeypatch.setattr(Detector, "to", planted)
    with pytest.raises(DeviceFault, match=cause):
        tpcli.segment(video)


SHORT = ["--epochs=1", "--set=backbone_schedule.steps=2", "--set=perceiver_schedule.steps=2"]


@pytest.mark.filterwarnings("ignore:.*pin_memory")
def test_train_and_eval(run, shot_features, gpu):
    data = ["--dataset", "shot-features", "--root", "films"]
    assert "perceiver, epoch 1 of 1" in run("train", *data, "--out", "run", *SHORT).stderr
    trained, gpu.operations = gpu.operations, 0
    assert "F1" in run("eval", *data, "--model", "run").stdout
    assert trained > 1000 and gpu.operations > 100


def test_under_torchrun_a_model_goes_straight_to_its_rank_s_gpu(video, run, gpu, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ | {"WORLD_SIZE": "2", "RANK": "1", "LOCAL_RANK": "1"})
    monkeypatch.setattr(torch.distributed, "init_process_group", failing(ModelError("met")))
    shutil.copytree(video.parent, "mine")
    for level in LEVELS["folder"]:
        Path(f"mine/a.{level}.csv").write_text("start_frame\n0\n12\n")
    assert (
        "Error: met" in run("train", "--dataset", "folder", "--root", "mine", "--preset", "all-levels", status=1).stderr
    )
    assert gpu.used == {1}


def test_auto_takes_the_cpu_if_the_gpu_cannot_run_and_says_so(video, run, refused, gpu, monkeypatch):
    monkeypatch.setattr(gpu, "_put", failing(torch.AcceleratorError(NO_KERNEL)))
    result = run("segment", video)
    assert "3 shots" in result.stdout and "Using the CPU, as this PyTorch cannot run on the GPU (CUDA" in result.stderr
    assert "no kernel image" in refused("segment", video, "--device", "cuda")


@pytest.mark.parametrize(("visible", "is_told"), [("0", True), ("", False), ("-1", False)])
def test_a_torch_without_cuda_beside_a_gpu_is_named(monkeypatch, caplog, visible, is_told):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", None)
    devices._tell_of_unused_gpu.cache_clear()
    assert devices.choose_device("auto").type == "cpu"
    assert ("there is an NVIDIA GPU, but PyTorch" in caplog.text and "without CUDA" in caplog.text) == is_told


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (torch.OutOfMemoryError(), "the GPU has no memory left"),
        (torch.AcceleratorError("CUDA error: out of memory"), "the GPU has no memory left"),
        (
            torch.AcceleratorError("CUDA error: unspecified launch failure\nFor..."),
            "the GPU failed (CUDA error: unspecified launch failure);",
        ),
    ],
)
def test_a_gpu_that_fails_as_the_image_encoder_loads_fails_one_video(video, encoder, gpu, monkeypatch, error, cause):
    real = gpu._put
    monkeypatch.setattr(
        gpu, "_put", lambda tensor, place: failing(error)() if tensor.dtype == torch.half else real(tensor, place)
    )
    outcome = attempt(Input.parse(video), Plan(DetectSettings("event"), Destination(Path())))
    assert type(outcome.result) is TpcliError and str(outcome.result).startswith(f"{video}: {cause}")
    assert outcome.gpu_failed
