"""What clips keep of their source, and what writing them may never do."""

import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from struct import pack

import av
import films
import numpy as np
import pytest
from films import record_of

import tpcli
from tpcli import ClipSettings, TpcliError
from tpcli.clips import tracks
from tpcli.core.record import Boundary, Level
from tpcli.core.settings import CONTAINERS

SHOTS = [list(range(37)), list(range(37, 90)), list(range(90, 150))]
BEEP = "aevalsrc='between(t,4,4.2)*sin(3000*t)':d=6:s=48000"  # starts ten frames into the third shot
LINES = "1\n00:00:00,200 --> 00:00:01,000\none\n\n2\n00:00:03,000 --> 00:00:04,000\nacross\n\n"
LINES += "3\n00:00:05,000 --> 00:00:05,500\nlast\n"


@pytest.fixture(scope="module")
def frames():
    return films.numbered(films.cut_together(37, 53, 60))


@pytest.fixture(scope="module")
def record(movie):
    return record_of(movie)


def split(video, out="clips", **settings):
    record = record_of(video) if isinstance(video, Path) else video
    return tpcli.split(record, out, clips=ClipSettings(**settings))


def contents(clips):
    return [films.frame_numbers(clip) for clip in clips]


def streams(path):
    return films.ffprobe(path, "-show_streams")["streams"]


def slack(name):
    """Versions of ffmpeg disagree on whether Opus's 6.5 ms of lead-in count."""
    return 0.008 if name.endswith("webm") else 0.002


def beep_time(clip):
    """Seconds from the first picture to the beep, by the clip's own timestamps."""
    with av.open(clip) as container:
        first = next(container.decode(video=0))
        picture = float(first.dts * first.time_base) if clip.suffix == ".avi" else first.time
    with av.open(clip) as container:
        for sound in container.decode(audio=0):
            samples = av.AudioResampler("flt", "mono").resample(sound)[0].to_ndarray()[0]
            if (loud := np.abs(samples) > 0.3).any():
                return sound.time + loud.argmax() / sound.sample_rate - picture
    return None


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", ""),
        ("a.mp4", "-output_ts_offset 100"),
        ("a.mov", "-c:a pcm_s24le"),
        ("a.mkv", "-c:a aac -output_ts_offset 100"),
        ("a.webm", "-deadline realtime -cpu-used 8"),
        ("a.ts", "-c:v libx264 -c:a aac"),
        ("a.vob", "-c:v mpeg2video -bf 2 -c:a ac3"),
        ("a.mxf", "-c:v mpeg2video"),
        ("a.avi", "-c:a pcm_s16le"),
    ],
)
def test_audio_stays_in_step(frames, name, options):
    video = films.encode(Path(name), frames, *options.split(), sound=BEEP)
    assert beep_time(split(video)[-1]) == pytest.approx(beep_time(video) - 3.6, abs=slack(name))


@pytest.mark.parametrize("container", CONTAINERS)
def test_any_container_takes_any_length(frames, container):
    video = films.encode(Path("a.mkv"), frames[:12], rate="30000/1001", sound="sine=d=0.2")  # the sound ends early
    clips = split(record_of(video, (1, 9)), container=container)
    assert contents(clips) == [[0], list(range(1, 9)), [9, 10, 11]]
    assert {clip.suffix for clip in clips} == {f".{container}"}
    assert [stream["codec_type"] for stream in streams(clips[-1])][:2] == ["video", "audio"]


def test_a_variable_rate_keeps_every_frame_s_time(frames):
    def times(path):
        with av.open(path) as container:
            return np.array([frame.time for frame in container.decode(video=0)])

    video = films.encode(Path("a.mp4"), frames, *films.VARIABLE)
    assert times(split(video)[1]) == pytest.approx(times(video)[37:90] - 1.48)


