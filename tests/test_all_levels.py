"""One model for all levels."""

import json
from dataclasses import replace
from pathlib import Path

import films
import numpy as np
import pytest
import torch
from toy import TINY, start, toy_films

import tpcli
from tpcli.datasets.example import Split
from tpcli.model import zoo
from tpcli.model.presets import LEVELS_OF_ALL, PRESETS
from tpcli.training.all_levels import INPUT_WEIGHTS, WidenedRows, columns_of, fit_levels
from tpcli.training.stages import conclude

ALL = replace(TINY, name="all-levels", level="all", cue_width=PRESETS["all-levels"].cue_width)


def films_of(level, count, seed):
    """Each level has the toy's cues in columns of its own, on another scale."""
    scale, spare = 1 + 9 * list(LEVELS_OF_ALL).index(level), LEVELS_OF_ALL[level].cue_width - 4
    return [replace(e, cues=torch.nn.functional.pad(e.cues, (spare, 0)) * scale - 3) for e in toy_films(count, seed)]


def test_one_model_learns_every_level_and_parts_exactly():
    run = start(ALL, "run")
    models = fit_levels(run, {level: films_of(level, 20, 0) for level in LEVELS_OF_ALL})
    for level, model in models.items():
        unseen = films_of(level, 5, 1)
        assert conclude(model, Split([], unseen)).f1 > 0.95
        wide = WidenedRows(unseen[0].cues, columns_of(level), run.detector.backbone.mean)[:]
        torch.testing.assert_close(model.backbone(unseen[0].cues[None]), run.detector.backbone(wide[None]))


def test_a_folder_with_every_level_gives_models_that_share_their_weights(run, refused, encoder):
    video = films.encode(Path("mine/a.mp4"), films.cut_together(*np.full(6, 25)))
    for level, starts in (("shot", range(0, 150, 25)), ("event", (0, 50, 100)), ("scene", (0, 75))):
        Path(f"mine/a.{level}.csv").write_text("start_frame\n" + "".join(f"{frame}\n" for frame in starts))
    short = ["--epochs=1", "--set=backbone_schedule.steps=20", "--set=perceiver_schedule.steps=3"]
    command = ["train", "--dataset", "folder", "--root", "mine", "--preset", "all-levels", *short]
    assert "--level shot --model runs/all-levels/shot" in run(*command).stdout
    paths = [Path("runs/all-levels", level) for level in LEVELS_OF_ALL]
    shot, *others = (zoo.load_model(zoo.find_model(path)).state_dict() for path in paths)
    assert all(shot[name].equal(other[name]) for other in others for name in shot.keys() - set(INPUT_WEIGHTS))
    assert set(tpcli.segment(video, "all", model=paths).levels) == set(LEVELS_OF_ALL)
    assert json.loads((paths[2] / "learned-from.json").read_text())["items"] == ["a.mp4"]
    assert "epoch" not in run(*command, "--resume").stderr.replace("the last epoch is kept", "")
    assert "a model for each level" in refused("segment", video, "--model", "runs/all-levels")


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--dataset=ovsd"], "labels at one level"), (["--dataset=bbc", "--level=shot"], "leave out --level")],
)
def test_what_does_not_suit_it_is_refused(refused, options, cause):
    assert cause in refused("train", "--preset", "all-levels", *options)
