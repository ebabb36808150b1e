import csv
import io
import json
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from random import Random

import opentimelineio as otio
import pytest

from tpcli.core.errors import RecordError
from tpcli.core.record_json import read_record
from tpcli.export.formats import write_csv, write_edl


def test_edl_text(make_record):
    assert write_edl(make_record([100], 250, timecode="01:00:00:00"), "shot").split("\r\n") == [
        "TITLE: demo.mov",
        "FCM: NON-DROP FRAME",
        "",
        "001  AX       V     C        01:00:00:00 01:00:04:00 01:00:00:00 01:00:04:00",
        "* FROM CLIP NAME: demo.mov",
        "* SEGMENT: Shot 1",
        "",
        "002  AX       V     C        01:00:04:00 01:00:10:00 01:00:04:00 01:00:10:00",
        "* FROM CLIP NAME: demo.mov",
        "* SEGMENT: Shot 2",
        "",
    ]


@pytest.mark.parametrize(
    ("rate", "timecode", "first"),
    [
        (Fraction(25), None, 0),
        (Fraction(24000, 1001), "01:00:00:00", 86400),
        (Fraction(30000, 1001), "01:00:00;00", 107892),
    ],
)
def test_an_outside_parser_reads_the_same_cuts_from_a_long_edl(make_record, caplog, rate, timecode, first):
    cuts = sorted(Random(1).sample(range(1, 300_000), 1005))
    timeline = otio.adapters.read_from_string(
        write_edl(make_record(cuts, 300_000, rate, timecode), "shot"), "cmx_3600", rate=float(rate)
    )
    ranges = [(clip.source_range.start_time.value - first, clip.duration().value) for clip in timeline.find_clips()]
    assert ranges == [(start, end - start) for start, end in pairwise([0, *cuts, 300_000])]
    assert "1006 events" in caplog.text


def test_a_variable_rate_edl_goes_by_time_and_says_so(make_record, caplog):
    record = make_record([100], 250)
    late = replace(record.levels["shot"].boundaries[0], time=6.0)
    record = replace(
        record,
        video=replace(record.video, variable_rate=True),
        levels={"shot": replace(record.levels["shot"], boundaries=(late,))},
    )
    assert "00:00:06:00 00:00:10:00" in write_edl(record, "shot")
    assert "frame rate varies" in caplog.text


def test_a_name_stays_text(make_record):
    record = make_record([], 50, path='/films/=1+1,"x"\n002  AX       V     C.mov')
    assert len(otio.adapters.read_from_string(write_edl(record, "shot"), "cmx_3600", rate=25).find_clips()) == 1
    (row,) = csv.DictReader(io.StringIO(write_csv(record, "shot")))
    assert row["video"] == str(record.video.path)


def test_csv_text(make_record):
    assert write_csv(make_record([57], 100), "shot").splitlines()[1:] == [
        "1,0,57,57,0.000000,2.280000,00:00:00:00,00:00:02:07,,,,shot,/films/demo.mov,,,,,,,",
        "2,57,100,43,2.280000,4.000000,00:00:02:07,00:00:04:00,cut,0,0.900,shot,/films/demo.mov,,,,,,,",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_record_comes_back_whole(make_record, encoding):
    record = make_record([10, 20], 30, Fraction(30000, 1001), "01:00:00;00", "/films/映画.mov")
    Path("a.json").write_text(record.to_json(), encoding)
    assert read_record(Path("a.json")) == record


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 1', '"format_version": 2', "a newer tpcli"),
        ('"frame": 20', '"frame": 5', "out of order"),
        ('"frames": 30', '"frames": 15', "past the end"),
        ('"end_frame": 10', '"end_frame": 12', "disagree"),
        ('"25/1"', '"0/1"', "not positive"),
        ('"origin"', '"other"', "lacks 'origin'"),
    ],
)
def test_a_wrong_record_is_refused_with_its_cause(make_record, old, new, message):
    Path("a.json").write_text(make_record([10, 20], 30).to_json().replace(old, new))
    with pytest.raises(RecordError, match=message):
        read_record(Path("a.json"))


@pytest.mark.parametrize("seed", range(100))
def test_a_damaged_record_is_refused_or_still_covers_its_video(make_record, seed):
    random, stored = Random(seed), json.loads(make_record([10, 20], 30).to_json())
    parent, key = stored, random.choice(list(stored))
    while isinstance(parent[key], dict | list) and parent[key] and random.random() < 0.85:
        parent = parent[key]
        key = random.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
    parent[key] = random.choice([None, -1, "x", [], {}, float("inf"), float("nan"), [1, 2]])
    Path("a.json").write_text(json.dumps(stored))
    try:
        segments = read_record(Path("a.json")).segments("shot")
    except RecordError as error:
        assert str(error).startswith("a.json: ")
    else:
        assert [(s.start_frame, s.end_frame) for s in segments] == [(0, 10), (10, 20), (20, 30)]