def with_tracks(movie, name, subtitles):
    Path("lines.srt").write_text(LINES)
    inputs = ["-i", movie, "-f", "lavfi", "-i", "sine=d=6:r=48000", "-i", "lines.srt"]
    tracks = "-map 0 -map 1 -map 2 -map 2 -c:v copy -c:a aac -ac:a:1 6 -g 40"
    tags = "-metadata:s:a:1 language=fra -metadata:s:s:1 language=deu -disposition:s:1 forced -metadata title=Film"
    films.ffmpeg(*inputs, *tracks.split(), *tags.split(), "-c:s", subtitles, name)
    return Path(name)


def cues(clip):
    text = films.ffmpeg("-copyts", "-i", clip, "-map", "0:s:1", "-f", "webvtt", "-").decode()
    lines = [cue.split("\n") for cue in text.strip().split("\n\n")[1:]]
    return [(*(round(float(time[3:]), 1) for time in times.split(" --> ")), words) for times, words in lines]


@pytest.mark.parametrize(
    ("name", "subtitles", "container"),
    [("a.mkv", "srt", None), ("a.mkv", "ass", None), ("a.mp4", "mov_text", None), ("a.mkv", "srt", "mp4")],
)
def test_every_track_is_kept_and_subtitles_are_cut_with_the_picture(movie, caplog, name, subtitles, container):
    clips = split(with_tracks(movie, name, subtitles), container=container)
    for clip in clips:
        found = streams(clip)
        assert [stream["codec_type"] for stream in found] == ["video", "audio", "audio", "subtitle", "subtitle"]
        assert (found[2]["channels"], found[2]["tags"]["language"], found[4]["tags"]["language"]) == (6, "fra", "deu")
        assert found[4]["disposition"]["forced"]
        assert films.ffprobe(clip, "-show_format")["format"]["tags"]["title"] == "Film"
    assert list(map(cues, clips)) == [
        [(0.2, 1, "one")],
        [(1.5, 2.1, "across")],
        [(0, 0.4, "across"), (1.4, 1.9, "last")],
    ]
    assert "do not keep" not in caplog.text


@pytest.mark.parametrize(("name", "subtitles"), [("a.mkv", "srt"), ("a.mp4", "mov_text")])
def test_a_clip_with_no_line_is_no_longer_for_its_subtitles(movie, name, subtitles):
    clip = split(record_of(with_tracks(movie, name, subtitles), (37, 60)))[1]
    assert [stream["codec_type"] for stream in streams(clip)].count("subtitle") == 2
    assert float(films.ffprobe(clip, "-show_format")["format"]["duration"]) == pytest.approx(0.92, abs=0.03)


def drawn_lines():
    """Blu-ray subtitles: a white box from 0.2 to 1 s, and from 5 to 5.5 s."""
    data = b""
    for number, time in enumerate((0.2, 1, 5, 5.5)):
        on = 1 - number % 2
        parts = {0x16: pack(">HHBHBBBB", 192, 108, 16, number, 128 * on, 0, 0, on) + pack(">IHH", 0, 50, 80) * on}
        if on:
            box = (b"\1" * 16 + b"\0\0") * 8
            parts[0x14] = bytes([0, 0, 1, 235, 128, 128, 255])
            parts[0x15] = pack(">HBBxHHH", 0, 0, 192, len(box) + 4, 16, 8) + box
        for kind, body in (*parts.items(), (0x80, b"")):
            data += pack(">2sIIBH", b"PG", int(time * 90_000), 0, kind, len(body)) + body
    return data


@pytest.mark.parametrize(("name", "codec"), [("a.mkv", "copy"), ("a.vob", "dvdsub"), ("a.ts", "dvbsub")])
def test_drawn_subtitles_are_kept(movie, name, codec):
    Path("lines.sup").write_bytes(drawn_lines())
    inputs = ["-copyts", "-i", movie, "-fix_sub_duration", "-i", "lines.sup"]
    films.ffmpeg(*inputs, "-map", "0:v", "-map", "1", "-c:s", codec, name)
    shown = [films.ffprobe(clip, "-select_streams", "s", "-show_frames")["frames"] for clip in split(Path(name))]
    times = [[round(float(line["pts_time"]), 1) for line in lines if line["num_rects"]] for lines in shown]
    assert times == [[0.2], [], [1.4]]


