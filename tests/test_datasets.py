import io
import json
import tarfile
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import films
import numpy as np
import pytest
import torch

from tpcli.core.errors import DatasetError
from tpcli.core.progress import silent
from tpcli.datasets import event_clips, shot_features
from tpcli.datasets.example import Mark
from tpcli.datasets.generated import simulated_films
from tpcli.datasets.generated.chance import Dice
from tpcli.datasets.generated.shots import dataset as synthetic
from tpcli.datasets.generated.shots import footage, programmes
from tpcli.datasets.generated.shots.reel import Editor, retimed
from tpcli.datasets.generated.shots.transitions import TRANSITIONS, visible_span
from tpcli.datasets.programme_labels import read_labels
from tpcli.datasets.source import Source
from tpcli.model.presets import SCENE, SHOT


def test_a_clips_own_cuts_never_lie_inside_a_take(movie):
    assert [len(take) for take in footage.read_takes(movie, None)] == [37, 53, 60]
    assert [len(take) for take in footage.read_takes(movie, [(30, 40), (90, 90), (100, 100)])] == [30, 50, 50]


def test_a_flash_is_mined_as_a_hard_moment():
    take = films.shot(0, 60)[:, :72, :128]
    take[25] = 255
    assert footage.hard_moments(take) == [25, 26]


@pytest.fixture(scope="module")
def editor():
    return Editor([films.shot(seed, 80, 0.3)[:, :72, :128].copy() for seed in range(8)])


def test_reels_are_seeded_and_their_cuts_are_where_the_picture_jumps(editor):
    exact = []
    for seed in range(15):
        frames, marks, _ = editor.make_reel(seed)
        spans = [(mark.position - mark.width / 2, mark.position + mark.width / 2) for mark in marks]
        assert all(end < start for (_, end), (start, _) in pairwise([(0, 0), *spans, (len(frames), 0)]))
        evenly_lit = frames / (frames.mean((1, 2, 3), keepdims=True) + 1)  # worn film and strobes flicker
        change = np.abs(np.diff(evenly_lit, axis=0)).mean((1, 2, 3))
        cuts = {int(mark.position) for mark in marks if not mark.width}
        for cut in cuts:
            beside = [change[frame - 1] for frame in (cut - 1, cut + 1) if frame not in cuts]  # as in a one-frame shot
            exact.append(change[cut - 1] > max(beside, default=0))
    assert len(exact) > 40 and np.mean(exact) > 0.93  # a flash or a whip pan beside a cut can outdo it
    assert np.array_equal(frames, editor.make_reel(14)[0])


@pytest.mark.parametrize("transition", TRANSITIONS, ids=lambda t: f"{t.mix.__name__} {t.shortest}")
def test_transitions_fill_their_span_and_leave_their_shots_alone(transition):
    for seed, count in enumerate(
        [max(2, round(8 * seconds)) for seconds in (transition.shortest, transition.longest)] * 4
    ):
        old, new = (np.full((count, 36, 64, 3), value, np.float32) for value in (60, 180))
        mixed = transition.mix(Dice(seed), old, new)
        assert mixed.shape == old.shape and np.isfinite(mixed).all()
        assert (old == 60).all() and (new == 180).all() and (mixed != old).any() and (mixed != new).any()


def test_a_transitions_label_leaves_out_the_frames_in_which_nothing_shows():
    old, new = (np.full((10, 36, 64, 3), value, np.float32) for value in (60, 180))
    shares = np.array([0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1, 1])[:, None, None, None]
    assert visible_span(old, old + (new - old) * shares, new) == (2, 7)


def test_a_recoded_take_jumps_at_its_keyframes():
    take = films.shot(0, 150, 0.1)[:, :72, :128].copy()
    recoded = footage.recoded(take, 0)
    assert recoded.shape == take.shape and footage.hard_moments(recoded) and not footage.hard_moments(take)


def test_reels_come_back_from_the_cache_without_reading_the_footage(monkeypatch):
    Path("clips").mkdir()
    for seed in range(2):
        films.encode(Path(f"clips/{seed}.mp4"), films.shot(seed, 40))
    source, preset = Source((Path("clips"),), validation=0, cache=Path("cache")), replace(SHOT, generated=2)
    made = synthetic.load(source, preset, silent).train
    monkeypatch.delattr(synthetic, "read_takes")
    for first, again in zip(made, synthetic.load(source, preset, silent).train, strict=True):
        assert first.marks == again.marks and first.cues.equal(again.cues)


