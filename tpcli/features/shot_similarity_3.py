"""`shot-similarity/3`, for scenes: version 2's cues with a closer look at the whole film, and the words at each cut.

Row t describes the cut just before shot t. Where pixels, audio or words are lacking, their columns are zero.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from tpcli.features import grouping_cues as grouping
from tpcli.features.audio_cues import audio_cues, pause_evidence
from tpcli.features.extractors import FEW_PICTURES
from tpcli.features.shot_similarity import Shots, centred, shot_cues, usual_similarity
from tpcli.features.shot_similarity_2 import SceneCues, pixel_cues, return_cues
from tpcli.features.streams import Setup
from tpcli.features.word_cues import WORD_COLUMNS, word_cues
from tpcli.video.frames import Frame, Picture
from tpcli.video.timeline import SLOT_TOLERANCE

WHITENING, MAIN_DIRECTIONS = 0.25, 64  # 0.5 would give all the main directions the same variance
HUE_SHARE, GAIN_WITH_HUES = 0.35, 1.15  # a mean of two similarities varies less than either
SAME_SCENE = 0.6  # deviations of similarity, below which two shots are better apart
SHORT_SCENE = 20  # seconds; a shorter run pays more
PAUSE_GAIN = 1.2
LINK_REACHES = (1, 3, 8)  # shots on each side of the cut
CHANGE_AFTER, FILM_RETURNS, PLAIN_AFTER = 3, 15, 20  # among the pixel cues
RETURNS_RANGE, PACE_RANGE = (0.35, 0.6), (1.5, 3.0)  # that cue, and the usual shot's seconds: from a film to a tape
CARD_PLAIN = 0.6  # the least share of a title card that is one colour
CARD_CHANGE = -1.5  # the cue for a cosine of 0.988 between the first and last pictures of a shot; a card changes less
PIXELS_START = WORD_COLUMNS + 102


class WholeFilmCues(SceneCues):
    inner_keyframes, pictures_a_second = 0, FEW_PICTURES.per_second  # more of either finds scenes no better

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._origin: float | None = None
        self._slot = -1

    def view(self, frame: Frame) -> "Picture | None":
        """The same pictures whether or not another level has asked the decode for more."""
        self._origin = frame.time if self._origin is None else self._origin
        slot = int((frame.time - self._origin) * self.pictures_a_second + SLOT_TOLERANCE)
        if frame.picture is None or slot == self._slot:
            return None
        self._slot = slot
        return frame.picture

    @staticmethod
    def cues(shots: Shots) -> Tensor:
        pixels, audio = pixel_cues(shots), audio_cues(shots.audio, shots.seconds)
        local = [word_cues(shots.speech, shots.seconds), shot_cues(shots), return_cues(shots), pixels, audio]
        whole_film = [division_cues(shots, pause_evidence(audio)), tape_cue(pixels[:, FILM_RETURNS], shots.seconds)]
        return torch.column_stack([*local, *whole_film])

    @staticmethod
    def separate_recordings(rows: Tensor) -> set[int]:
        """The shots of a tape, but for its title cards, which are plain and still."""
        pixels, is_tape = rows[:, PIXELS_START:], rows[:, -1] > 0.5
        is_card = (pixels[:, PLAIN_AFTER] >= CARD_PLAIN) & (pixels[:, CHANGE_AFTER] < CARD_CHANGE)
        return set((is_tape & ~is_card).nonzero().flatten().tolist())


def tape_cue(returns: Tensor, seconds: Tensor) -> Tensor:
    """From 0 to 1: how much the film is like a tape, whose shots are unrelated and, unlike a trailer's, not brief.

    The other cues of the whole film measure similarity against the film's own range, so they find groups even there.
    """

    def ramp(value: Tensor, low: float, high: float) -> Tensor:
        return ((value - low) / (high - low)).clamp(0, 1)

    return ramp(returns, *RETURNS_RANGE) * ramp(seconds.float().median(), *PACE_RANGE)


def division_cues(shots: Shots, pauses: Tensor) -> Tensor:
    """[shots, 13]: the log odds that a run starts with each shot, without and with its pause; then its lead over other
    cuts, and the closest likeness across it.
    """
    similarity = _similarity_back(shots.features)
    if shots.hues is not None:
        similarity = GAIN_WITH_HUES * similarity.lerp(_similarity_back(shots.hues.sqrt()), HUE_SHARE)
    affinity = ((similarity - SAME_SCENE) / 4).clamp(max=1).nan_to_num(0.0).double()
    lengths = (shots.seconds.double() / grouping.USUAL_SHOT).clamp(0.05, 8)
    runs = {power: grouping.run_similarity(affinity, lengths**power) for power, _, _ in grouping.SETTINGS}
    prior = _length_prior(shots.seconds.double())
    scores = [gain * runs[power] - price + prior for power, gain, price in grouping.SETTINGS]
    odds = grouping.log_odds([*scores, *(score + PAUSE_GAIN * pauses[:, None] for score in scores)])
    leads = grouping.leads(odds[:, len(scores) :].mean(1), shots.seconds)
    return torch.column_stack([odds, leads, *(_closest_across(similarity, reach) for reach in LINK_REACHES)])


def _whitened(features: Tensor) -> Tensor:
    """Unit vectors in which the few directions that vary most in this film no longer drown the rest."""
    unit = centred(features)
    is_short = len(unit) < unit.shape[1]  # the smaller of the two products has the same eigenvalues
    variances, directions = torch.linalg.eigh(unit @ unit.T if is_short else unit.T @ unit)
    variances = variances.clamp(min=0)
    coordinates = directions * variances.sqrt() if is_short else unit @ directions
    return F.normalize(coordinates * (variances + variances[-MAIN_DIRECTIONS:].mean() + 1e-6) ** -WHITENING, eps=1e-3)


def _similarity_back(features: Tensor) -> Tensor:
    """[shots, LONGEST_RUN]: to the shot that many before, in deviations from what is usual. NaN where there is none."""
    unit, longest = _whitened(features), grouping.LONGEST_RUN
    mean, deviation = usual_similarity(unit)
    earlier = torch.arange(len(unit))[:, None] - torch.arange(longest)
    others = earlier.clamp(min=0)
    blocks = zip(unit.split(longest), others.split(longest), strict=True)
    cosines = torch.cat(
        [(own @ unit[near.min() : near.max() + 1].T).gather(1, near - near.min()) for own, near in blocks]
    )
    standardised = (cosines - mean[:, None]) / deviation[:, None] + (cosines - mean[others]) / deviation[others]
    return (standardised / 2).where((earlier >= 0) & (earlier < earlier[:, :1]), torch.nan)


def _length_prior(seconds: Tensor) -> Tensor:
    """[first shot, shots - 1]: what a run gains or pays for its length."""
    lengths = F.pad(seconds, (0, grouping.LONGEST_RUN - 1)).unfold(0, grouping.LONGEST_RUN, 1).cumsum(1)
    return 0.6 - 0.5 * (SHORT_SCENE / (lengths + 0.1)).log().relu().square()


def _closest_across(similarity: Tensor, reach: int) -> Tensor:
    """The greatest similarity between one of so many shots before each cut, and one of as many after it."""
    padded = F.pad(similarity.nan_to_num(-1.0), (0, 0, 0, reach), value=-1.0)
    pairs = [padded[after : after + len(similarity), after + 1 : after + 1 + reach] for after in range(reach)]
    return torch.cat(pairs, 1).amax(1).clamp(-1, 4)
