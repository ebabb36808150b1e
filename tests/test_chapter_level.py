"""The chapter level, from a video or an audio file to its lists, and lists of chapters read back."""

import json
import shutil
import subprocess
from pathlib import Path

import films
import numpy as np
import pytest
import talks

import tpcli
from tpcli.model.pretrained import Pretrained
from tpcli.words.subtitles import read_subtitles

WHISPER_TINY = Pretrained("Whisper", "openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af")


@pytest.fixture(autouse=True)
def own_cache(monkeypatch):
    monkeypatch.setattr("tpcli.words.sources.kept_transcripts", lambda: Path("kept"))


def chapters_in(path):
    probe = ["ffprobe", "-v", "error", "-show_chapters", "-of", "json", path]
    found = json.loads(subprocess.run(probe, check=True, capture_output=True).stdout)["chapters"]
    return [(round(float(chapter["start_time"])), chapter["tags"]["title"]) for chapter in found]


def test_a_talk_over_a_still_picture_gets_a_titled_list(run, words):
    result = run("segment", talks.still_video("talk.mp4"), "--level=chapter", "--format=youtube", "--format=transcript")
    lines = Path("talk.chapter.youtube.txt").read_text().splitlines()
    assert all(subject in line.lower() for subject, line in zip(talks.SUBJECTS, lines, strict=True))
    assert "talk.srt" in result.stderr and lines[1][5:] in result.stdout
    assert read_subtitles(Path("talk.chapter.srt")) == talks.CAPTIONS
    run("segment", "talk.mp4")
    Path("talk.mp4").unlink()
    assert len(run("export", "--level=chapter", "--count=6", "--format=youtube", "--out=-").stdout.splitlines()) == 6


@pytest.mark.xfail(reason="shot-v3 takes this 64x36 still's second keyframe for a cut, which moves 2:00 to 2:05")
def test_the_chapters_of_a_still_picture_start_with_their_subjects(words):
    chapters = tpcli.segment(talks.still_video("talk.mp4"), "chapter").segments("chapter")
    assert [chapter.start for chapter in chapters] == talks.STARTS


def test_a_chapter_snaps_to_a_near_cut_and_may_start_inside_a_shot(run, words):
    shots = [films.shot(seed, 2 * seconds, 0.2) for seed, seconds in enumerate((61, 89, 90))]
    films.encode(Path("talk.mp4"), np.concatenate(shots), rate="2")
    record = tpcli.segment("talk.mp4", "chapter")
    assert [b.time for b in record.levels["shot"].boundaries] == [61, 150]
    assert [(b.time, b.kind) for b in record.levels["chapter"].boundaries] == [
        (61, "cut"),
        (120, "change"),
        (180, "change"),
    ]
    part = tpcli.segment("talk.mp4", "chapter", controls=tpcli.Controls(start="2:00", count=2))
    assert [segment.start for segment, _ in part.openings("chapter")] == [120, 180]
    run("inspect", "talk.mp4", "--level=chapter")
    assert Path("talk.chapter.inspect.png").stat().st_size > 10_000


@pytest.mark.parametrize(("suffix", "copy"), [("mp3", "mp3"), ("m4a", "m4a"), ("opus", "opus"), ("wav", "mka")])
def test_an_audio_file_gets_chapters_written_into_it(run, refused, words, suffix, copy):
    run("segment", talks.hum(f"talk.{suffix}"), "--level=chapter", "--format=chaptered", "--format=html")
    record = tpcli.read_record("talk.tpcli.json")
    titles = [segment.title for segment in record.segments("chapter")]
    assert chapters_in(f"talk.chapter.chaptered.{copy}") == list(zip(talks.STARTS, titles, strict=True))
    listed = run("export", f"talk.chapter.chaptered.{copy}", "--chapters", "--format=youtube", "--out=-").stdout
    assert listed == "".join(f"{minute}:00 {title}\n" for minute, title in enumerate(titles))
    assert "no picture for edl" in run("export", "talk.tpcli.json", "--format=edl", status=1).stderr
    assert "no picture for clips" in refused("split", f"talk.chapter.chaptered.{copy}", "--level=chapter", "--out=c")
    assert "--level chapter" in refused("segment", f"talk.{suffix}")


def test_a_batch_takes_audio_files_and_notices_new_subtitles(run, words):
    Path("talks").mkdir()
    for name in "ab":
        talks.hum(f"talks/{name}.wav")
        shutil.copy("talk.srt", f"talks/{name}.srt")
    command = ("segment", "talks", "--level=chapter", "--out=out", "--jobs=1", "--manifest=all.csv")
    assert "2 done" in run(*command).stdout
    Path("talks/b.srt").write_text(talks.srt().replace("chess", "draughts"))
    assert "1 done, 1 skipped" in run(*command).stdout
    assert "draughts" in Path("all.csv").read_text().lower()


