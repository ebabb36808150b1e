"""What a release promises: its stored files keep opening, and its public names and habits stay.

Never rewrite a file in stored/. A new format version adds its own.
"""

import inspect
import json
import os
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import films
import golden
import numpy as np
import pytest
import torch

import tpcli
from tpcli.core.progress import silent
from tpcli.datasets.example import Example, Mark, Split
from tpcli.detection.windows import detect
from tpcli.model import zoo
from tpcli.model.detector import Detector
from tpcli.training.checkpoint import claim_run_folder, read_checkpoint
from tpcli.training.loop import Run
from tpcli.training.stages import fit

STORED, DOCS = Path(__file__).parent / "stored", Path(__file__).parents[1] / "docs"
PULSES = torch.zeros(24, 2).index_put((torch.tensor([5, 16]), torch.tensor(0)), torch.tensor(1.0))


def test_a_version_1_record_opens_whole():
    record = tpcli.read_record(str(STORED / "record-v1.tpcli.json"))
    assert (record.video.frames, record.video.rate, record.video.timecode) == (
        300,
        Fraction(30000, 1001),
        "01:00:00;00",
    )
    assert record.levels["shot"].boundaries[1] == tpcli.Boundary(210, 7.007, 0.91, "dissolve", (200, 220))
    assert [shot.start_frame for shot, _ in record.openings("shot")] == [0, 210]
    assert [len(record.segments(level)) for level in record.asked_levels] == [3, 4, 2]


@pytest.mark.parametrize(("version", "score"), [(1, 0.996), (2, 0.997)])
def test_a_stored_model_finds_what_it_found(version, score):
    found = detect(zoo.load_model(STORED / f"model-v{version}.safetensors"), PULSES)
    assert [(round(p.position), round(p.score, 3)) for p in found] == [(5, score), (16, score)]


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_checkpoint_resumes(version):
    shutil.copy(STORED / f"checkpoint-v{version}.pt", "checkpoint.pt")
    tasks, film = set(), Example("film", PULSES, [[Mark(5), Mark(16)]])
    run = Run(Detector(zoo.read_preset(STORED / "model-v1.safetensors"), "sample"), Path(), 0, silent)
    run.progress = lambda task, done, total: tasks.add(task)
    claim_run_folder(Path())
    run.resume()
    assert len(run.log) == 3
    assert fit(run, Split([film], [film])).f1 == 1
    assert len(run.log) == 4 and "Training the backbone" not in tasks


def test_version_1_weights_of_every_level_give_their_version_1_record(encoder):
    frames = np.stack([golden.picture(frame, films.WIDTH, films.HEIGHT) for frame in range(golden.FRAMES)])
    video = films.encode(Path("golden.mkv"), frames, "-c:v", "ffv1", rate="24")
    stored = tpcli.read_record(STORED / "record-v1-tiny-models.tpcli.json")
    found = tpcli.segment(video, "all", model=[STORED / f"tiny-{level}-v1.safetensors" for level in stored.levels])
    # 0.1.0 left rounding noise in some event cues, and put the change at frame 74 on one CPU and at 80 on another.
    for level, frames_off, score_off in (("shot", 0, 0.01), ("event", 6, 0.06), ("scene", 0, 0.01)):
        then, now = (record.levels[level].boundaries for record in (stored, found))
        assert [b.frame for b in now] == pytest.approx([b.frame for b in then], abs=frames_off)
        assert [b.score for b in now] == pytest.approx([b.score for b in then], abs=score_off)


def test_a_version_1_run_resumes_by_its_own_command(run):
    golden.write_shot_features(Path("films"))
    Path("half").mkdir()
    shutil.copy(STORED / "checkpoint-v1-scene.pt", "half/checkpoint.pt")
    changes = ["backbone.width=8", "backbone.dilations=1", "perceiver.width=8", "perceiver.encoder_layers=1"]
    changes += ["perceiver.decoder_layers=1", "backbone_schedule.steps=60", "perceiver_schedule.steps=20", "crop=96"]
    options = ["--root", "films", "--out", "half", "--epochs", 2, *(f"--set={change}" for change in changes)]
    told = run("train", "--dataset", "shot-features", *options, "--resume").stderr
    assert "The backbone, epoch 1" not in told and "The backbone, epoch 2" in told
    assert zoo.read_preset(zoo.find_model("half")).extractor == "shot-similarity/1"


def test_newer_files_are_refused():
    newer = {"format_version": 99}
    Path("a.tpcli.json").write_text(json.dumps(json.loads((STORED / "record-v1.tpcli.json").read_text()) | newer))
    with pytest.raises(tpcli.RecordError, match="a newer tpcli"):
        tpcli.read_record("a.tpcli.json")
    torch.save(torch.load(STORED / "checkpoint-v1.pt") | newer, "checkpoint.pt")
    with pytest.raises(tpcli.ModelError, match="a newer tpcli"):
        read_checkpoint(Path("checkpoint.pt"))


def test_the_manual_lists_the_whole_api():
    manual = (DOCS / "python.md").read_text()
    for name in tpcli.__all__:
        thing = getattr(tpcli, name)
        arguments = [] if name.endswith("Error") else inspect.signature(thing).parameters
        assert all(word in manual for word in (name, *arguments)), name


def test_help_imports_nothing_heavy():
    code = "import sys, tpcli.cli.main; print(*{'torch', 'av', 'numpy', 'rich', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_version_and_completion(run):
    assert "version 0." in run("--version").stdout
    asked = {"_TPCLI_COMPLETE": "bash_complete", "COMP_WORDS": "tpcli segment --level s", "COMP_CWORD": "3"}
    offered = subprocess.check_output(Path(sys.executable).with_name("tpcli"), env=os.environ | asked, text=True)
    assert offered.split() == ["plain,shot", "plain,scene"]


def test_quiet_leaves_only_errors(run, refused, movie):
    assert run("segment", movie, "--quiet").output == "" and Path("movie.shot.csv").exists()
    assert run("segment", movie, "-q", "--out", "-").stdout.count("\n") == 4
    assert "no such file" in refused("segment", "gone.mp4", "--quiet")
    assert "\x1b" not in (loud := run("segment", movie).output) and "3 shots" in loud
