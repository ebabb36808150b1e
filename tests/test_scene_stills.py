"""The picture that stands for a scene."""

from dataclasses import replace
from pathlib import Path

import films
import numpy as np
import pytest

import tpcli
from tpcli.core.content import Content
from tpcli.core.record import Level
from tpcli.export.stills import still_frames

PRESENTER, BLANK = (0.4, 0.4, 0.4), (0, 0, 0)
RED, GREEN, BLUE = (1, 0.1, 0.1), (0.1, 1, 0.1), (0.1, 0.1, 1)
SHOT = 5  # frames, which last a second


def record_of(*scenes):
    tints = [tint for scene in scenes for tint in scene]
    frames = np.concatenate([films.shot(0, SHOT) * tint for tint in tints]).astype(np.uint8)
    video = films.encode(Path("a.mp4"), films.numbered(frames), rate="5")
    record = films.record_of(video, range(SHOT, len(frames), SHOT))
    cuts = record.levels["shot"].boundaries
    starts = tuple(cuts[shots - 1] for shots in np.cumsum([len(scene) for scene in scenes[:-1]]))
    blank = tuple((SHOT * number, SHOT * (number + 1)) for number, tint in enumerate(tints) if tint == BLANK)
    levels = record.levels | {"scene": Level("", 0.5, starts)}
    return replace(record, levels=levels, asked="scene", content=Content(blank)), tints


@pytest.mark.parametrize("second", [[PRESENTER, BLANK, GREEN], [PRESENTER, GREEN] * 8, [GREEN, PRESENTER] * 8])
def test_a_scenes_still_is_not_the_presenter_of_all_scenes(second):
    record, tints = record_of([RED, PRESENTER, PRESENTER], second, [PRESENTER, PRESENTER, BLUE])
    *stills, _ = tpcli.save(record, ".", ["still"])
    assert [tints[films.frame_numbers(still)[0] // SHOT] for still in stills] == [RED, GREEN, BLUE]


def test_a_scene_of_one_shot_or_of_blank_ones_has_its_middle_frame():
    record, _ = record_of([RED], [BLANK] * 3, [GREEN, RED])
    assert still_frames(record, "scene") == [2, 12, 22]
