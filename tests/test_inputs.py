"""Numbered pictures, GIFs, pipes, addresses, lists and arrays give what the file gives."""

import io
import shutil
import weakref
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from random import Random

import av
import cv2
import films
import numpy as np
import pytest
import torch
from click.testing import CliRunner
from films import kept

import tpcli
from tpcli.batch.inputs import list_inputs, read_input_list
from tpcli.cli.main import main
from tpcli.core.errors import SettingError, VideoError
from tpcli.core.times import parse_rate, parse_time
from tpcli.video.arrays import Arrays
from tpcli.video.file import VideoFile
from tpcli.video.frames import Needs
from tpcli.video.pipe import Pipe
from tpcli.video.probe import fingerprint

FRAMES = films.numbered(films.cut_together(20, 25, 15))
SHOTS = [(0, 20), (20, 45), (45, 60)]


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    return films.encode(tmp_path_factory.mktemp("short") / "short.mp4", FRAMES, sound="sine=d=2.4")


def clip_frames(folder, suffix):
    return [films.frame_numbers(clip) for clip in sorted(Path(folder).rglob(f"*.{suffix}"))]


def saved(name):
    return tpcli.read_record(f"{name}.tpcli.json")


class TestPictures:
    def write(self, pattern="reel/%04d.png", first=1, frames=FRAMES):
        Path(pattern % first).parent.mkdir(exist_ok=True)
        for number, frame in enumerate(frames, first):
            cv2.imwrite(pattern % number, frame[..., ::-1])

    def test_they_are_segmented_and_read_again_from_their_record(self, run):
        self.write("100%% reel/take_%04d.png", first=1001)
        run("segment", "100% reel/take_%04d.png", "--rate", "23.976")
        record = saved("take")
        assert (kept(record), record.video.rate) == (SHOTS, Fraction(24000, 1001))
        assert record.segments("shot")[1].start == pytest.approx(20 * 1001 / 24000, abs=1e-6)
        run("split", "take.tpcli.json", "--out", "clips", "--container", "mp4")
        assert clip_frames("clips", "mp4") == [list(range(*shot)) for shot in SHOTS]
        assert films.ffprobe("clips/take.shot-001.mp4", "-show_streams")["streams"][0]["r_frame_rate"] == "24000/1001"
        run("split", "take.shot.csv", "--out", "listed", "--start", 45)
        assert clip_frames("listed", "mkv") == [list(range(45, 60))]
        assert "Warning" not in run("export", "take.tpcli.json", "--format", "stills", "--format", "proxy").stderr
        run("export", "take.tpcli.json", "--format", "html")
        assert films.frame_numbers("take.proxy.mp4") == list(range(60))
        assert tpcli.save(record, "saved")[0].name == "take.shot.csv"

    def test_splitting_finds_another_level_at_their_rate(self, encoder):
        self.write(frames=FRAMES[:10])
        (clip,) = tpcli.split(tpcli.segment("reel/%04d.png", rate=12), "clips", "event")
        assert (clip.name, VideoFile(clip).header.rate) == ("reel.event-001.mkv", 12)

    @pytest.mark.parametrize(
        ("pattern", "first"),
        [("%d.png", 999_999_998), ("%010d.png", 1), ("%d.png", 20240101120000), ("%016d.png", 5**20)],
    )
    def test_their_numbers_may_be_long(self, pattern, first):
        self.write(f"reel/{pattern}", first, np.arange(4, dtype=np.uint8).repeat(192).reshape(4, 8, 8, 3))
        pictures = VideoFile(Path("reel", pattern), rate=Fraction(25)).pictures_at(range(4))
        assert [(number, picture.max()) for number, picture in pictures] == [(0, 0), (1, 1), (2, 2), (3, 3)]

    def test_a_late_one_is_found_by_seeking(self):
        frames = np.arange(200, dtype=np.uint8)[:, None, None, None] * np.ones((8, 8, 3), np.uint8)
        self.write("reel/%d.png", first=7, frames=frames)
        pictures = VideoFile(Path("reel/%d.png"), rate=Fraction(25)).pictures_at([3, 150, 199])
        assert [(number, picture.max()) for number, picture in pictures] == [(3, 3), (150, 150), (199, 199)]

    @pytest.mark.parametrize(
        ("suffix", "layout"), [("png", "rgb48be"), ("jpg", "yuvj420p"), ("tif", "rgb48le"), ("dpx", "gbrp10le")]
    )
    def test_every_format_gives_the_cuts_of_the_file(self, short, suffix, layout):
        films.ffmpeg("-i", short, "-pix_fmt", layout, "-q:v", 2, f"%02d.{suffix}")
        assert kept(tpcli.segment(f"%02d.{suffix}", rate=25)) == SHOTS

    @pytest.mark.parametrize(
        ("spoil", "cause"),
        [
            (Path.unlink, "reel/%04d.png: there is a gap in the numbering: 0003.png is missing"),
            (lambda path: cv2.imwrite(str(path), FRAMES[0, :50]), "reel/0003.png: it is 192x50, and the first"),
            (lambda path: path.write_text("notes"), "reel/0003.png: not a readable picture"),
            (lambda path: path.write_text(""), "reel/0003.png: not a readable picture"),
        ],
    )
    def test_a_bad_one_is_named(self, refused, spoil, cause):
        self.write(frames=FRAMES[:5])
        spoil(Path("reel/0003.png"))
        assert cause in refused("segment", "reel/%04d.png", "--rate", 25)
        assert not list(Path().glob("reel.*"))

    def test_a_wrong_command_is_refused(self, refused, short):
        self.write(frames=FRAMES[:2])
        assert "need a frame rate" in refused("segment", "reel/%04d.png")
        assert "no picture has such a name" in refused("segment", "reel/%03d.png", "--rate", 25)
        assert "not a frame rate" in refused("segment", "reel/%04d.png", "--rate", 0)
        assert "have none" in refused("segment", "reel/%04d.png", "--rate", 25, "--format", "chaptered")
        assert "--rate is for numbered pictures" in refused("segment", short, "--rate", 25)

    def test_the_fingerprint_follows_the_pictures(self):
        self.write(frames=FRAMES[:3])
        before = fingerprint(Path("reel/%04d.png"))
        assert fingerprint(shutil.copytree("reel", Path("copy")) / "%04d.png") == before
        self.write(first=2, frames=FRAMES[30:31])
        assert fingerprint(Path("reel/%04d.png")) != before