def test_scenes_get_titles_when_asked(run, movie, encoder):
    Path("a.srt").write_text(talks.srt(talks.CAPTIONS[:1]))
    assert "--subtitles speech" in run("segment", movie, "--level=scene", "--titles", status=1).stderr
    record = tpcli.segment(movie, "scene", subtitles="a.srt", titles=True, controls=tpcli.Controls(count=1))
    assert "bread" in record.segments("scene")[0].title


def test_a_film_with_no_speech_is_pointed_to_scenes(run, movie):
    for film in (movie, talks.still_video("mute.mp4", 5)):
        assert run("segment", film, "--level=chapter", "--quiet", status=1).stderr.endswith("use --level scene\n")


def test_speech_is_transcribed_once_and_silence_says_nothing(run, monkeypatch):
    said = "The volcano is a mountain of fire. Hot lava flows down the side of the mountain and into the sea."
    try:
        films.ffmpeg("-f", "lavfi", "-i", f"flite=voice=slt:text='{said}',adelay=40s,apad=pad_dur=40", "said.wav")
    except subprocess.CalledProcessError:
        pytest.skip("this ffmpeg has no flite filter to speak with")
    films.ffmpeg("-i", talks.still_video("still.mp4", 90), "-i", "said.wav", "-c", "copy", "talk.mkv")
    monkeypatch.setattr("tpcli.words.speech.WHISPER", WHISPER_TINY)
    run("segment", "talk.mkv", "--out=first.srt")
    captions = read_subtitles(Path("first.srt"))
    assert "mountain" in captions[0].text and 39.5 < captions[0].start < 41 and captions[-1].end < 48
    monkeypatch.setattr("tpcli.words.speech.transcribe", None)
    assert run("segment", "talk.mkv", "--format=transcript", "--out=-").stdout == Path("first.srt").read_text()


@pytest.mark.parametrize(
    "text",
    [
        "0:00 Intro\n0:31 Tea - and cake\n2:03 Café\n",
        "My talk, given at 10:30 today.\n\n(00:00) - Intro\n• 00:31 \u2013 Tea - and cake\n3. [0:02:03] Café\nThanks!",
        "0:00 - 0:31 Intro\r\n0:31-2:03 | Tea - and cake\r\n2:03: Café",
        "0:00-Intro\n0:31Tea\u00a0- and cake\n2:03\tCafé",
        "Intro 0:00\nTea - and cake - 0:31\nCafé (2:03)",
    ],
)
def test_typed_times_come_back_as_typed(run, text):
    talks.still_video("talk.mp4", 140, "24000/1001")
    Path("list.txt").write_bytes(text.encode("cp1252"))
    result = run("export", "list.txt", "--video=talk.mp4", "--format=youtube", "--out=-")
    assert result.stdout == "0:00 Intro\n0:31 Tea - and cake\n2:03 Café\n"


def test_a_video_is_split_by_its_own_chapters(run, refused, movie):
    assert "holds no chapters" in refused("split", movie, "--chapters", "--out=clips")
    Path("list.txt").write_text("0:00 One\n0:62 Two\n")
    assert "line 2: 0:62 is no time" in refused("export", "list.txt", "--video", movie, "--format=csv")
    Path("list.txt").write_text("0:00 One\n0:02 Two\n")
    run("export", "list.txt", "--video", movie, "--format=chaptered")
    clips = tpcli.split("movie.chapter.chaptered.mp4", "clips", chapters=True)
    assert [(clip.stem[-3:], films.frame_numbers(clip)[0]) for clip in clips] == [("One", 0), ("Two", 50)]


def test_training_on_transcripts_learns_and_eval_scores_it(run, refused, words):
    Path("data").mkdir()
    random, parts = np.random.default_rng(0), [talks.LINES[first : first + 10] for first in range(0, 40, 10)]
    for channel, videos in (("seen", 6), ("unseen", 2)):
        with Path(f"data/{channel}.jsonl").open("w") as file:
            for number in range(videos):
                own = [parts[part][: random.integers(6, 11)] for part in random.permutation(4)]
                lines = [[10 * n, None, text] for n, text in enumerate(line for part in own for line in part)]
                chapters = [[10 * int(n), ""] for n in np.cumsum([0, *map(len, own[:-1])])]
                video = {"id": number, "seconds": 10 * len(lines), "lines": lines, "chapters": chapters}
                print(json.dumps(video), file=file)
    data, short = ("--dataset=transcripts", "--root=data"), ("backbone_schedule.steps=40", "perceiver_schedule.steps=5")
    run("train", *data, "--exclude=unseen", "--validation=0", "--out=run", *(f"--set={change}" for change in short))
    scores = json.loads(run("eval", *data, "--exclude=seen", "--model=run", "--json").stdout)
    assert scores["f1_told"] > 0.9
    Path("data/seen.jsonl").write_text('{"id": 1}')
    assert "seen.jsonl: line 1: it lacks 'seconds'" in refused("eval", *data)