@pytest.mark.parametrize("factor", [1.25, 2.5, 5])
def test_marks_follow_a_change_of_frame_rate(factor):
    frames = np.repeat([0, 1, 9, 2], [17, 10, 6, 20])  # the nines are a transition
    shown, (cut, gradual) = retimed(frames, [Mark(17), Mark(30, 6, 1)], factor)
    assert (cut.position, cut.width) == (np.flatnonzero(shown == 1)[0], 0)
    blended = np.flatnonzero(shown == 9)
    assert (gradual.position, gradual.width) == (blended.mean() + 0.5, len(blended))


def test_a_programmes_excerpts_keep_their_edits_and_avoid_its_doubtful_frames():
    video = films.encode(Path("show.mp4"), films.cut_together(60, 70, 50, 90))
    labels = {"frames": 270, "transitions": [[59, 60, "cut"], [179, 180, "Cut"]], "ignore": [[128, 131]]}
    Path("labels.json").write_text(json.dumps({"show.mp4": labels}))
    parts = programmes.read_parts(video, read_labels([Path("labels.json")])[1]["show.mp4"])
    assert [len(part.takes()) for part in parts] == [2, 2]
    for seed in range(20):
        pictures, marks = programmes.excerpt(Dice(seed), parts, 80)
        jumps = np.flatnonzero(np.abs(np.diff(pictures, axis=0)).mean((1, 2, 3)) > 25) + 1
        assert jumps.tolist() == [mark.position for mark in marks]


def test_a_label_on_a_scenes_last_shot_marks_the_next_shot():
    np.savez("a.npz", vgg19=np.eye(4), labels=[0, 1, 0], shots=[[0, 24], [25, 74], [85, 109], [110, 134]])
    film = shot_features.read_film(Path("a.npz"))
    assert [mark.position for mark in film.example(SCENE).marks] == [2]
    assert film.shots.seconds.tolist() == [1, 2, 1, 1] and film.shots.gradual.tolist() == [False, False, True, False]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"labels": [0, 1]}, "labels \\(n - 1\\)"),
        ({"features": np.full((2, 3), np.nan)}, "not finite"),
        ({"features": np.array([print, print])}, "numeric arrays"),  # needs pickle, which is never used
    ],
)
def test_a_wrong_features_file_is_refused(change, cause):
    np.savez("a.npz", **{"features": np.eye(2), "labels": [1], "shots": [[0, 9], [10, 19]]} | change)
    with pytest.raises(DatasetError, match=cause):
        shot_features.read_film(Path("a.npz"))


def test_movienet_counts_uncertain_labels_as_boundaries():
    with tarfile.open("m.tar", "w") as tar:
        for name, text in {
            "label318": b"0000 0\n0001 -1\n",
            "shot_movie318": b"0 23 1 2 3\n24 71 1 2 3\n72 95 1 2 3\n",
        }.items():
            member = tarfile.TarInfo(f"scene318/{name}/tt1.txt")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text))
    ((seconds, starts),) = simulated_films.read_movienet(Path("m.tar"))
    assert (seconds.tolist(), starts.tolist()) == ([1, 2, 1], [False, False, True])


def test_simulated_shots_look_more_alike_within_a_scene():
    starts = np.arange(400) % 10 == 0
    features = simulated_films.simulate(np.ones(400), starts, np.random.default_rng(0)).features
    steps = features.diff(dim=0).norm(dim=1)
    assert steps[starts[1:]].mean() > 1.05 * steps[~starts[1:]].mean()


@pytest.mark.parametrize("seed", range(20))
def test_a_replayed_clip_keeps_its_label_on_the_change(seed):
    clip = event_clips.EventClip("a", (torch.arange(60) >= 25)[:, None].float(), np.array([25.0]))
    replayed = event_clips.replay(clip, np.random.default_rng(seed))
    assert replayed.positions.tolist() == pytest.approx(
        [replayed.descriptions[:, 0].diff().abs().argmax().item() + 1], abs=0.3
    )


def test_exclusions_take_names_or_stems_and_a_typo_is_refused():
    files = [Path("d/a.npz"), Path("d/b.npz"), Path("d/c.npz")]
    assert Source((Path("d"),), ("a", "*b.npz")).keep(files, "") == files[2:]
    with pytest.raises(DatasetError, match="matches no file"):
        Source((Path("d"),), ("z*",)).keep(files, "")