def test_a_proxy_is_written_beside_the_page_and_named(run, short):
    told = run("segment", short, "--out", "review/page.html", "--proxy").stderr
    assert "review/short.proxy.mp4" in told and films.frame_numbers("review/short.proxy.mp4") == list(range(60))


def test_a_reel_reaches_a_folder_and_standard_output(run, short):
    run("segment", short, "--format", "edl", "--reel", "A001")
    printed = run("segment", short, "--format", "edl", "--reel", "A001", "--out", "-").stdout
    assert printed == Path("short.shot.edl").read_text() and printed.count(" A001 ") == 3


def test_a_gif_is_found_in_a_folder_and_keeps_each_frames_delay():
    Path("in").mkdir()
    slowed = "setpts='(N+2*max(0,N-30))/25/TB'"  # 4 hundredths each, and 12 from frame 30 on
    films.encode(Path("in/a.gif"), FRAMES, "-pix_fmt", "rgb8", "-vf", slowed, "-fps_mode", "vfr")
    (job,) = list_inputs(["in"])
    record = tpcli.segment(job.video)
    assert kept(record) == SHOTS and [shot.start for shot in record.segments("shot")] == [0, 0.8, 3.0]
    assert [films.frame_numbers(clip) for clip in tpcli.split(record, "clips")] == [list(range(*s)) for s in SHOTS]


