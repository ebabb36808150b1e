"""Faults that once passed without a word, or with the wrong one."""

import errno
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import fields
from pathlib import Path

import films
import numpy as np
import pytest
from batches import eventually

import tpcli
from tpcli.batch.inputs import list_inputs
from tpcli.batch.reorder_buffer import ReorderBuffer
from tpcli.clips import writing as clips
from tpcli.core.errors import OutputError, VideoError
from tpcli.core.files import scratch_folder
from tpcli.detection.choices import choose_track
from tpcli.detection.excerpts import CUE_REACH, with_context
from tpcli.export.formats import FORMATS
from tpcli.features import frame_cues, sample_cues
from tpcli.features.extractors import needs_of
from tpcli.model.zoo import DEFAULT_MODELS, find_model, read_preset
from tpcli.video.file import VideoFile
from tpcli.video.folders import find_videos
from tpcli.video.frames import Needs
from tpcli.video.probe import fingerprint, probe

needs_full_disk = pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


class TestFolders:
    def test_linked_ones_are_searched_once_and_loops_end(self):
        touch("in/z/a.mp4", "elsewhere/deep/b.mp4", "beside.mp4")
        links = {"in/alias": "z", "in/more": "../elsewhere", "in/z/up": "../..", "elsewhere/back": "../in"}
        for link, target in links.items():
            Path(link).symlink_to(target)
        assert [(job.video, job.folder) for job in list_inputs(["in"])] == [
            ("in/more/deep/b.mp4", "more/deep"),
            ("in/z/a.mp4", "z"),
        ]

    def test_what_cannot_be_searched_and_a_playlist_count_as_failed(self, run, movie, monkeypatch):
        def scandir(path):  # root may read any folder
            if str(path) == "in/locked":
                raise PermissionError(errno.EACCES, "Permission denied")
            return real(path)

        touch("in/locked/a.mp4")
        shutil.copy(movie, "in/film")
        Path("in/list.mp4").write_text("ffconcat version 1.0\nfile film\n")
        Path("in/nas").symlink_to("unmounted")
        real = os.scandir
        monkeypatch.setattr(os, "scandir", scandir)
        result = run("segment", "in", "--out", "out", status=1)
        assert "0 done, 0 skipped, 3 failed" in result.stdout
        assert result.stderr.splitlines()[:3] == [
            "Error: in/list.mp4: not a video but a playlist, which is followed only if it is named as an input",
            "Error: in/nas: cannot follow this link to unmounted",
            "Error: in/locked: cannot search this folder: Permission denied",
        ]
        assert find_videos(Path("in")) == []


@pytest.mark.parametrize("name", ["list.m3u8", "list.ffconcat", "list.mp4"])
def test_a_named_playlist_is_followed_and_its_files_are_fingerprinted(movie, name):
    hls = ["-f", "hls", "-hls_time", 1, "-hls_playlist_type", "vod", "-hls_segment_filename", "part%d.ts"]
    films.ffmpeg("-i", movie, "-c", "copy", *hls, "list.m3u8")
    parts = sorted(Path().glob("part*.ts"))
    if name != "list.m3u8":
        Path(name).write_text("ffconcat version 1.0\n" + "".join(f"file '{part}'\n" for part in parts))
    assert len(VideoFile(Path(name)).decoded_timeline()) == 150
    before = fingerprint(Path(name))
    shutil.copy(parts[0], parts[1])
    assert fingerprint(Path(name)) != before
    parts[1].unlink()
    with pytest.raises(VideoError, match=f"{name}: it lists part1.ts, which is not there"):
        probe(Path(name))


def test_two_splits_at_once_take_turns(movie, caplog):
    record, last = films.record_of(movie), tpcli.Controls(start=140)
    Path("out").mkdir()
    with ThreadPoolExecutor(2) as pool:
        with scratch_folder(Path("out"), "movie.shot") as scratch:
            splits = [pool.submit(tpcli.split, record, "out", controls=last) for _ in range(2)]
            assert eventually(lambda: caplog.text.count("another tpcli is writing movie.shot there") == 2)
            assert scratch.exists()
        (first,), (second,) = (split.result() for split in splits)
    assert first == second and films.frame_numbers(first) == [*range(140, 150)]
    assert sorted(path.name for path in Path("out").iterdir()) == [".tpcli-written", first.name]


@pytest.mark.linux
def test_a_name_that_is_not_utf_8(run, movie):
    name = os.fsdecode(b"caf\xe9")
    films.ffmpeg("-i", movie, "-c", "copy", "-t", 2, f"{name}.mp4")
    Path(f"{name}.srt").write_text("00:00:00 --> 00:00:01\nHello.")
    formats = [f"--format={format}" for format in FORMATS if format != "youtube"]  # which takes no video so short
    run("segment", f"{name}.mp4", "--out", name, *formats, "--manifest", "all.csv")
    assert tpcli.read_record(f"{name}/{name}.tpcli.json").video.path == Path(f"{name}.mp4").absolute()
    run("split", f"{name}/{name}.shot.csv", "--out", "clips", "--end", 5)
    assert [films.frame_numbers(os.fspath(shutil.copy(c, "c.mp4"))) for c in Path("clips").glob("*.mp4")] == [
        [*range(5)]
    ]


