"""What an installation must do, whichever versions it holds."""

import os
import subprocess
import sys
from pathlib import Path

import films
import pytest
import torch

from tpcli.core.errors import ModelError
from tpcli.model.resnet import PictureEncoder


def test_the_installed_command_segments_and_splits(movie):
    command = Path(sys.executable).with_name("tpcli")
    for arguments in (["segment", movie], ["split", "--out", "clips"]):
        done = subprocess.run([command, *arguments], capture_output=True, text=True)
        assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
    clips = sorted(Path("clips").glob("*.mp4"))
    assert [films.frame_numbers(clip) for clip in clips] == [[*range(37)], [*range(37, 90)], [*range(90, 150)]]


def test_without_torchvision_the_paper_s_encoder_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torchvision.models", None)
    with pytest.raises(ModelError, match="pip install torchvision torch==2"):
        PictureEncoder()


@pytest.mark.linux
def test_make_keeps_the_torch_that_the_user_has():
    script = Path(__file__).parents[1] / "scripts" / "make-venv.sh"
    subprocess.run(["sh", script, "env"], env=os.environ | {"PYTHON": sys.executable, "TORCH": ""}, check=True)
    code = "import importlib.util; print(importlib.util.find_spec('torch').origin)"
    assert subprocess.check_output(["env/bin/python", "-c", code], text=True).strip() == torch.__file__
