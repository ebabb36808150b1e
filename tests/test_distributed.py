"""Training under torchrun. As a script, this file is one of the processes."""

import json
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import torch
from toy import TINY, start, toy_films

from tpcli.core import distributed
from tpcli.datasets.example import Split
from tpcli.model.presets import Schedule
from tpcli.training.dense import Crops
from tpcli.training.sparse import Windows
from tpcli.training.stages import fit


def torchrun(*command):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = ["torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    result = subprocess.run([sys.executable, "-m", *launcher, *command], capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return result


def test_two_processes_train_one_model(shot_features):
    options = ["--epochs=1", "--set=backbone_schedule.steps=100", "--set=perceiver_schedule.steps=20"]
    data = ["--dataset=shot-features", "--root=films", "--validation=.25"]
    result = torchrun("-m", "tpcli", "train", *data, *options, "--device=cpu")
    assert result.stdout.count("Validation F1") == 1 and result.stderr.count("The perceiver, epoch 1") == 1
    assert json.loads(Path("runs/scene/validation.json").read_text())["f1"] > 0.7


def test_two_ranks_see_different_data_and_end_with_equal_weights():
    torchrun(__file__)
    first, second = (torch.load(f"rank{rank}.pt") for rank in (0, 1))
    torch.testing.assert_close(first["weights"], second["weights"], atol=0, rtol=0)
    for stage, weight in (("Crops", "backbone.head.weight"), ("Windows", "perceiver.project.weight")):
        assert not first["weights"][weight].equal(first["before"][weight])
        assert len(first[stage]) == len(second[stage]) == 10 * 8 / 2
        assert len(set(first[stage]) & set(second[stage])) < 8


def train_as_one_rank():
    """Each rank starts from other weights, so only the processes' exchange can make them equal."""
    seen = {"Crops": [], "Windows": []}
    for samples in (Crops, Windows):

        def noting(self, draw, read=samples.__getitem__):
            seen[type(self).__name__].append((draw.film, draw.start))
            return read(self, draw)

        samples.__getitem__ = noting
    short = Schedule(1, 10, 8, 1e-2)
    with distributed.process_group(torch.device("cpu")):
        run = start(replace(TINY, backbone_schedule=short, perceiver_schedule=short), "run", seed=distributed.rank())
        run.seed = 0
        before = {name: value.clone() for name, value in run.detector.state_dict().items()}
        fit(run, Split(toy_films(20, 0)))
        torch.save({"weights": run.detector.state_dict(), "before": before, **seen}, f"rank{distributed.rank()}.pt")


if __name__ == "__main__":
    train_as_one_rank()