def test_fonts_are_kept_and_chapters_are_named_as_lost(movie, caplog):
    Path("a.ttf").write_text("font")
    Path("chapters.txt").write_text(";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=6\n")
    font = ["-attach", "a.ttf", "-metadata:s:t", "mimetype=font/ttf"]
    films.ffmpeg("-i", movie, "-i", "chapters.txt", "-c", "copy", *font, "a.mkv")
    (clip,) = split(record_of(Path("a.mkv"), ()))
    assert streams(clip)[-1]["tags"]["filename"] == "a.ttf"
    assert caplog.text.endswith("its mkv clips do not keep: chapters\n")


def test_what_a_container_cannot_hold_is_named(movie, caplog):
    split(with_tracks(movie, "a.mkv", "srt"), container="avi")
    assert "its avi clips do not keep: subtitle track 3 (subrip), subtitle track 4 (subrip)" in caplog.text


@pytest.mark.parametrize("copy", [False, True])
@pytest.mark.parametrize("name", ["a.mov", "a.mp4"])
def test_depth_colour_rotation_aspect_and_timecode_are_kept(frames, caplog, name, copy):
    mastering = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1):max-cll=1000,400"
    options = f"-c:v libx265 -preset ultrafast -x265-params log-level=none:open-gop=0:scenecut=0:{mastering}"
    options += " -pix_fmt yuv420p10le -color_primaries bt2020 -colorspace bt2020nc -color_trc smpte2084 -color_range pc"
    plain = films.encode(Path("plain.mp4"), frames[:50], *options.split(), "-vf", "setsar=4/3")
    films.rotated(plain, name, 90, "-timecode", "10:00:00:00")
    clip = split(record_of(Path(name), (40,)), copy=copy)[1]

    def traits(path):
        keys = ("codec_name", "color_primaries", "color_space", "color_transfer", "color_range", "pix_fmt")
        picture = streams(path)[0]
        (frame, *_) = films.ffprobe(path, "-show_frames")["frames"]
        light = [data for data in frame["side_data_list"] if data.keys() & {"red_x", "max_content"}]
        return *map(picture.get, (*keys, "sample_aspect_ratio")), picture["side_data_list"][0]["rotation"], light

    assert traits(clip) == traits(name) and len(traits(name)[-1]) == 2
    assert streams(clip)[0]["tags"]["timecode"] == "10:00:01:15"
    assert "do not keep" not in caplog.text


