"""Where clips must agree with ffmpeg's versions, its encoders and other players."""

import os
from pathlib import Path

import av
import films
import numpy as np
import pytest

import tpcli
from tpcli import ClipSettings, TpcliError
from tpcli.clips.program import require_ffmpeg
from tpcli.video.file import VideoFile

RATE = 48_000


def split(video, out="clips", **settings):
    return tpcli.split(films.record_of(video, ()), out, clips=ClipSettings(**settings))[0]


def picture(path):
    return films.ffprobe(path, "-show_streams")["streams"][0]


@pytest.mark.parametrize(
    ("name", "options", "container", "tag"),
    [
        ("a.mp4", "-c:v libx265 -x265-params log-level=none -tag:v hvc1", None, "hvc1"),
        ("a.mp4", "-c:v libx265 -x265-params log-level=none -tag:v hev1", None, "hev1"),
        ("a.mkv", "-c:v libx265 -x265-params log-level=none", "mov", "hvc1"),
        ("a.mov", "-c:v prores_ks -profile:v proxy -pix_fmt yuv422p10le", None, "apco"),
        ("a.mov", "-c:v prores_ks -profile:v 4444 -pix_fmt yuv444p10le", None, "ap4h"),
        ("a.mov", "-c:v prores_ks -profile:v lt -pix_fmt yuv422p10le", "mkv", "apcs"),
        ("a.mov", "-c:v prores_ks -profile:v proxy -pix_fmt yuv422p10le", "mxf", "apco"),
        ("a.mov", "-c:v mpeg2video -tag:v xdv7", None, "xdv7"),
        ("a.avi", "-c:v mpeg4 -tag:v XVID", None, "XVID"),
    ],
)
def test_a_stream_copy_has_the_right_codec_tag(name, options, container, tag):
    clip = split(films.encode(Path(name), films.shot(0, 5), *options.split()), copy=True, container=container)
    assert picture(clip)["codec_tag_string"] == tag
    assert len(films.frame_numbers(clip)) == 5


@pytest.mark.parametrize("codec", ["av1", "vp9", "h264", "hevc"])
def test_crf_0_is_the_best_quality(codec):
    video = films.encode(Path("a.mp4"), films.shot(0, 5))
    best, good = (split(video, str(crf), codec=codec, crf=crf).stat().st_size for crf in (0, 20))
    assert best > good


def with_tones(speakers):
    """A QuickTime file with a tone in each channel, lowest in the first, and these speakers' labels in `chan`."""
    count = speakers if isinstance(speakers, int) else len(speakers)
    tones = 0.3 * np.sin(2 * np.pi * np.outer(np.arange(RATE) / RATE, 40 + 10 * np.arange(count)))
    silent = films.encode(Path("silent.mp4"), films.shot(0, 25))
    with av.open(silent) as source, av.open("a.mov", "w") as output:
        layout = av.AudioLayout(f"{count} channels" if isinstance(speakers, int) else "+".join(speakers))
        video = output.add_stream_from_template(source.streams.video[0])
        audio = output.add_stream("pcm_f32le", RATE, layout=layout)
        for packet in source.demux():
            if packet.size:
                packet.stream = video
                output.mux(packet)
        frame = av.AudioFrame("flt", layout, RATE)
        frame.planes[0].update(tones.astype(np.float32).tobytes())
        frame.sample_rate, frame.pts = RATE, 0
        output.mux(audio.encode(frame))
    return Path("a.mov")


def tones_in(clip):
    """Which of the source's channels each of the clip's holds."""
    channels = films.ffprobe(clip, "-show_streams")["streams"][1]["channels"]
    samples = np.frombuffer(films.ffmpeg("-i", clip, "-f", "f32le", "-"), np.float32).reshape(-1, channels)
    spectra = np.abs(np.fft.rfft(samples[:RATE].T, RATE))
    return [round((spectrum.argmax() - 40) / 10) if spectrum.max() > 3000 else None for spectrum in spectra]


@pytest.mark.parametrize("container", ["mp4", "webm"])
@pytest.mark.parametrize(
    ("speakers", "order"),
    [
        ("FL", [0]),
        ("DL DR", [0, 1]),
        ("FL FC FR BL BR LFE", [0, 2, 1, 5, 3, 4]),
        ("FL FR FC LFE SL SR BL BR", [0, 1, 2, 3, 6, 7, 4, 5]),
        ("FL FR FC LFE SL SR DL DR", [0, 1, 2, 3, 4, 5, 6, 7]),
    ],
)
def test_every_channel_reaches_its_speaker(caplog, speakers, order, container):
    assert tones_in(split(with_tones(speakers.split()), container=container)) == order
    assert ("speaker positions" in caplog.text) == speakers.endswith("SR DL DR")


@pytest.mark.parametrize("container", ["mp4", "webm", "mkv", "mov"])
@pytest.mark.parametrize("count", [10, 16])
def test_more_than_eight_channels_are_kept(count, container):
    video = with_tones(count)
    if container in ("mkv", "mov"):  # PCM would simply stay PCM
        films.ffmpeg("-i", video, "-c:v", "copy", "-c:a", "libopus", "-mapping_family", 255, video := Path("b.mkv"))
    assert tones_in(split(video, container=container)) == list(range(count))


def test_a_transport_stream_refuses_more_than_eight_channels():
    with pytest.raises(TpcliError, match="ts cannot hold 16 audio channels; pass --container mov or mkv"):
        split(with_tones(16), container="ts")


def stand_in(monkeypatch, version, library):
    banner = f"ffmpeg version {version} Copyright\nlibavutil      56. 70.100\nlibavformat    {library}.100"
    Path("ffmpeg").write_text(f"#!/bin/sh\necho '{banner}'\n")
    Path("ffmpeg").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=os.pathsep)


@pytest.mark.parametrize(("version", "library"), [("4.4.2-0ubuntu0.22.04.1", "58. 76"), ("5.0.1", "59. 16")])
@pytest.mark.linux
def test_an_old_ffmpeg_is_refused_before_any_work(refused, movie, monkeypatch, version, library):
    stand_in(monkeypatch, version, library)
    assert f"clips need ffmpeg 5.1 or newer, and this is {version};" in refused("segment", movie, "--format", "clips")
    assert not Path("movie.tpcli.json").exists()


@pytest.mark.linux
def test_a_build_from_git_is_judged_by_its_libraries(monkeypatch):
    stand_in(monkeypatch, "N-118000-g1a2b3c4", "61.  9")
    require_ffmpeg()
    stand_in(monkeypatch, "N-99000-g1a2b3c4", "58. 50")
    with pytest.raises(TpcliError, match="this is N-99000"):
        require_ffmpeg()


@pytest.mark.parametrize("copy", [False, True])
@pytest.mark.linux
def test_tags_that_are_not_utf8_stop_nothing(copy):
    latin = os.fsdecode(b"title=caf\xe9")
    video = films.encode(Path("a.mkv"), films.shot(0, 5), "-metadata", latin, "-metadata:s:v", latin)
    assert len(list(VideoFile(split(video, copy=copy)).images([range(5)]))) == 5
