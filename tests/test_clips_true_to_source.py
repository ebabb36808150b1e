"""What broadcasts, cameras and graphics have that a clip must keep: changing audio, PCM, dates, alpha and captions."""

from pathlib import Path
from random import Random

import av
import films
import numpy as np
import pytest
from films import ffmpeg, ffprobe, frame_numbers, record_of

import tpcli
from tpcli import ClipSettings

FRAMES = films.numbered(films.cut_together(50))


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    return films.encode(tmp_path_factory.mktemp("short") / "a.mp4", FRAMES, "-g", 25, sound="anoisesrc=d=2:r=48000")


def split(video, cuts=(25,), **settings):
    return tpcli.split(record_of(Path(video), cuts), "clips", clips=ClipSettings(**settings))


def chaptered(video, **settings):
    paths = tpcli.save(record_of(Path(video), (25,)), "copy", formats=["chaptered"], clips=ClipSettings(**settings))
    return next(path for path in paths if ".chaptered." in path.name)


def stream(path, kind):
    return ffprobe(path, "-show_streams", "-select_streams", kind)["streams"][0]


@pytest.mark.parametrize(("seed", "container"), [(0, None), (1, "mkv")])
def test_audio_that_changes_midway_is_as_long_as_the_picture_and_keeps_its_channels(movie, seed, container):
    """Each stretch of 1.92 s has a tone of its own, in its last channel alone."""
    random = Random(seed)
    forms = random.sample([(2, 48_000), (6, 48_000), (2, 32_000)], 3)
    tones = (
        ("|".join(["0"] * (count - 1) + [f"sin({n + 1}*400*2*PI*t)/2"]), rate) for n, (count, rate) in enumerate(forms)
    )
    parts = (ffmpeg("-f", "lavfi", "-i", f"aevalsrc={tone}:s={rate}:d=1.92", "-f", "ac3", "-") for tone, rate in tones)
    Path("a.ac3").write_bytes(b"".join(parts))
    tracks = "-map 0:v -map 1 -c copy -metadata:s:a language=fra -disposition:a visual_impaired"
    ffmpeg("-i", movie, "-i", "a.ac3", *tracks.split(), "a.ts")
    edges = [0, *(random.randrange(low, low + 20) for low in (15, 60, 110)), 150]
    for clip, first, last in zip(split("a.ts", edges[1:-1], container=container), edges, edges[1:], strict=False):
        heard = {number: form for number, form in enumerate(forms) if first < 48 * (number + 1) and 48 * number < last}
        audio, (channels, rate) = stream(clip, "a"), map(max, zip(*heard.values(), strict=True))
        assert (audio["channels"], int(audio["sample_rate"]), audio["tags"]["language"]) == (channels, rate, "fra")
        assert audio["disposition"]["visual_impaired"]
        samples = np.frombuffer(ffmpeg("-i", clip, "-f", "f32le", "-"), np.float32).reshape(-1, channels)
        assert len(samples) / rate == pytest.approx((last - first) / 25, abs=0.001 if container == "mkv" else 0.07)
        for number, (count, _) in heard.items():
            start, end = max(first, 48 * number) + 2 - first, min(last, 48 * (number + 1)) - 2 - first
            spectrum = np.abs(np.fft.rfft(samples[start * rate // 25 : end * rate // 25, count - 1], rate))
            assert spectrum.argmax() == pytest.approx(400 * (number + 1), abs=3)


@pytest.mark.parametrize(
    ("name", "options", "suffix"),
    [("a.MP4", "-c:a pcm_s16be -f mov -brand XAVC", ".mov"), ("a.m2ts", "-c:a pcm_bluray -sample_fmt s32", ".mkv")],
)
def test_a_copy_keeps_a_camera_s_pcm(short, caplog, name, options, suffix):
    def samples(path):
        return ffmpeg("-i", path, "-f", "s32le", "-")

    ffmpeg("-i", short, "-c:v", "copy", *options.split(), name)
    clips, whole = split(name, copy=True), chaptered(name)
    assert {path.suffix for path in (*clips, whole)} == {suffix} and "do not keep" not in caplog.text
    assert samples(whole) == samples(name) and samples(clips[1])[:150_000] in samples(name)


def test_a_copy_into_another_container_encodes_only_what_that_cannot_hold_and_says_so(short, caplog):
    ffmpeg("-i", short, "-map", 0, "-map", "0:a", "-c", "copy", "-c:a:0", "ac3", "-c:a:1", "pcm_s16le", "a.mkv")
    (clip,) = split("a.mkv", (), copy=True, container="mp4")
    assert [stream(clip, f"a:{n}")["codec_name"] for n in (0, 1)] == ["ac3", "aac"]
    assert caplog.text.endswith("do not keep: the codec of audio track 2 (pcm_s16le)\n")


@pytest.mark.parametrize("kind", ["s32", "f32"])
def test_pcm_keeps_every_bit(short, caplog, kind):
    ffmpeg(
        "-i",
        short,
        "-f",
        "lavfi",
        "-i",
        "anoisesrc=d=2",
        "-map",
        "0:v",
        "-map",
        1,
        "-c:v",
        "copy",
        "-c:a",
        f"pcm_{kind}le",
        "a.mov",
    )
    whole = ffmpeg("-i", "a.mov", "-f", f"{kind}le", "-")
    assert b"".join(ffmpeg("-i", clip, "-f", f"{kind}le", "-") for clip in split("a.mov")) == whole
    if kind == "f32":
        assert stream(split("a.mov", (), container="mxf")[0], "a")["codec_name"] == "pcm_s24le"
        assert "the bit depth of audio track 1" in caplog.text


@pytest.mark.parametrize("settings", [{}, {"mute": True}, {"copy": True, "container": "mkv"}, {"container": "mxf"}])
def test_a_clip_is_dated_by_its_own_start(short, settings):
    def date(path):
        tags = ffprobe(path, "-show_format")["format"]["tags"]
        return tags.get("creation_time") or tags["modification_date"]

    ffmpeg("-i", short, "-c", "copy", "-metadata", "creation_time=2021-06-05T23:59:59Z", "a.mp4")
    assert list(map(date, split("a.mp4", **settings))) == ["2021-06-05T23:59:59.000000Z", "2021-06-06T00:00:00.000000Z"]
    assert settings or date(chaptered("a.mp4")) == "2021-06-05T23:59:59.000000Z"


def with_alpha(name, options, opacity):
    """Its first frame is opaque."""
    alpha = f"format=rgba,geq=r='r(X,Y)':g='g(X,Y)':b='b(X,Y)':a='if(N*lt(X,96),{opacity},255)'"
    return films.encode(Path(name), FRAMES[:3], "-vf", alpha, *options.split())


@pytest.mark.parametrize(
    ("name", "options", "settings", "codec"),
    [
        ("a.mov", "-c:v png -pix_fmt rgba", {}, "prores"),
        ("a.mov", "-c:v qtrle -pix_fmt argb", {"container": "mkv", "crf": 20, "scale": "-2:54"}, "vp9"),
        ("a.webm", "-pix_fmt yuva420p -deadline realtime", {}, "vp9"),
        ("a.webm", "-pix_fmt yuva420p -deadline realtime", {"copy": True}, "vp9"),
    ],
)
def test_alpha_is_kept(caplog, name, options, settings, codec):
    (clip,) = split(with_alpha(name, options, 60), (), **settings)
    decoder = ["-c:v", "libvpx-vp9"] * (codec == "vp9")
    pixels = np.frombuffer(ffmpeg(*decoder, "-i", clip, "-s", "8x2", "-pix_fmt", "rgba", "-f", "rawvideo", "-"), "u1")
    assert pixels.reshape(3, 2, 8, 4)[:, 0, [0, -1], 3].ravel() == pytest.approx([255, 255, 60, 255, 60, 255], abs=6)
    assert stream(clip, "v")["codec_name"] == codec and "do not keep" not in caplog.text


@pytest.mark.parametrize(("opacity", "container"), [(255, None), (60, "mp4")])
def test_alpha_that_is_not_used_is_not_missed(caplog, opacity, container):
    (clip,) = split(with_alpha("a.mov", "-c:v png -pix_fmt rgba", opacity), (), container=container)
    assert stream(clip, "v")["codec_name"] == "h264" and ("do not keep: alpha" in caplog.text) == (opacity < 255)


def captions(path):
    with av.open(str(path)) as container:
        found = (frame.side_data.get("A53_CC") for frame in container.decode(video=0))
        return [bytes(data)[1] for data in found if data is not None]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"codec": "hevc"},
        {"codec": "mpeg2video"},
        {"scale": "-2:54"},
        {"fps": 10},
    ],
    ids=str,
)
def test_closed_captions_are_kept_or_named_as_lost(caplog, settings):
    """ATSC A/53 puts them into MPEG-2's user data, before each picture's first slice."""
    first, *pictures = films.encode(Path("a.m2v"), FRAMES[:6]).read_bytes().split(b"\0\0\1\1")
    marked = (b"\0\0\1\xb2GA94\3\x41\xff\xfc%cA\xff\0\0\1\1" % (65 + n) + rest for n, rest in enumerate(pictures))
    ffmpeg("-fflags", "+genpts", "-f", "mpegvideo", "-i", "-", "-c", "copy", "a.ts", data=first + b"".join(marked))
    expected = [[], []] if "fps" in settings else [[65, 66, 67], [68, 69, 70]]
    assert list(map(captions, split("a.ts", (3,), **settings))) == expected
    assert ("do not keep: closed captions" in caplog.text) == ("fps" in settings)


