"""The scene model's hearing, and the films that it learns from."""

import json
import tarfile
from itertools import pairwise, product
from pathlib import Path

import films
import golden
import numpy as np
import pytest
import talks
import torch

import tpcli
from tpcli.datasets.generated.scenes.genres import Assembler
from tpcli.datasets.generated.scenes.library import Library
from tpcli.datasets.generated.scenes.soundtrack import soundtrack
from tpcli.datasets.shot_features import Film
from tpcli.features.audio_cues import BANDS, TICKS_A_SECOND, AudioLevels, audio_cues, pause_evidence
from tpcli.features.grouping_cues import _chance_of_a_start, grouping_cues, heard_grouping_cues
from tpcli.features.keyframes import EndKeyframes
from tpcli.features.shot_similarity import HUES, Pixels, Shots
from tpcli.model import zoo
from tpcli.model.backbones import LINEAR_SHARE, LinearCueModel

SECONDS = torch.full((10,), 4.0)
TINY = ["--epochs=1", "--generate=20", "--set=backbone_schedule.steps=20", "--set=perceiver_schedule.steps=5"]


def speech(seconds, seed=0):
    syllables = np.random.default_rng(seed).normal(-40, 5, (seconds * 5, BANDS)) + np.tile(
        [[6], [-6]], (seconds * 5 // 2, 1)
    )
    return syllables.repeat(TICKS_A_SECOND // 5, 0).astype(np.float32)


def test_a_pause_shows_at_its_own_cut_whatever_the_volume():
    decibels = torch.from_numpy(speech(40))
    decibels[int(23.4 * TICKS_A_SECOND) : int(24.3 * TICKS_A_SECOND)] -= 25
    pauses = AudioLevels(decibels).pause(torch.arange(10) * 4 * TICKS_A_SECOND, -0.4, 0.2)
    assert pauses.argmax() == 6 and pauses[6] - pauses.median() == pytest.approx(25, abs=2)
    cues = audio_cues(decibels, SECONDS)
    assert cues.any()
    torch.testing.assert_close(audio_cues(decibels - 20, SECONDS), cues, atol=0.01, rtol=0)


@pytest.mark.parametrize("level", [-100, -30])
def test_a_silent_or_steady_track_counts_as_none(level):
    steady = level + torch.randn(40 * TICKS_A_SECOND, BANDS, generator=torch.Generator().manual_seed(0))
    assert not audio_cues(steady, SECONDS).any() and not audio_cues(None, SECONDS).any()


@pytest.mark.parametrize(("depth", "at_cuts", "is_heard"), [(15, False, False), (15, True, True), (25, False, True)])
def test_only_shallow_dips_that_ignore_the_cuts_are_taken_for_music(depth, at_cuts, is_heard):
    decibels = torch.from_numpy(speech(40))
    for second in (2, 9.5, 18, 26, 34):
        decibels[int((second - 0.6) * TICKS_A_SECOND) : int((second + 0.3) * TICKS_A_SECOND)] -= depth
    assert audio_cues(decibels, torch.tensor([2, 7.5, 8.5, 8, 8, 6]) if at_cuts else SECONDS).any() == is_heard


def test_grouping_sums_over_every_division_of_the_film():
    shots = 7
    scores, weights = np.random.default_rng(0).normal(size=(shots, shots, 1)), np.zeros(shots)
    for chosen in product((False, True), repeat=shots - 1):
        starts = np.flatnonzero([True, *chosen])
        weights[starts] += np.exp(sum(scores[first, end - first - 1, 0] for first, end in pairwise([*starts, shots])))
    np.testing.assert_allclose(_chance_of_a_start(scores)[:, 0], weights / weights[0])


def test_grouping_parts_runs_of_like_shots():
    random = torch.Generator().manual_seed(0)
    scenes = torch.repeat_interleave(torch.tensor([6, 9, 5, 10]))
    features = torch.randn(4, 32, generator=random)[scenes] + 0.5 * torch.randn(30, 32, generator=random)
    odds = grouping_cues(Shots(features, None, torch.full((30,), 4.0), torch.zeros(30, dtype=torch.bool)))
    assert sorted(odds.mean(1).topk(4).indices.tolist()) == [0, 6, 15, 20]


def test_a_pause_decides_between_two_cuts_that_part_the_pictures_equally():
    one, other = torch.eye(2)
    features = torch.stack([one] * 5 + [one + other] + [other] * 5)  # the middle shot could go with either side
    shots = Shots(features, None, torch.full((11,), 3.0), torch.zeros(11, dtype=torch.bool))
    for cut, rival in ((5, 6), (6, 5)):
        decibels = torch.from_numpy(speech(34))
        decibels[(3 * cut - 1) * TICKS_A_SECOND : 3 * cut * TICKS_A_SECOND + 10] -= 25
        heard = heard_grouping_cues(shots, pause_evidence(audio_cues(decibels, shots.seconds)))
        deaf = heard_grouping_cues(shots, pause_evidence(audio_cues(None, shots.seconds)))
        torch.testing.assert_close(deaf[cut, :8], deaf[rival, :8], atol=1e-3, rtol=0)
        assert (heard[cut] > deaf[cut]).all() and (heard[rival] < deaf[rival]).all()


def test_the_linear_model_learns_alone_and_is_then_averaged():
    torch.manual_seed(0)
    model, cues, network = LinearCueModel(2), torch.zeros(200, 3, 5), torch.ones(200, 3)
    linear = model.bias.item()
    assert {tuple(row) for row in model(cues, network).tolist()} == {(linear,) * 3, (1,) * 3}
    torch.testing.assert_close(model.eval()(cues, network), network.lerp(torch.tensor(linear), LINEAR_SHARE))


def test_a_soundtrack_favours_scene_starts_without_giving_them_away():
    random, seconds, starts = np.random.default_rng(0), np.full(60, 3.0), np.arange(60) % 6 == 5
    made = [soundtrack(seconds, starts, [speech(100)], random) for _ in range(30)]
    heard = [torch.from_numpy(track) for track in made if track is not None]
    assert 15 < len(heard) < 30 and {len(track) for track in heard} == {180 * TICKS_A_SECOND}
    paused = np.stack(
        [AudioLevels(track).pause(torch.arange(60) * 3 * TICKS_A_SECOND, -0.4, 0.2) > 6 for track in heard]
    )
    assert 0.25 < paused[:, starts].mean() < 0.8 and 0.01 < paused[:, ~starts].mean() < 0.2


def test_an_essay_is_heard_and_few_of_its_changes_of_picture_start_a_scene():
    random, none = np.random.default_rng(0), torch.zeros(200)
    looks, audio = torch.eye(200), torch.from_numpy(speech(100))
    shots = Shots(looks, torch.ones(200, HUES), none + 0.5, none, Pixels(looks, looks, none, none, none), audio)
    library = Library([Film("talk", shots, np.zeros((1, 200), bool))], [])
    assembler = Assembler(library, [(np.full(60, 3.0), np.arange(60) % 15 == 14)], random)
    essays = [assembler.essay() for _ in range(20)]
    assert all(essay.shots.audio is not None for essay in essays)
    features = torch.cat([essay.shots.features for essay in essays])
    changes = (torch.cosine_similarity(features[1:], features[:-1]) < 0.6).numpy()
    assert changes.mean() > 0.5 > 5 * np.concatenate([essay.starts[0] for essay in essays]).mean() > 0


def test_a_shots_end_pictures_lie_outside_its_transitions():
    keyframes = EndKeyframes(torch.from_numpy, fewest=1, pictures_a_second=8)
    keyframes.add([(frame, np.array([frame])) for frame in range(0, 300, 3)])
    keyframes.leave_out([(100, 130)])
    keyframes.advance([115], 200)
    assert [(int(shot[0]), int(shot[-1])) for shot in keyframes.by_shot([0, 115, 300])] == [(0, 99), (132, 297)]


@pytest.mark.parametrize(("fewest", "pictures_a_second", "counts"), [(1, 8, [3, 4, 5]), (0, 4, [2, 3, 5])])
def test_a_shot_has_another_keyframe_for_every_six_seconds(fewest, pictures_a_second, counts):
    keyframes, edges = EndKeyframes(torch.from_numpy, fewest, pictures_a_second), [0, 24 * 5, 24 * 12, 24 * 99]
    keyframes.add([(frame, np.array([frame])) for frame in range(0, edges[-1], 24 // pictures_a_second)])
    keyframes.advance(edges[1:-1], edges[-2])
    assert [len(shot) for shot in keyframes.by_shot(edges)] == counts


@pytest.mark.parametrize("options", [[], ["-vf", "select='mod(n,7)'", "-fps_mode", "vfr", "-output_ts_offset", "3.1"]])
def test_scenes_are_the_same_when_events_ask_for_more_pictures(encoder, options):
    video = films.encode(Path("a.mp4"), films.cut_together(53, 41, 67, 38), *options, rate="30000/1001")
    alone, with_events = (tpcli.segment(video, level).levels["scene"] for level in ("scene", "all"))
    np.testing.assert_allclose(alone.coherence.scores, with_events.coherence.scores, rtol=1e-4)


def test_the_audio_track_reaches_the_scene_model(encoder):
    pauses = "aevalsrc='sin(2000*t)*(1-between(t,3.4,4.4))':d=8"
    video = films.encode(Path("a.mp4"), films.cut_together(50, 50, 50, 50), sound=pauses)
    heard, deaf = (tpcli.segment(video, "scene", audio_track=track).levels["scene"] for track in (0, None))
    gain = np.subtract(heard.coherence.scores, deaf.coherence.scores)
    assert gain[1:].argmax() == 1 and gain[2] > 0


def test_a_model_that_never_heard_audio_ignores_it(run, movie, encoder):
    golden.write_shot_features(Path("films"))
    run("train", "--dataset", "shot-features", "--root", "films", *TINY)
    backbone, cues = zoo.load_model(zoo.find_model("runs/scene")).backbone, torch.zeros(1, 8, 168)
    loud = cues.clone()
    loud[..., 0] = loud[..., 103:154] = loud[..., -1] = 5  # the cues of words, pixels and audio
    torch.testing.assert_close(backbone(loud).coherence, backbone(cues).coherence, atol=0.01, rtol=0)


def test_a_model_trains_on_assembled_films(run, refused, encoder):
    golden.write_shot_features(Path("data"))
    films.encode(Path("data/show.mp4"), films.cut_together(25, 25, 25, 25), sound="anoisesrc=d=4:seed=1")
    for index in range(2):
        films.encode(Path(f"data/{index}.mp4"), films.shot(10 + index, 20))
    cuts = [[frame - 1, frame, "cut"] for frame in (25, 50, 75)]
    labels = {"show.mp4": {"frames": 100, "transitions": cuts, "scene_starts": [75], "maybe": [50]}}
    Path("labels.json").write_text(json.dumps(labels))
    with tarfile.open("movienet.tar", "w") as tar:
        for folder, row in (("label318", "{0} {2}"), ("shot_movie318", "{0}00 {0}99")):
            Path("film.txt").write_text("".join(row.format(n, 0, int(n % 5 == 4)) + "\n" for n in range(1, 60)))
            tar.add("film.txt", f"{folder}/film.txt")
    command = ["train", "--dataset", "assembled", "--root", "data", "--labels", "labels.json", *TINY]
    assert "a tar file of MovieNet's labels" in refused(*command)
    Path("data/show.srt").write_text(talks.srt(talks.CAPTIONS[:2] + talks.CAPTIONS[10:12]))
    run(*command, "--labels", "movienet.tar")
    assert zoo.load_model(zoo.find_model("runs/scene")).backbone.word_weights.all()
    assert {"0", "assembled", "show.mp4"} <= set(json.loads(Path("runs/scene/learned-from.json").read_text())["items"])
    assert tpcli.segment("data/show.mp4", "scene", model="runs/scene").levels["scene"].model == "scene"