@pytest.mark.parametrize(
    ("options", "codec"),
    [
        ("-colorspace bt709", None),
        ("-c:v mjpeg -pix_fmt yuvj422p", None),
        ("-c:v png -pix_fmt rgb24", None),
        ("-c:v png -pix_fmt pal8", None),
        ("-c:v png -pix_fmt gray", None),
        ("-c:v png -pix_fmt rgba", "prores"),
        ("-c:v mjpeg -pix_fmt yuvj422p", "prores"),
        ("-color_range pc -colorspace bt709", "mpeg2video"),
    ],
)
def test_colours_do_not_shift(options, codec):
    colours = np.uint8([[200, 30, 30], [10, 10, 10], [245, 245, 245], [30, 200, 60]])
    bars = np.broadcast_to(colours.repeat(films.WIDTH // 4, 0), (2, films.HEIGHT, films.WIDTH, 3))
    video = films.encode(Path("a.mov"), bars, *options.split())

    def middles(path):
        data = films.ffmpeg("-i", path, "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
        return np.frombuffer(data, np.uint8).reshape(-1, 4, films.WIDTH // 4, 3)[:, :, 8:-8].mean((0, 2))

    assert middles(split(record_of(video, ()), codec=codec)[0]) == pytest.approx(middles(video), abs=4)


def test_a_codec_that_loses_the_bit_depth_says_so(frames, caplog):
    video = films.encode(Path("a.mkv"), frames[:5], "-pix_fmt", "yuv420p10le")
    split(record_of(video, ()), codec="mpeg2video")
    assert "do not keep: bit depth" in caplog.text


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", ""),
        ("a.mkv", "-output_ts_offset 100 -c:a aac"),
        ("a.ts", "-c:v libx264 -c:a aac"),
        ("a.webm", "-deadline realtime -cpu-used 8 -keyint_min 40"),
        ("a.mov", "-c:a pcm_s16le"),
        ("a.avi", "-c:a pcm_s16le"),
        ("a.vob", "-c:v mpeg2video -c:a ac3"),
        ("a.mxf", "-c:v mpeg2video"),
    ],
)
def test_copying_cuts_at_keyframes_and_says_how_far_they_are(run, frames, name, options):
    never = "1000000000" if name in ("a.avi", "a.vob", "a.mxf") else "0"
    video = films.encode(Path(name), frames, "-sc_threshold", never, *options.split(), sound=BEEP)
    Path("a.csv").write_text("start_frame\n0\n37\n90\n")
    notes = run("split", "a.csv", "--video", video, "--out", "clips", "--copy").stderr
    assert "the cut at frame 37 moved to 40, by +3 frames (+0.120 s)" in notes
    assert "the cut at frame 90 moved to 80, by -10 frames (-0.400 s)" in notes
    clips = sorted(Path("clips").glob("a.*"))
    assert contents(clips) == [list(range(40)), list(range(40, 80)), list(range(80, 150))]
    assert beep_time(clips[-1]) == pytest.approx(beep_time(video) - 3.2, abs=slack(name))

    assert float(films.ffprobe(clips[1], "-show_format")["format"]["duration"]) == pytest.approx(1.6, abs=0.06)

    def pixels(path):
        return films.ffmpeg("-i", path, "-fps_mode", "passthrough", "-f", "rawvideo", "-")

    assert b"".join(map(pixels, clips)) == pixels(video)


def test_copying_names_what_a_keyframe_cannot_part(frames, caplog):
    video = films.encode(
        Path("a.ts"), frames, "-c:v", "mpeg2video", "-bf", "2", "-g", "42", "-sc_threshold", "1000000000"
    )
    clips = split(record_of(video, (37, 44)), copy=True)
    assert "no clip for segment 2: both cuts moved to one keyframe" in caplog.text
    assert contents(clips) == [list(range(43)), list(range(42, 150))]


def test_quality_options_reach_the_encoder(record):
    sizes = [split(record, str(crf), crf=crf, speed="ultrafast")[0].stat().st_size for crf in (10, 45)]
    assert sizes[0] > 2 * sizes[1]
    assert b"crf=45.0" in (content := Path("45/movie.shot-001.mp4").read_bytes()) and b"subme=0" in content


@pytest.mark.parametrize(("codec", "container"), [("av1", "webm"), ("hevc", "ts"), ("prores", "mxf")])
def test_another_codec(frames, codec, container):
    clips = split(record_of(films.encode(Path("a.mp4"), frames[:9]), (4,)), codec=codec, container=container)
    assert (contents(clips), streams(clips[0])[0]["codec_name"]) == ([[0, 1, 2, 3], [4, 5, 6, 7, 8]], codec)


def test_a_name_template(record):
    clips = split(record, name="{start_frame}-{end_frame} {{{timecode}}} {number:05}%d")
    assert clips[1].name == "037-090 {00-00-01-12} 00002%d.mp4"
    assert clips == sorted(clips)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"name": "{stem}"}, "same name"),
        ({"name": "{stem.__class__}{number}"}, "the fields are"),
        ({"name": "../{number}"}, "cannot hold a folder"),
        ({"name": "{number"}, "expected '}'"),
        ({"name": "x" * 300 + "{number}"}, "too long"),
        ({"copy": True, "crf": 20}, "encodes nothing"),
        ({"copy": True, "container": "webm"}, "webm cannot hold h264"),
        ({"crf": 52}, "between 0 and 51"),
        ({"codec": "prores"}, "mp4 cannot hold prores; pass --container mov"),
        ({"codec": "dnxhd", "container": "mov"}, "at least 256x120"),
        ({"trim": "2s"}, "no shot is left"),
    ],
)
def test_settings_that_cannot_work_are_refused(record, settings, cause):
    with pytest.raises(TpcliError, match=cause):
        split(record, **settings)
    assert not list(Path().glob("clips/*"))