class TestPipe:
    def piped(self, content, *arguments, status=0):
        result = CliRunner().invoke(main, ["segment", "-", *arguments], content, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def remuxed(self, video, muxer):
        options = ["-an"] if muxer == "yuv4mpegpipe" else ["-c", "copy"]
        return video.read_bytes() if muxer == "mp4" else films.ffmpeg("-i", video, *options, "-f", muxer, "-")

    @pytest.mark.parametrize("muxer", ["mp4", "matroska", "mpegts", "nut", "yuv4mpegpipe"])
    def test_it_gives_the_frames_and_the_audio_of_the_file(self, short, muxer, caplog):
        Path("file").write_bytes(content := self.remuxed(short, muxer))
        pipe, file = Pipe(io.BytesIO(content), io.BytesIO(), None), VideoFile(Path("file"))
        frames, expected = (list(source.frames(Needs(audio_track=0))) for source in (pipe, file))
        assert len(frames) == 60 and not caplog.messages and not pipe.ending.cut_short
        np.testing.assert_equal(frames, expected)
        assert muxer == "yuv4mpegpipe" or frames[30].audio.max() > 0.1

    def test_its_record_cuts_the_file_that_is_named_later(self, run, refused, short, movie):
        self.piped(short.read_bytes(), "--start", "10")
        assert kept(saved("stdin")) == [(10, 20), *SHOTS[1:]]
        assert "came from stdin" in refused("split", "--out", "clips")
        assert "it has 150 frames" in refused("split", "stdin.tpcli.json", "--video", movie, "--out", "clips")
        run("split", "stdin.tpcli.json", "--video", short, "--out", "clips", "--start", 45)
        assert clip_frames("clips", "mp4") == [list(range(45, 60))]

    @pytest.mark.parametrize("muxer", ["matroska", "mpegts", "nut", "yuv4mpegpipe"])
    def test_one_that_ends_early_fails_and_saves_what_came(self, short, muxer):
        content = self.remuxed(short, muxer)
        (line,) = self.piped(content[: len(content) * 2 // 3 + 1], "-q", status=1).stderr.splitlines()
        assert "stdin: cut short: it ends at 1." in line and kept(saved("stdin"))[0] == (0, 20)

    def test_what_it_cannot_give_is_refused_before_it_is_read(self):
        for name in ("clips", "stills", "html", "otio"):
            assert f"{name} must read the video again" in self.piped(b"", "--format", name, status=1).stderr
        assert "only input" in self.piped(b"", "a.mp4", status=1).stderr
        assert not list(Path().iterdir())

    def test_what_is_no_video_is_refused(self, short):
        causes = {b"": "is empty", b"notes\n" * 99: "not a readable video", short.read_bytes()[:9000]: "cut short"}
        causes[f"ffconcat version 1.0\nfile {short}\n".encode()] = "a playlist"
        for content, cause in causes.items():
            (line,) = self.piped(content, status=1).stderr.splitlines()
            assert line.startswith("Error: stdin: ") and cause in line

    def test_it_is_read_a_bounded_way_ahead_even_if_its_audio_ends_early(self):
        inputs = ["-f", "lavfi", "-i", "testsrc=s=64x36:r=5:d=100", "-f", "lavfi", "-i", "sine=d=3"]
        content = films.ffmpeg(*inputs, "-c:v", "rawvideo", "-c:a", "pcm_s16le", "-f", "nut", "-")
        pipe, head = io.BytesIO(content), io.BytesIO()
        frames = Pipe(pipe, head, None).frames(Needs(audio_track=0))
        ahead = [100 * pipe.tell() / len(content) - frame.time for frame in frames]  # about, in seconds
        assert len(ahead) == 500 and max(ahead) < 25 and len(head.getvalue()) < len(content) / 4


class TestList:
    def test_it_reads_the_same_however_it_was_saved(self):
        random, names = Random(0), ["a.mp4", "in/café 1.mov", "it's, b;c.mkv", "https://127.0.0.1/a.mp4#t"]
        for _ in range(200):
            lines = []
            for name in names:
                lines += random.choices(["", " \t", "# a note"], k=random.randint(0, 2))
                quote = random.choice(["", '"', "'"])
                lines.append(random.choice(["", " "]) + quote + name + quote + random.choice(["", " ", "\t"]))
            text = random.choice(["\n", "\r\n", "\r"]).join([*lines, *[""] * random.randint(0, 2)])
            Path("list").write_bytes(text.encode(random.choice(["utf-8", "utf-8-sig"])))
            assert read_input_list("list") == names

    @pytest.mark.linux
    def test_a_file_may_really_have_an_odd_name(self):
        names = ["#1.mp4", " a.mp4", "caf\udce9.mp4"]
        for name in names:
            Path(name).touch()
        Path("list").write_text("\n".join(names), errors="surrogateescape")
        assert read_input_list("list") == names

    def test_a_closed_standard_input_is_refused(self, monkeypatch):
        monkeypatch.setattr("sys.stdin", None)
        with pytest.raises(SettingError, match="standard input is closed"):
            read_input_list("-")

    def test_what_is_no_list_is_refused(self, refused, short):
        Path("empty").write_text("\n# none\n")
        Path("wide").write_text("a.mp4\n", "utf-16")
        for name, cause in {"empty": "lists no video", "wide": "UTF-8", short: "UTF-8", "gone": "No such file"}.items():
            line = refused("segment", "--from-list", name)
            assert line.startswith(f"Error: {name}: ") and cause in line


class TestArrays:
    def test_they_give_the_record_of_the_file(self, short):
        def refilled():
            buffer = np.empty_like(FRAMES[0])
            for frame in decoded:
                buffer[:] = frame
                yield buffer

        with av.open(str(short)) as container:
            decoded = np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])
        channels_first = torch.from_numpy(decoded).permute(0, 3, 1, 2).contiguous()
        records = [tpcli.segment(frames, rate=25) for frames in (refilled(), channels_first.permute(0, 2, 3, 1))]
        assert records[0] == records[1] and kept(records[0]) == SHOTS
        assert records[0].segments("shot") == tpcli.segment(short).segments("shot")
        assert [path.name for path in tpcli.save(records[0])] == ["frames.shot.csv", "frames.tpcli.json"]
        with pytest.raises(VideoError, match="frames: this needs the video again"):
            tpcli.save(records[0], formats=["stills"])

    @pytest.mark.parametrize(
        ("frames", "cause"),
        [
            ([], "there are none"),
            (FRAMES[0], r"frame 0 is uint8 \[192, 3\]"),
            (FRAMES[:2] / 255, r"frame 0 is float64 \[108, 192, 3\]"),
            (torch.zeros(2, 3, 8, 8, dtype=torch.uint8), r"frame 0 is uint8 \[3, 8, 8\]"),
            ([FRAMES[0], FRAMES[0, :50]], "frame 1 is 192x50, and those before it are 192x108"),
            ([FRAMES[0], None], "frame 1 is of type NoneType"),
            ([np.broadcast_to(np.uint8(0), (9000, 9000, 3))], "more pixels than"),
            (5, "not of type int"),
        ],
    )
    def test_wrong_ones_are_refused(self, frames, cause):
        with pytest.raises(VideoError, match=cause):
            tpcli.segment(frames, rate=25)

    def test_they_need_a_rate_and_a_file_takes_none(self, short):
        with pytest.raises(SettingError, match="need a frame rate"):
            tpcli.segment(FRAMES)
        with pytest.raises(SettingError, match="has its own frame rate"):
            tpcli.segment(short, rate=25)

    def test_they_are_taken_as_needed_and_not_held(self):
        def arrays():
            for _ in range(50):
                array = FRAMES[0].copy()
                alive.append(weakref.ref(array))
                yield array

        alive = []
        for frame in Arrays(arrays(), Fraction(25)).frames(Needs()):
            assert len(alive) == frame.number + 1 and sum(array() is not None for array in alive) <= 1
        assert len(alive) == 50


def test_times_with_units():
    typed = {"2m": 120, "1m30s": 90, "1h": 3600, "1H 2min 3.5s": 3723.5, "1.5m": 90, "500ms": 0.5, "1s500ms": 1.5}
    assert {text: parse_time(text) for text in typed} == {text: ("seconds", value) for text, value in typed.items()}
    for text in ("", "m", "1m30", "30s1m", "1m1m", "-2m"):
        with pytest.raises(SettingError, match="is not a time"):
            parse_time(text)
    random = Random(0)
    for _ in range(300):
        parts = [(random.randrange(200), unit) for unit in "hms" if random.random() < 0.7] or [(1, "m")]
        text = random.choice(["", " "]).join(f"{count}{unit}" for count, unit in parts)
        assert parse_time(text).value == sum(count * {"h": 3600, "m": 60, "s": 1}[unit] for count, unit in parts)


def test_rates():
    ntsc = {"23.976": 24, "23.98": 24, 29.97: 30, 30000 / 1001: 30, "60000/1001": 60, Fraction(24000, 1001): 24}
    assert all(parse_rate(typed) == Fraction(base * 1000, 1001) for typed, base in ntsc.items())
    assert [parse_rate(typed) for typed in (24, "25 fps", 12.5, "1/2", 1, "6")] == [24, 25, 12.5, 0.5, 1, 6]
    random, taken = Random(0), 0
    for _ in range(2000):
        with suppress(SettingError):
            assert 0 < parse_rate("".join(random.choices("00129./-e ", k=random.randint(0, 6)))) <= 1000
            taken += 1
    assert 100 < taken < 1000
