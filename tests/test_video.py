"""One film with known cuts, in every form that people have: its boundaries, its clips, and what damage does."""

import logging
from fractions import Fraction
from functools import cache
from pathlib import Path
from random import Random

import av
import films
import numpy as np
import pytest

import tpcli
from tpcli.core.record_json import read_record
from tpcli.video.file import VideoFile

SHOTS = [list(range(37)), list(range(37, 90)), list(range(90, 150))]
NTSC = "30000/1001"
MPEG2 = "-c:v mpeg2video -bf 2"
H264 = "-c:v libx264 -preset veryfast"
HEVC = "-c:v libx265 -preset ultrafast -x265-params log-level=none"
HDR = "-pix_fmt yuv420p10le -color_primaries bt2020 -colorspace bt2020nc -color_trc"
# ffmpeg 7.1 gives it no duration, and then writes an edit list that hides it.
LAST_FRAME_LASTS = r"-bsf:v setts=pts=PTS:dts=DTS:duration=max(DURATION\,0.04/TB)"
INTERLACED = "-flags +ildct+ilme -vf setfield=tff"


@cache
def film():
    return films.numbered(films.cut_together(37, 53, 60))


def encode(name, options="", rate="25", frames=None):
    frames = film() if frames is None else frames
    sound = f"sine=r=48000:d={float(len(frames) / Fraction(rate))}"
    return films.encode(Path(name), frames, *options.split(), rate=rate, sound=sound)


def remuxed(name, *arguments):
    films.ffmpeg(*arguments, "-c", "copy", name)
    return Path(name)


def edit_list():
    """Its packets begin 20 frames before its first picture."""
    longer = encode("longer.mp4", frames=np.concatenate([films.shot(9, 20), film()]))
    return remuxed("a.mp4", "-ss", "0.8", "-i", longer)


def cover_art():
    """An ID3 tag's picture becomes the first stream. ffmpeg's own muxers always put it last."""
    jpeg = films.ffmpeg("-f", "lavfi", "-i", "color=red:s=64x64", "-frames:v", 1, "-f", "mjpeg", "-")
    Path("cover.jpg").write_bytes(jpeg)
    arguments = ["-i", encode("plain.mp4"), "-i", "cover.jpg", "-map", "0", "-map", "1"]
    data = remuxed("a.mp4", *arguments, "-disposition:v:1", "attached_pic").read_bytes()
    tracks, tags = data.index(b"trak", data.rindex(b"moov")) - 4, data.rindex(b"udta") - 4
    Path("a.mp4").write_bytes(data[:tracks] + data[tags:] + data[tracks:tags])
    assert films.ffprobe("a.mp4", "-show_streams")["streams"][0]["disposition"]["attached_pic"]
    return Path("a.mp4")