def test_trimming(record):
    boundaries = (Boundary(37, 1.48, 0.9, "dissolve", (30, 45)), Boundary(90, 3.6, 0.9, "cut", (90, 90)))
    blended = replace(record, levels={"shot": Level("", 0.5, boundaries)})
    assert contents(split(blended, trim_transitions=True)) == [[*range(30)], [*range(45, 90)], SHOTS[2]]
    clips = split(blended, "more", trim_transitions=True, trim="0.6s")
    assert ([clip.name for clip in clips], contents(clips)) == (
        ["movie.shot-002.mp4", "movie.shot-003.mp4"],
        [[*range(60, 75)], [*range(105, 135)]],
    )


KILLED_IN_THE_LAST_CLIP = """
import os, signal, tpcli
from tpcli.clips.encoding import Encoder

stamp = Encoder._stamp
Encoder._stamp = lambda self, frame, start: (
    os.kill(os.getpid(), signal.SIGKILL) if frame == 140 else stamp(self, frame, start)
)
tpcli.split("a.tpcli.json", "clips")
"""


@pytest.mark.linux
def test_a_kill_leaves_no_partial_clip_and_a_rerun_finishes_the_rest(run, record):
    Path("a.tpcli.json").write_text(record.to_json())
    assert subprocess.run([sys.executable, "-c", KILLED_IN_THE_LAST_CLIP]).returncode == -signal.SIGKILL
    finished = sorted(Path("clips").rglob("*.mp4"))
    assert finished and contents(finished) == SHOTS[: len(finished)]
    before = [path.stat().st_ino for path in finished]
    assert f"; kept {len(finished)} clip" in run("split", "--out", "clips").stderr
    assert [path.stat().st_ino for path in finished] == before
    checksums, *clips = sorted(Path("clips").iterdir())
    assert (checksums.name, contents(clips)) == (".tpcli-written", SHOTS)


def test_a_failure_leaves_no_partial_clip(record, monkeypatch):
    monkeypatch.setitem(tracks.MUXING, "mp4", {"movflags": "+nonsense"})
    with pytest.raises(TpcliError, match="ffmpeg failed"):
        split(record)
    assert not list(Path("clips").iterdir())


def test_clips_are_made_again_when_the_cuts_change_but_an_edited_one_is_not_replaced_unasked(record):
    first, *_ = split(record)
    moved = record_of(record.video.path, (20, 90))
    assert contents(split(moved)) == [[*range(20)], [*range(20, 90)], SHOTS[2]]
    first.write_bytes(b"graded by hand")
    with pytest.raises(TpcliError, match=r"shot-001\.mp4: it was edited"):
        split(record)
    assert first.read_bytes() == b"graded by hand"
    assert contents(tpcli.split(record, "clips", overwrite=True)) == SHOTS


def test_the_source_is_never_overwritten(movie):
    (video := Path("001.mp4")).write_bytes(movie.read_bytes())
    with pytest.raises(TpcliError, match="this is the source video"):
        tpcli.split(record_of(video), ".", clips=ClipSettings(name="{number}"), overwrite=True)
    assert video.read_bytes() == movie.read_bytes()


def test_the_film_is_decoded_once_for_all_clips_and_only_near_a_late_one(monkeypatch):
    films.ffmpeg("-f", "lavfi", "-i", "testsrc=s=64x36:d=60", "-g", 25, "-pix_fmt", "yuv420p", "long.mp4")
    record, decoded = record_of(Path("long.mp4"), range(300, 1500, 300)), []
    image = tpcli.video.decode.Image
    monkeypatch.setattr("tpcli.video.decode.Image", lambda *fields: decoded.append(1) or image(*fields))
    split(record)
    assert 1500 <= len(decoded) < 1550
    decoded.clear()
    tpcli.split(record, "late", controls=tpcli.Controls(start=1400))
    assert 100 <= len(decoded) < 200
