from fractions import Fraction
from random import Random

import pytest
from opentimelineio import opentime

from tpcli.core.timecode import Timecode, checked_start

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


RATES = [FILM, Fraction(24), Fraction(25), NTSC, Fraction(30), 2 * FILM, Fraction(50), 2 * NTSC, Fraction(60)]
COUNTERS = [*(Timecode(rate) for rate in RATES), Timecode(NTSC, True), Timecode(2 * NTSC, True)]


@pytest.mark.parametrize("counter", COUNTERS, ids=lambda c: f"{float(c.rate):.5g}{' drop' * c.drop_frame}")
def test_from_any_start_labels_rise_and_count_back_to_their_frames(counter):
    random = Random(1)
    for _ in range(200):
        start, frame = random.randrange(counter.day), random.randrange(counter.day)
        shifted = Timecode.starting_at(counter.label(start), counter.rate)
        count = shifted.count(shifted.label(frame))
        assert count == (start + frame) % counter.day
        assert counter.label(count) < counter.label(count + 1) or count == counter.day - 1
    assert counter.label(counter.day - 1)[:8] + counter.label(counter.day)[:8] == "23:59:5900:00:00"


@pytest.mark.parametrize("rate", [NTSC, 2 * NTSC])
def test_drop_frame_keeps_to_the_clock_all_day(rate):
    counter = Timecode(rate, True)
    for minute in range(24 * 60):
        label = f"{minute // 60:02}:{minute % 60:02}:30;00"
        assert abs(counter.count(label) / rate - (60 * minute + 30)) < 0.15


@pytest.mark.parametrize(
    ("label", "rate", "cause"),
    [
        ("00:01:00;00", NTSC, "there is no timecode"),
        ("00:00:00:25", Fraction(25), "there is no timecode"),
        ("24:00:00:00", Fraction(25), "there is no timecode"),
        ("00:60:00:00", Fraction(25), "there is no timecode"),
        ("01:00:00;00", FILM, "is drop frame"),
        ("1 hour", FILM, "not a timecode"),
    ],
)
def test_a_start_that_does_not_exist_is_refused(label, rate, cause):
    with pytest.raises(ValueError, match=cause):
        checked_start(label, rate)
