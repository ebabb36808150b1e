"""What the scene level makes of words, and its rule against very short scenes."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import films
import numpy as np
import pytest
import talks
import torch

import tpcli
from tpcli.core.errors import ModelError
from tpcli.datasets.example import Example, Mark
from tpcli.detection.suppression import suppress, without_slivers
from tpcli.features.shot_similarity import HUES, Pixels, Shots
from tpcli.features.shot_similarity_3 import WholeFilmCues, division_cues
from tpcli.features.word_cues import Speech, word_cues
from tpcli.model import zoo
from tpcli.model.detector import Detector
from tpcli.model.presets import SCENE
from tpcli.training.word_weights import fit_word_weights

SHOT = 15  # seconds


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    """Two set-ups in turn, whatever the subject."""
    frames = np.concatenate([films.shot(index % 2, 2 * SHOT, 0.2) for index in range(talks.SECONDS // SHOT)])
    video = films.encode(tmp_path_factory.mktemp("talk") / "talk.mp4", frames, "-preset", "ultrafast", rate="2")
    video.with_suffix(".srt").write_text(talks.srt())
    return video


def gains_from_words(video, **options):
    """In log odds, by the time of each cut."""
    heard, deaf = (
        tpcli.segment(video, "scene", subtitles=subtitles, **options).levels["scene"].coherence
        for subtitles in (None, "none")
    )
    gains = torch.tensor(heard.scores).logit() - torch.tensor(deaf.scores).logit()
    return dict(zip(heard.times[1:], gains[1:].tolist(), strict=True))


@pytest.mark.parametrize(("start", "subjects"), [(None, [60, 120, 180]), (100.0, [120, 180])])
def test_subtitles_beside_a_video_favour_the_cuts_where_the_subject_changes(talk, encoder, start, subjects):
    gains = gains_from_words(talk, controls=tpcli.Controls(start=start))
    assert sorted(sorted(gains, key=gains.get)[-len(subjects) :]) == subjects
    assert min(gains[time] for time in subjects) > 0.3


def test_scenes_recognise_no_speech_unasked(encoder, monkeypatch):
    monkeypatch.setattr("tpcli.detection.words.recognise_speech", lambda *_: pytest.fail("it listened"))
    video = films.encode(Path("a.mp4"), films.cut_together(10, 10), sound="sine=d=0.8")
    assert tpcli.segment(video, "scene").transcript is None


def test_a_missing_sentence_encoder_is_refused_with_the_way_round_it(talk, encoder, monkeypatch):
    def offline(device):
        raise ModelError("cannot fetch the sentence encoder")

    monkeypatch.setattr("tpcli.features.sentence_cues.load_sentence_encoder", offline)
    with pytest.raises(ModelError, match=r"cannot fetch.*--subtitles none"):
        tpcli.segment(talk, "scene")


def test_only_the_nearest_cut_takes_a_sentences_chapter_score():
    speech = Speech(np.array([[19.0, 20], [40, 41], [90, 100]]), np.array([2.0, 1, 3]))
    seconds = torch.tensor([17.0, 2.5, 40.5, 35, 20])  # cuts at 17, 19.5, 60 and 95 s
    assert (word_cues(speech, seconds)[1:, 0] + 1.25).tolist() == [0, 2, 0, 3]
    assert not word_cues(None, seconds).any()


def test_word_weights_are_learned_only_from_films_with_words():
    torch.manual_seed(0)
    backbone, cues = Detector(SCENE, "").eval().backbone, torch.zeros(60, SCENE.cue_width)
    silent = Example("", cues.clone(), [[Mark(shot) for shot in range(10, 60, 10)]])
    cues[10::10, 0] = 1
    before = backbone.encode(silent.cues).coherence
    fit_word_weights(backbone.word_weights, [silent])
    assert not backbone.word_weights.any()
    fit_word_weights(backbone.word_weights, [silent, replace(silent, cues=cues)])
    assert backbone.word_weights[0] > 0.5
    assert torch.equal(backbone.encode(silent.cues).coherence, before)


@pytest.mark.parametrize("width", [16, 64])  # fewer and more than there are shots
def test_the_whole_film_is_divided_into_runs_of_like_shots(width):
    random = torch.Generator().manual_seed(0)
    scenes = torch.repeat_interleave(torch.tensor([6, 9, 5, 10]))
    features = torch.randn(4, width, generator=random)[scenes] + 0.5 * torch.randn(30, width, generator=random)
    cues = division_cues(Shots(features, None, torch.full((30,), 4.0), torch.zeros(30)), torch.zeros(30))
    assert sorted(cues[:, :4].mean(1).topk(4).indices.tolist()) == [0, 6, 15, 20]


@pytest.mark.parametrize(
    ("order", "seconds", "recordings"),
    [("012345", 5, {0, 1, 3, 4, 5}), ("012345", 1, set()), ("010101", 5, set())],
    ids=["a tape with a title card", "a trailer", "a dialogue"],
)
def test_only_a_tape_has_separate_recordings(order, seconds, recordings):
    """Shots 2 and 4 are both plain, but something moves in 4."""
    features, none = (torch.eye(6) + 0.2)[[int(digit) for digit in order]], torch.zeros(6)
    last = features.clone()
    last[4, 0] += 0.35
    pixels = Pixels(features, last, plain=torch.tensor([0, 0, 1.0, 0, 1, 0]), blank=none, fade=none)
    rows = WholeFilmCues.cues(Shots(features, torch.ones(6, HUES), none + seconds, none, pixels))
    assert WholeFilmCues.separate_recordings(rows) == recordings


def test_no_threshold_in_the_usual_range_gives_a_sliver():
    random = np.random.default_rng(0)
    for _ in range(100):
        times = np.cumsum([0, *random.lognormal(0.5, 1, 20)])
        scores = dict(enumerate(random.random(19), 1))
        lowered, threshold = without_slivers(scores, times, 2.5, ()), random.uniform(0.1, 0.9)
        starts = [0, *(shot for shot in scores if lowered[shot] >= threshold), 20]
        assert all(times[end] - times[first] >= 2.5 for first, end in pairwise(starts))
        for shot in (shot for shot in scores if lowered[shot] < scores[shot]):
            stronger = [0, 20, *(other for other in scores if lowered[other] > scores[shot])]
            assert np.abs(times[stronger] - times[shot]).min() < 2.5


def test_a_short_recording_stays_a_scene():
    scores, times = {1: 0.9, 2: 0.8}, [0, 10, 11.5, 20]
    assert without_slivers(scores, times, 2.5, {1}) == scores
    assert without_slivers(scores, times, 2.5, {0, 2}) == {1: 0.9, 2: pytest.approx(0.08)}
    assert without_slivers(scores, [0, 10, 10.12, 20], 2.5, {1}) == {1: 0.9, 2: pytest.approx(0.08)}


def test_a_cut_loses_the_more_the_nearer_it_is_to_a_stronger_one_but_not_on_a_tape():
    scores, times = {1: 0.5, 2: 0.8, 3: 0.5, 4: 0.5}, [0, 24, 30, 42, 60, 300]
    odds = {1: np.exp(-2 * 0.8 * 9 / 15), 2: 4, 3: np.exp(-2 * 0.8 * 3 / 15), 4: 1}
    assert suppress(scores, times, SCENE, ()) == pytest.approx({shot: own / (1 + own) for shot, own in odds.items()})
    assert suppress(scores, [*times[:-1], 100], SCENE, ()) == scores  # in a short film, six seconds are far
    assert suppress(scores, times, SCENE, range(5)) == scores
    assert suppress(scores, times, zoo.read_preset(zoo.find_model("scene-v2")), ()) == scores