def joined(second_options):
    """Two recordings end to end, which meet in the middle of the second shot."""
    options = f"{H264} -mpegts_flags initial_discontinuity"
    parts = [
        encode("1.ts", options, frames=film()[:60]),
        encode("2.ts", f"{options} {second_options}", frames=film()[60:]),
    ]
    Path("a.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    return Path("a.ts")


def black_bars():
    frames = films.cut_together(37, 53, 60)
    frames[:, :22] = frames[:, -22:] = frames[:, :, :24] = frames[:, :, -24:] = 0
    return encode("a.mp4", frames=films.numbered(frames))


def wrong_count():
    data = bytearray(encode("a.avi", "-c:v mjpeg -pix_fmt yuvj420p -an").read_bytes())
    for place in (data.index(b"avih") + 24, data.index(b"strh") + 40):
        data[place : place + 4] = (40).to_bytes(4, "little")
    Path("a.avi").write_bytes(data)
    assert films.ffprobe("a.avi", "-show_streams")["streams"][0]["nb_frames"] == "40"
    return Path("a.avi")


FORMS = {
    "H.264 at 23.976": ("a.mp4", "", "24000/1001"),
    "offset at 29.97": ("a.mkv", "-output_ts_offset 5000", NTSC),
    "offset in MP4": ("a.mp4", "-output_ts_offset 100", NTSC),
    "variable rate": ("a.mp4", " ".join([*films.VARIABLE, LAST_FRAME_LASTS])),
    "variable rate in MKV": ("a.mkv", " ".join(films.VARIABLE)),
    "edit list": edit_list,
    "cover art first": cover_art,
    "rotation": lambda: films.rotated(encode("plain.mp4"), "a.mov", 90),
    "interlaced TS": ("a.ts", f"{H264} {INTERLACED}", NTSC),
    "TS whose clock wraps": ("a.ts", "-output_ts_offset 95440"),
    "10-bit H.264": ("a.mkv", "-pix_fmt yuv420p10le"),
    "HEVC in PQ": ("a.mp4", f"{HEVC} {HDR} smpte2084"),
    "HEVC in HLG": ("a.mov", f"{HEVC} {HDR} arib-std-b67"),
    "AV1": ("a.mp4", "-c:v libaom-av1 -usage realtime -cpu-used 8"),
    "VP9 of odd size": ("a.webm", "-s 193x109 -deadline realtime -cpu-used 8"),
    "H.264 of odd size": ("a.mp4", "-s 193x109 -pix_fmt yuv444p"),
    "ProRes": ("a.mov", "-c:v prores -pix_fmt yuv422p10le -c:a pcm_s24le"),
    "DNxHR in MXF": ("a.mxf", "-c:v dnxhd -profile:v dnxhr_lb -s 256x144 -pix_fmt yuv422p"),
    "MPEG-2 in MXF": ("a.mxf", f"{MPEG2} -g 12", NTSC),
    "interlaced VOB": ("a.vob", f"{MPEG2} {INTERLACED} -g 15 -c:a ac3", NTSC),
    "MPEG-4 in AVI": ("a.avi", "-c:v mpeg4 -bf 2 -c:a pcm_s16le"),
    "H.264 in AVI": ("a.avi", f"{H264} -c:a pcm_s16le"),
    "size change": lambda: joined("-s 384x216 -output_ts_offset 2.4"),
    "clock reset": lambda: joined(""),
    "black bars": black_bars,
    "wrong frame count": wrong_count,
}


@pytest.mark.parametrize("form", FORMS)
def test_boundaries_and_clips_are_exact(form, caplog):
    caplog.set_level(logging.WARNING)
    recipe = FORMS[form]
    video = recipe() if callable(recipe) else encode(*recipe)
    rate = Fraction(recipe[2] if not callable(recipe) and recipe[2:] else 25)
    times = [0, 1.48, 6.8] if "variable" in form else [0, float(37 / rate), float(90 / rate)]

    record = tpcli.segment(video)
    assert films.kept(record) == [(0, 37), (37, 90), (90, 150)]
    assert [segment.start for segment in record.segments("shot")] == pytest.approx(times, abs=0.001)
    assert (record.video.rate, record.video.variable_rate) == (rate, "variable" in form)
    assert caplog.text == ""

    clips = tpcli.split(record, "clips")
    assert [films.frame_numbers(clip) for clip in clips] == SHOTS
    assert {clip.suffix for clip in clips} == {".mkv" if video.suffix == ".vob" else video.suffix}
    lost = [message.partition(": ")[2] for message in caplog.messages]
    assert lost == ["its mp4 clips do not keep: cover art"] * (form == "cover art first")
    assert films.record_of(clips[1], ()).video.origin == pytest.approx(0, abs=0.025 if video.suffix == ".ts" else 0)
    length = float(films.ffprobe(clips[1], "-show_format")["format"]["duration"])
    assert length == pytest.approx(times[2] - times[1], abs=0.045)  # two blocks of AAC

    # A later part alone is reached by a seek.
    (last,) = tpcli.split(record, "last", controls=tpcli.Controls(start=140))
    assert films.frame_numbers(last) == list(range(140, 150))
    assert films.kept(tpcli.segment(video, controls=tpcli.Controls(start=70, end=120))) == [(70, 90), (90, 120)]


@pytest.mark.parametrize(("name", "codec", "clock"), [("a.webm", "libvpx", 1000), ("a.mp4", "libx264", 90_000)])
def test_a_screen_recording_gets_a_rate_that_timecode_can_count_by(name, codec, clock):
    stamps = np.random.default_rng(0).integers(clock // 50, clock // 21, 150).cumsum()
    with av.open(name, "w") as output:
        stream = output.add_stream(codec, clock, width=films.WIDTH, height=films.HEIGHT, bit_rate=10**8)
        for picture, stamp in zip(film(), stamps.tolist(), strict=True):
            frame = av.VideoFrame.from_ndarray(picture)
            frame.pts = stamp
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    record = tpcli.segment(name)
    assert record.video.rate in (29, 30) and record.video.variable_rate
    times = [segment.start for segment in record.segments("shot")]
    assert times == pytest.approx((stamps[[0, 37, 90]] - stamps[0]) / clock, abs=1e-6)


def test_the_fields_of_one_frame_may_lie_in_two_shots():
    fields = np.concatenate([films.shot(0, 75, 0.5), films.shot(1, 85, 0.5)])
    frames = fields[::2].copy()
    frames[:, 1::2] = fields[1::2, 1::2]
    assert films.kept(tpcli.segment(encode("a.ts", INTERLACED, frames=frames))) == [(0, 38), (38, 80)]


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_pictures_are_turned_as_ffmpeg_turns_them(movie, degrees):
    video = films.rotated(movie, "a.mp4", degrees)
    ((_, picture),) = VideoFile(video).pictures_at([0])
    theirs = films.ffmpeg("-i", video, "-frames:v", 1, "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
    assert picture.shape == ((108, 192, 3) if degrees == 180 else (192, 108, 3))
    assert np.abs(picture.ravel() - np.frombuffer(theirs, np.uint8).astype(int)).mean() < 4


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_one_frame(name):
    record = tpcli.segment(films.encode(Path(name), film()[5:6]))
    assert (films.kept(record), record.video.duration) == ([(0, 1)], 0.04)
    assert [films.frame_numbers(clip) for clip in tpcli.split(record, "clips")] == [[5]]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_damage_in_the_middle_is_passed_over_and_placed(run, name):
    video = encode(name, "-g 10 -bf 0 -an")
    packets = films.ffprobe(video, "-show_packets")["packets"]
    data, first, last = bytearray(video.read_bytes()), int(packets[60]["pos"]) + 200, int(packets[64]["pos"])
    data[first:last] = Random(0).randbytes(last - first)
    video.write_bytes(data)
    (warning,) = [line for line in run("segment", video).stderr.splitlines() if "Warning" in line]
    assert f"{name}: damaged near 2." in warning
    record = read_record(Path("a.tpcli.json"))
    if name != "a.avi":  # which has no timestamps, so that what follows a hole comes early
        assert {1.48, 3.6} <= {boundary.time for boundary in record.levels["shot"].boundaries}
    clips = [films.frame_numbers(clip) for clip in tpcli.split(record, "clips")]
    assert (clips[0], clips[-1], sum(map(len, clips))) == (SHOTS[0], SHOTS[2], record.video.frames)


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", "-movflags +faststart"), ("a.mkv", ""), ("a.avi", ""), ("a.mxf", "-c:v mpeg2video"), ("a.ts", "")],
)
def test_a_truncated_file_gives_what_can_be_read(run, name, options):
    video = encode(name, f"-bf 0 {options}")
    packet = films.ffprobe(video, "-select_streams", "v", "-show_packets")["packets"][120]
    video.write_bytes(video.read_bytes()[: int(packet["pos"]) + int(packet["size"]) // 2])
    (warning,) = [line for line in run("segment", video, status=1).stderr.splitlines() if "Warning" in line]
    assert f"{name}: cut short: it ends at 4.8" in warning
    clips = [films.frame_numbers(clip) for clip in tpcli.split(video, "clips")]
    assert clips[:2] == SHOTS[:2] and clips[2][:30] == SHOTS[2][:30] and len(clips[2]) <= 31


def test_what_has_no_picture_is_refused_by_name(refused, movie):
    films.ffmpeg("-i", movie, "-frames:v", 1, "still.png")
    films.ffmpeg("-i", movie, "-i", "still.png", "-map", "0:a", "-map", "1", "-c:v", "copy", "song.mp3")
    Path("empty.mp4").touch()
    Path("notes.mp4").write_text("notes\n" * 99)
    Path("unfinished.mp4").write_bytes(movie.read_bytes()[:30_000])
    causes = {
        "still.png": "no moving picture",
        "song.mp3": "no picture for",
        "empty.mp4": "is empty",
        "notes.mp4": "not a readable video",
        "unfinished.mp4": "cut short",
        "absent.mp4": "no such file",
    }
    for name, cause in causes.items():
        line = refused("split", name, "--out", "clips")
        assert line.startswith(f"Error: {name}: ") and cause in line
    assert not Path("clips").exists()


def test_a_picture_past_the_limit_is_refused(refused):
    Path("huge.y4m").write_bytes(b"YUV4MPEG2 W9000 H9000 F25:1 C420\nFRAME\n")
    assert "9000x9000, has more pixels than 8192x8192" in refused("segment", "huge.y4m")
