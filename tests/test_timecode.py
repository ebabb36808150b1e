from fractions import Fraction
from random import Random

import pytest
from opentimelineio import opentime

from tpcli.video.timecode import Timecode

NTSC, FILM = Fraction(30000, 1001), Fraction(24000, 1001)


@pytest.mark.parametrize(
    ("counter", "frame", "label"),
    [
        (Timecode(NTSC, drop_frame=True), 1799, "00:00:59;29"),
        (Timecode(NTSC, drop_frame=True), 1800, "00:01:00;02"),
        (Timecode(NTSC, drop_frame=True), 17982, "00:10:00;00"),
        (Timecode(NTSC), 1800, "00:01:00:00"),
        (Timecode(FILM), 86400, "01:00:00:00"),
        (Timecode(Fraction(25)), 57, "00:00:02:07"),
        (Timecode.starting_at("23:59:59:24", Fraction(25)), 1, "00:00:00:00"),
        (Timecode.starting_at("01:00:00;00", FILM), 0, "01:00:00:00"),
    ],
)
def test_known_labels(counter, frame, label):
    assert counter.label(frame) == label


@pytest.mark.parametrize(
    ("rate", "drop"), [(NTSC, True), (2 * NTSC, True), (NTSC, False), (FILM, False), (Fraction(50), False)]
)
def test_labels_agree_with_opentimelineio_all_day_and_read_back(rate, drop):
    counter = Timecode(rate, drop)
    for frame in Random(0).sample(range(int(rate * 86000)), 1000):
        label = counter.label(frame)
        assert label == opentime.to_timecode(opentime.RationalTime(frame, float(rate)), float(rate), drop)
        assert Timecode.starting_at(label, rate) == Timecode(rate, drop, frame)