@pytest.mark.parametrize(
    ("redirection", "cause"),
    [(">&-", "it is closed"), pytest.param(">/dev/full", "No space left on device", marks=needs_full_disk)],
)
@pytest.mark.linux
def test_a_standard_output_that_takes_nothing_is_named(make_record, redirection, cause):
    tpcli.save(make_record([20], 50))
    for command in ("export demo.tpcli.json --format csv --out -", "models"):
        line = f'"$0" -m tpcli {command} {redirection}'
        done = subprocess.run(["sh", "-c", line, sys.executable], capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (1, f"Error: standard output: {cause}\n")


@needs_full_disk
@pytest.mark.parametrize("part", ["0.part", "clip.part"], ids=["the picture", "the clip"])
@pytest.mark.linux
def test_a_full_disk_names_the_output_folder(movie, monkeypatch, part):
    @contextmanager
    def on_full_disk(folder, job):
        with scratch_folder(folder, job) as scratch:
            (scratch / part).symlink_to("/dev/full")
            yield scratch

    monkeypatch.setattr(clips, "scratch_folder", on_full_disk)
    with pytest.raises(OutputError, match=r"^out: cannot write there: No space left on device$"):
        tpcli.split(films.record_of(movie), "out", controls=tpcli.Controls(start=140))
    assert not list(Path("out").iterdir())


@needs_full_disk
@pytest.mark.linux
def test_a_full_disk_under_a_manifest_is_named(monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", lambda dir: Path("/dev/full").open("w+b"))  # noqa: SIM115
    with (
        pytest.raises(OutputError, match=r"^lists: cannot write there: No space"),
        closing(ReorderBuffer(Path("lists"))) as rows,
    ):
        rows.put(0, b"a row")


class TestExcerpts:
    @pytest.fixture(scope="class")
    @staticmethod
    def dissolves(tmp_path_factory):
        """700 frames, with a dissolve of 30 around every hundredth."""
        frames, shots = [], [films.shot(seed, 130, 0.3) for seed in range(7)]
        for number, shot in enumerate(shots):
            if number:
                share = np.linspace(0, 1, 32)[1:-1, None, None, None]
                shot[:30] = shot[:30] * share + shots[number - 1][100:] * (1 - share)
            frames.append(shot[:100])
        path = tmp_path_factory.mktemp("dissolves") / "a.mp4"
        return films.encode(path, np.concatenate(frames), "-preset", "ultrafast", rate="30000/1001")

    def test_they_give_the_whole_films_shots_and_events(self, dissolves, encoder):
        whole = tpcli.segment(dissolves, "event")
        part = tpcli.segment(dissolves, "event", controls=tpcli.Controls(start=507, end=622))
        for name, level in whole.levels.items():
            own = part.levels[name]
            expected = [b for b in (*level.boundaries, *level.candidates) if b.span[1] >= 507 and b.span[0] <= 622]
            found = [b for b in (*own.boundaries, *own.candidates) if b.kind != "range"]
            assert [(b.frame, b.kind, b.span) for b in found] == [(b.frame, b.kind, b.span) for b in expected]
            assert [b.score for b in found] == pytest.approx([b.score for b in expected], abs=2e-3)
        assert any(b.span[0] < 507 < b.span[1] for b in whole.levels["shot"].boundaries)
        assert part.levels["shot"].coherence.scores == pytest.approx(
            whole.levels["shot"].coherence.scores[507:622], abs=1e-4
        )

    def test_their_pictures_are_the_whole_films_from_a_windows_start_on(self, dissolves):
        presets = [read_preset(find_model(DEFAULT_MODELS[level])) for level in ("shot", "event")]
        file, needs, shape = VideoFile(dissolves), needs_of(presets), presets[1].perceiver
        excerpt = with_context(range(690, 700), file.timeline, presets)
        whole = [frame.time for frame in file.frames(needs) if frame.picture is not None]
        own = [frame.time for frame in file.frames(needs, excerpt) if frame.picture is not None]
        skipped = len(whole) - len(own)
        assert own == whole[skipped:] and skipped > 0 and skipped % (shape.window - 2 * shape.margin) == 0

    def test_the_context_covers_every_cue(self):
        assert max(frame_cues.CONTEXT, sample_cues.CONTEXT) <= CUE_REACH


def test_audio_tracks_count_as_in_ffmpeg_past_one_that_cannot_be_decoded(movie):
    silence = ["-f", "lavfi", "-i", "anullsrc=d=1", "-map", "0:v", "-map", "1", "-map", "0:a"]
    films.ffmpeg("-i", movie, *silence, "-c", "copy", "-c:a:0", "flac", "-t", 1, "-write_crc32", 0, "a.mkv")
    path = Path("a.mkv")
    path.write_bytes(path.read_bytes().replace(b"A_FLAC", b"A_NONE"))
    file = VideoFile(path)
    frames = list(file.frames(Needs(audio_track=choose_track(1, path, file.header))))
    assert frames[10].audio.max() > 0.1
    with pytest.raises(tpcli.SettingError, match=r"audio track 0 cannot be decoded; it also has 1 \(1-channel\)"):
        choose_track(0, path, file.header)


def test_help_puts_every_option_in_its_group_and_ends_with_examples(run):
    groups = {text.partition(":\n")[0]: text for text in run("segment", "--help").stdout.split("\n\n")}
    assert list(groups)[-1] == "Examples"
    assert [line.split()[0] for line in groups["Other options"].splitlines() if line.startswith("  -")] == [
        "-q,",
        "-h,",
    ]
    for title, settings in (("Segments", tpcli.Controls), ("Clips, with --format clips", tpcli.ClipSettings)):
        assert groups[title].count("\n  --") == len(fields(settings))