def test_a_subtitle_that_is_not_utf8_is_converted(short, caplog):
    def text(path):
        return ffmpeg("-i", path, "-f", "srt", "-").decode().replace("\r", "").strip()

    line = "Café fermé"
    lines = f"1\n00:00:00,400 --> 00:00:00,800\n{line}\n\n2\n00:00:01,200 --> 00:00:01,600\n"
    Path("a.srt").write_bytes(lines.encode("cp1252") + "naïve\n".encode())
    ffmpeg("-i", short, "-i", "a.srt", "-map", "0:v", "-map", 1, "-c", "copy", "-output_ts_offset", 9, "a.mkv")
    clips = split("a.mkv", container="mp4")
    assert list(map(text, clips)) == [
        f"1\n00:00:00,400 --> 00:00:00,800\n{line}",
        "1\n00:00:00,200 --> 00:00:00,600\nnaïve",
    ]
    assert text(chaptered("a.mkv", container="mp4")) == f"{lines}naïve"
    assert "subtitle track 1 has lines that are not UTF-8" in caplog.text


@pytest.mark.parametrize("container", [None, "mp4"])
def test_a_gif_s_last_frame_keeps_its_delay(short, container):
    ffmpeg("-i", short, "-frames:v", 30, "-final_delay", 300, "a.gif")
    clips = split("a.gif", container=container)
    assert [float(ffprobe(clip, "-show_format")["format"]["duration"]) for clip in clips] == pytest.approx([1, 3.16])
    assert frame_numbers(clips[1]) == list(range(25, 30))


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_cover_art_that_has_lost_its_flag_is_not_the_film(short, caplog, name):
    ffmpeg("-i", short, "-frames:v", 1, "cover.jpg")
    ffmpeg("-i", "cover.jpg", "-i", short, "-map", 0, "-map", 1, "-c", "copy", "-disposition:v:0", 0, name)
    assert list(map(frame_numbers, split(name))) == [list(range(25)), list(range(25, 50))]
    assert "do not keep: cover art" in caplog.text


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.ts", "-c:v mpeg2video -bf 2 -sc_threshold 1000000000"),
        ("a.mp4", "-c:v libx265 -preset ultrafast -x265-params log-level=none:scenecut=0:b-adapt=0:bframes=3"),
        ("a.mkv", "-x264-params open-gop=1:scenecut=0:b-adapt=0:bframes=3"),
    ],
)
def test_a_copy_of_open_gops_loses_no_frame(caplog, name, options):
    def pixels(path):
        return ffmpeg("-i", path, "-fps_mode", "passthrough", "-f", "rawvideo", "-")

    clips = split(films.encode(Path(name), FRAMES, "-g", 18, *options.split()), (18, 35), copy=True)
    assert list(map(frame_numbers, clips)) == [list(range(19)), list(range(18, 37)), list(range(36, 50))]
    assert pixels(clips[1]) in pixels(name) and "lacks" not in caplog.text
    assert "the cut at frame 18 moved to 19" in caplog.text


def test_ffmpeg_s_options_need_no_file_descriptor(short, monkeypatch):
    """On Windows, FFmpeg's libraries cannot see Python's."""
    real = av.open

    def like_windows(file, *arguments, **options):
        assert not str(file).startswith(("pipe:", "fd:"))
        return real(file, *arguments, **options)

    monkeypatch.setattr(av, "open", like_windows)
    assert frame_numbers(split(short, ffmpeg_args="-g 1")[1]) == list(range(25, 50))
