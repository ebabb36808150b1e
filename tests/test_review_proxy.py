"""The review page's playable copy."""

from dataclasses import replace
from pathlib import Path

import films
import numpy as np
import pytest
from films import VARIABLE, record_of

from tpcli.core.errors import OutputError, VideoError
from tpcli.export.review.proxy import write_proxy
from tpcli.video.file import VideoFile

PROXY = Path("a.proxy.mp4")
BEEP = "aevalsrc='if(gte(t,1),sin(2*PI*440*t),0)':s=48000:d=2.8"  # from one second in
MASTERS = {
    "prores.mov": ["-c:v", "prores_ks", "-pix_fmt", "yuv422p10le", "-c:a", "pcm_s24le"],
    "broadcast.mxf": ["-c:v", "mpeg2video", "-bf", "2"],
    "late.mkv": [*VARIABLE, "-output_ts_offset", "7", "-c:a", "flac"],
}


def times(path):
    timeline = VideoFile(path).decoded_timeline()
    return [timeline.time(frame) for frame in range(len(timeline) + 1)]


@pytest.mark.parametrize("name", MASTERS)
def test_a_proxy_has_the_same_frames_and_audio_at_the_same_times(name):
    master = films.encode(Path(name), films.numbered(films.cut_together(37, 33)), *MASTERS[name], sound=BEEP)
    write_proxy(record_of(master, ()).video, PROXY)
    picture, audio = films.ffprobe(PROXY, "-show_streams")["streams"]
    assert (picture["codec_name"], picture["pix_fmt"], audio["codec_name"]) == ("h264", "yuv420p", "aac")
    assert float(picture["start_time"]) == 0
    assert films.frame_numbers(PROXY) == [*range(70)]
    assert times(PROXY) == pytest.approx(times(master), abs=1e-4)
    samples = np.frombuffer(films.ffmpeg("-i", PROXY, "-f", "f32le", "-ar", 8000, "-"), np.float32)
    assert np.argmax(np.abs(samples) > 0.3) / 8000 == pytest.approx(1, abs=0.005)


def test_a_proxy_is_small_with_square_pixels_and_true_colours():
    source = ["-f", "lavfi", "-i", "color=0xC03020:s=1440x1080:d=0.2", "-vf", "setsar=4/3"]
    films.ffmpeg(*source, "-c:v", "mpeg2video", "wide.mov")
    write_proxy(record_of(Path("wide.mov"), ()).video, PROXY)
    (picture,) = films.ffprobe(PROXY, "-show_streams")["streams"]
    assert (picture["width"], picture["height"]) == (640, 360)
    pixel = films.ffmpeg("-i", PROXY, "-frames:v", 1, "-f", "rawvideo", "-pix_fmt", "rgb24", "-")[:3]
    assert list(pixel) == pytest.approx([0xC0, 0x30, 0x20], abs=5)


def test_no_proxy_is_left_of_a_video_that_has_changed(movie):
    with pytest.raises(VideoError, match="it has 150 frames, and its record 140"):
        write_proxy(replace(record_of(movie).video, frames=140), PROXY)
    assert list(Path().iterdir()) == []


def test_a_proxy_never_replaces_its_video(movie):
    with pytest.raises(OutputError, match="cannot take the place of its own video"):
        write_proxy(record_of(movie).video, movie)
