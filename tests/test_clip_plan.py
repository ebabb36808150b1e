"""Which frames go into clips: the rules for length, trimming, blank frames and handles. No video is read."""

from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from pathlib import Path
from random import Random

import pytest
from films import kept

import tpcli
from tpcli import Boundary, ClipSettings, Content, Controls, Level, Record, Video
from tpcli.clips.lengths import Lengths
from tpcli.clips.plan import plan_clips
from tpcli.core.times import Ruler
from tpcli.editing.shaping import shape
from tpcli.video.file import ruler_of

SLACK = 0.0011  # seconds


def random_film(random):
    """A record with dissolves, fades and blank runs, its ruler, and its keyframes, some of them open."""
    frames, rate = random.randint(60, 500), random.choice([Fraction(25), Fraction(30000, 1001)])
    variable = random.random() < 0.25
    times = [0.0, *accumulate(float(random.choice([1, 1, 2]) / rate if variable else 1 / rate) for _ in range(frames))]
    boundaries = []
    for cut in sorted(random.sample(range(12, frames - 12), random.randint(0, 7))):
        half = random.choice([0, 0, 3, 10])
        boundaries.append(
            Boundary(cut, times[cut], random.random(), "dissolve" if half else "cut", (cut - half, cut + half))
        )
    edges = sorted(random.sample(range(frames + 1), 2 * random.randint(0, 3)))
    content = Content(
        tuple(zip(edges[::2], edges[1::2], strict=True)), (), random.choice([0, 9]), random.choice([0, 14])
    )
    video = Video(Path("a.mp4"), frames, rate, times[-1], None, 0.0, variable, "")
    record = Record(video, {"shot": Level("any", 0.0, tuple(boundaries))}, "shot", content)
    keyframes = {frame: random.choice([0, 2]) for frame in random.sample(range(3, frames, 3), frames // 15)}
    return record, Ruler(video, times.__getitem__), {0: 0} | keyframes


def random_options(random):
    def maybe(*values):
        return random.choice([None, random.choice(values)])

    shortest, copy = maybe(0.5, 0.7, 1.0), random.random() < 0.3
    drop, drop_short = random.choice([(), ("blank",)]), bool(shortest and random.random() < 0.5)
    controls = Controls(
        start=maybe(20), min_length=shortest, max_length=maybe(1.5, 2.3), drop_short=drop_short, drop=drop
    )
    fps = None if copy else maybe(8, 12, "59.94")
    trimming = {"trim_transitions": random.random() < 0.5, "trim": maybe(2, 5)}
    return controls, ClipSettings(copy=copy, fps=fps, handles=maybe(4, 12), **trimming)


def unwanted_frames(record, controls, settings):
    """The blank frames, and the frames of transitions, that the options ask to be rid of."""
    content, frames = record.content, record.video.frames
    spans = [
        (0, content.fade_in),
        (frames - content.fade_out, frames),
        *(b.span for b in record.levels["shot"].boundaries),
    ]
    blank = {frame for run in content.blank for frame in range(*run) if controls.drop}
    return blank, {frame for span in spans for frame in range(*span) if settings.trim_transitions}


def test_clips_keep_every_rule_and_lose_no_frame_without_one():
    random, seen = Random(14), set()
    for _ in range(600):
        found, ruler, keyframes = random_film(random)
        controls, settings = random_options(random)
        record, lengths = shape(found, controls, ruler), Lengths(controls, ruler, settings.rate)
        blank, blended = unwanted_frames(record, controls, settings)
        plans = plan_clips(record, "shot", settings, controls, ruler, keyframes)
        inward = settings.trim_transitions or settings.trim or controls.drop
        for (start, end), plan in zip(kept(record), plans, strict=True):
            assert plan.parts or plan.no_clip
            seen |= {plan.no_clip, min(len(plan.parts), 2)}
            for part in plan.parts:
                seconds = [ruler.time(part.stop) - ruler.time(part.start)]
                seconds += [lengths.count(part) / settings.rate] if settings.rate else []
                assert (controls.min_length or 0) - SLACK <= min(seconds)
                assert max(seconds) <= (controls.max_length or 99) + SLACK
                assert 0 <= part.start < part.stop <= record.video.frames
                assert blank.isdisjoint(part)
                if settings.copy:
                    ends = {end for key, leading in keyframes.items() for end in (key - leading, key + bool(leading))}
                    assert part.start in keyframes and part.stop in {*ends, record.video.frames}
                if inward or not settings.copy:
                    reach = (settings.handles or 0) - (settings.trim or 0)
                    assert start - reach <= part.start and part.stop <= end + reach
                if not settings.handles:
                    assert blended.isdisjoint(part)
            if not settings.copy and not plan.no_clip:
                clean, trim = set(range(start, end)) - blank - blended, settings.trim or 0
                owed = {frame for frame in clean if {*range(frame - trim, frame + trim + 1)} <= clean}
                if settings.handles and not controls.max_length and not blank:
                    near = {frame + step for frame in owed for step in (-settings.handles, settings.handles)}
                    owed |= near & set(
                        range(controls.start if controls.drop and controls.start else 0, found.video.frames)
                    )
                held = {frame for part in plan.parts for frame in part}
                assert owed <= held
                assert settings.handles or owed == held
    assert seen >= {None, "trimmed", "keyframes", "short", "long", 0, 1, 2}


@pytest.fixture
def record(make_record):
    """A shot that fades in, a black one, a slide, and a shot with a flash of white and a black tail."""
    content = Content(blank=((0, 2), (50, 70), (150, 153), (190, 200)), static=((50, 70), (70, 120)), fade_in=8)
    return replace(make_record([50, 70, 120], 200), content=content)


def parts(record, controls=None, keyframes=(), **settings):
    controls = controls or Controls()
    shaped = tpcli.select(record, controls=controls)
    plans = plan_clips(
        shaped, "shot", ClipSettings(**settings), controls, ruler_of(record.video), dict.fromkeys(keyframes, 0)
    )
    return [[(part.start, part.stop) for part in plan.parts] or plan.no_clip for plan in plans]


def test_dropping_leaves_segments_out_of_exports_and_blank_frames_out_of_clips(record):
    assert kept(tpcli.select(record, controls=Controls(drop=["blank"]))) == [(0, 50), (70, 120), (120, 200)]
    assert kept(tpcli.select(record, controls=Controls(drop="static"))) == [(0, 50), (120, 200)]
    assert parts(record, Controls(drop=["blank"])) == [[(2, 50)], [(70, 120)], [(120, 150), (153, 190)]]


def test_a_short_blank_shot_is_dropped_and_not_merged(record):
    assert kept(tpcli.select(record, controls=Controls(drop=["blank"], min_length=25))) == [
        (0, 50),
        (70, 120),
        (120, 200),
    ]


def test_lengths_hold_after_trimming(record):
    controls = Controls(min_length=45, drop_short=True)
    assert parts(record, controls, trim_transitions=True) == ["short", [(70, 120)], [(120, 200)]]


def test_handles_give_way_evenly_to_the_longest_length(record):
    assert parts(record, Controls(max_length=80), handles=20) == [[(0, 70)], [(30, 90)], [(55, 135)], [(120, 200)]]


def test_a_stream_copy_moves_inward_after_trimming_and_outward_for_handles(record):
    keyframes = [0, 10, 45, 52, 75, 110, 122]
    assert parts(record, None, keyframes, copy=True, trim_transitions=True) == [
        [(10, 45)],
        "keyframes",
        [(75, 110)],
        [(122, 200)],
    ]
    assert parts(record, None, keyframes, copy=True, handles=1)[1] == [(45, 75)]


def test_a_record_with_no_content_says_so(record, caplog):
    old = replace(record, content=None)
    with pytest.raises(tpcli.RecordError, match="no record says which of its frames are blank"):
        tpcli.select(old, controls=Controls(drop=["blank"]))
    assert parts(old, trim_transitions=True)[0] == [(0, 50)]
    assert "whether it opens or closes with a fade" in caplog.text


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"scale": "-2:-2"}, "not a scale"),
        ({"scale": "0:120"}, "not a scale"),
        ({"scale": "-1:120"}, "even sides"),
        ({"fps": "fast"}, "not a frame rate"),
        ({"fps": "1/0"}, "not a frame rate"),
        ({"fps": 0}, "not a frame rate"),
        ({"copy": True, "fps": 12}, "encodes nothing"),
        ({"copy": True, "ffmpeg_args": "-af volume=2"}, "take no filter"),
        ({"handles": "some"}, "not a time"),
        ({"ffmpeg_args": "-vf 'hflip"}, "no closing quotation"),
        ({"ffmpeg_args": "other.mp4"}, "output options"),
        ({"ffmpeg_args": "-an -frames:v 3"}, "cannot hold -frames:v"),
        ({"ffmpeg_args": "-c:v mpeg4", "crf": 20}, "names a codec"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, cause):
    with pytest.raises(tpcli.SettingError, match=cause):
        ClipSettings(**settings)
