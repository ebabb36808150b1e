"""Subtitles as people have them, their sentences, and titles. No model is needed here."""

import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise
from pathlib import Path
from random import Random

import films
import pytest
import talks

import tpcli
from tpcli import Caption, Controls, SubtitleError, Transcript
from tpcli.core.record import Boundary, Level
from tpcli.words.key_phrases import key_phrase_titles
from tpcli.words.sentences import split_sentences
from tpcli.words.sources import check_fit, find_sidecar, find_subtitles
from tpcli.words.subtitles import read_subtitles

TWO = (Caption(1.5, 3.0, "Hello there, café."), Caption(4.0, 6.0, "Meet at 10:00:00.5 or 11:00:00.5 in room 42"))
FIRST, SECOND = (caption.text for caption in TWO)
ASS = f"""[Script Info]
[V4+ Styles]
[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:01.50,0:00:03.00,Default,,0,0,0,,{{\\i1}}Hello there,{{\\i0}}\\Ncafé.
Dialogue: 1,0:00:01.50,0:00:03.00,Default,,0,0,0,,{{\\bord4}}Hello there,\\Ncafé.
Dialogue: 0,0:00:02.00,0:00:03.00,Default,,0,0,0,,{{\\p1}}m 0 0 l 100 0 100 100{{\\p0}}
Comment: 0,0:00:02.00,0:00:03.00,Default,,0,0,0,,check this
Dialogue: 0,0:00:04.00,0:00:06.00,Default,,0,0,0,,{SECOND}
"""
FORMS = {
    "clean": talks.srt(TWO),
    "short milliseconds": f"1\n0:0:1,5 --> 0:0:3,0\n{FIRST}\n\n2\n00:00:04.00 --> 00:00:06:000\n{SECOND}",
    "no milliseconds": f"1\n00:00:01,500 --> 00:00:03\n{FIRST}\n\n2\n00:00:04 --> 00:00:06\n{SECOND}\n",
    "out of order": talks.srt(TWO[::-1]),
    "no blank lines": talks.srt(TWO).replace("\n\n", "\n"),
    "a number on the last line": talks.srt(TWO).replace(" 42", "\n42"),
    "tags": talks.srt(TWO).replace("Hello there,", '{\\an8}<font color="#fff"><i>Hello</i></font>\nthere,'),
    "webvtt": f"WEBVTT\n\nNOTE one\nand two\n\nopening\n00:01.500 --> 00:03.000 align:start\n<v Ann>{FIRST}\n\n"
    f"NOTE three\n\nclosing\n00:04.000 --> 00:06.000\n{SECOND.replace(' 42', '&nbsp;42')}\n",
    "ass": ASS,
}


def read(text, encoding="utf-8"):
    Path("a.srt").write_bytes(text.encode(encoding))
    return read_subtitles(Path("a.srt"))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_every_form_gives_the_same_captions(form, ending):
    assert read(FORMS[form].replace("\n", ending)) == TWO


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *((encoding, "Où est le café près de la forêt ? Ça va très bien.") for encoding in ("utf-8-sig", "utf-16")),
        ("cp1252", "Où est le café près de la forêt ? Ça va très bien."),
        ("cp1252", "Die Größe der Häuser ändert sich für jeden Bürger."),
        ("cp1252", "¿Dónde está el niño? Mañana será más fácil."),
        pytest.param("cp1252", "It\u2019s a café — “nice”.", marks=pytest.mark.xfail(reason="too few words to tell")),
        ("cp1250", "Dzień dobry, dziś porozmawiamy o tym, jak działają wulkany."),
        ("cp1251", "Сегодня мы поговорим о том, как устроены вулканы."),  # noqa: RUF001
        ("shift_jis", "今日は火山の仕組みについてお話しします。"),
    ],
)
def test_other_encodings(encoding, text):
    captions = tuple(caption._replace(text=text) for caption in talks.CAPTIONS[:8])
    assert read(talks.srt(captions), encoding) == captions


def test_english_in_windows_1252():
    text = talks.srt().replace("bowl", "café").replace("let's", "let\u2019s")
    assert read(text, "cp1252") == read(text)


def test_rolling_captions_give_each_line_once():
    lines, cues = ["so today", "we bake", "we bake", "some bread"], []
    for n, line in enumerate(lines):
        before, timed = lines[n - 1] if n else " ", line.replace(" ", f"<00:00:0{2 * n}.500><c> ") + "</c>"
        cues += [f"00:00:0{2 * n}.000 --> 00:00:0{2 * n + 1}.990 align:start\n{before}\n{timed}"]
        cues += [f"00:00:0{2 * n + 1}.990 --> 00:00:0{2 * n + 2}.000 align:start\n{line}\n "]
    assert read("\n\n".join(["WEBVTT\nKind: captions", *cues])) == tuple(
        Caption(2 * n, 2 * n + 1.99, line) for n, line in enumerate(lines)
    )


def test_a_line_that_is_really_said_twice_stays():
    captions = (Caption(0, 1, "No."), Caption(1, 2, "No."))
    assert read(talks.srt(captions)) == captions


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (talks.srt(TWO).replace("00:00:04,000", "00:00:O4,000"), "line 6: cannot read the times"),
        (talks.srt(TWO).replace("04,000 --> ", "04,000 "), "line 6: cannot read the times"),
        (ASS.replace("0:00:04.00", "soon"), "not readable subtitles"),
        ("Only prose.", "no timed text"),
        ("", "no timed text"),
    ],
)
def test_no_cue_is_lost_in_silence(text, cause):
    with pytest.raises(SubtitleError, match=cause):
        read(text)


def test_the_file_beside_a_video_and_then_its_text_track(movie):
    Path("in.srt").write_text(talks.srt(TWO), "utf-8")
    for name, codec in (("talk.mp4", "mov_text"), ("talk.mkv", "srt")):
        films.ffmpeg("-i", movie, "-i", "in.srt", "-an", "-c:v", "copy", "-c:s", codec, name)
        assert find_subtitles(Path(name), None, lambda: 0) == Transcript("text track 0", TWO)
    for name in ("talk.chapter.vtt", "talk.scene.srt", "talk2.srt"):
        Path(name).touch()
    assert find_sidecar(Path("talk.mp4")) is None
    for name in ("talk.de.srt", "talk.en.vtt", "talk.fr-orig.vtt", "talk.ASS", "talk.srt"):
        Path(name).touch()
        assert find_sidecar(Path("talk.mp4")) == Path(name)


def test_a_text_track_that_is_not_utf8_gives_its_words(run, movie):
    captions = (Caption(0.5, 1.5, "Die Größe der Häuser ändert sich für jeden Bürger."), Caption(2, 3, "plain"))
    Path("in.srt").write_text(talks.srt(captions), "cp1252")
    films.ffmpeg("-i", movie, "-i", "in.srt", "-an", "-c", "copy", "talk.mkv")
    assert find_subtitles(Path("talk.mkv"), None, lambda: 0) == Transcript("text track 0", captions)
    run("segment", "talk.mkv")
    assert captions[0].text in Path("talk.shot.csv").read_text("utf-8-sig")


@pytest.mark.parametrize(("seconds", "fits"), [(100, False), (236, True), (500, True), (3600, False)])
def test_subtitles_of_another_video_are_refused(make_record, seconds, fits):
    transcript, video = Transcript("a.srt", talks.CAPTIONS), make_record([], 25 * seconds).video
    if fits:
        check_fit(transcript, video, whole=True)
    else:
        with pytest.raises(SubtitleError, match="belong to another video"):
            check_fit(transcript, video, whole=True)


@pytest.mark.parametrize("seed", range(5))
def test_sentences_do_not_depend_on_where_lines_break(seed):
    text, random = " ".join(talks.LINES), Random(seed)
    breaks = [0, *sorted(random.sample([n + 1 for n, c in enumerate(text) if c == " "], 50)), len(text)]
    captions = [Caption(a / 5, b / 5, text[a:b].strip()) for a, b in pairwise(breaks)]
    assert [sentence.text for sentence in split_sentences(captions)] == talks.LINES
    bare = split_sentences([caption._replace(text=caption.text.replace(".", "")) for caption in captions])
    assert " ".join(sentence.text for sentence in bare) == text.replace(".", "")
    assert max(sentence.end - sentence.start for sentence in bare) < 12
    assert split_sentences([Caption(0, 5, "[Music]"), Caption(5, 9, "♪ ♪")]) == []


@pytest.mark.parametrize(
    ("parts", "titles"),
    [
        (
            ["Heute geht es um die Datenbank. Die Datenbank ist da.", "Und jetzt das Netzwerk. Das Netzwerk ist gut."],
            ["Datenbank", "Netzwerk"],
        ),
        (["今日はコンパイラの話です。コンパイラです。", "次は火山です。火山があります。"], ["コンパイラ", "火山"]),
        (
            ["It is about the iPhone. The iPhone.", "The iPhone, the iPhone and its battery.", "Okay."],
            ["iPhone", "Battery"],
        ),
    ],
)
def test_titles_are_in_the_language_spoken_and_differ(parts, titles):
    made = key_phrase_titles([[part] for part in parts], range(len(parts)), [])
    assert len(set(made.values())) == len(made) == len(titles)
    assert all(title.lower() in own.lower() for title, own in zip(titles, made.values(), strict=True))


@pytest.fixture
def record(make_record):
    """Two chapters, and two weaker candidates."""
    base = make_record([], 25 * talks.SECONDS)
    a, b, c = (Boundary(25 * t, t, score, "change", (25 * t,) * 2) for t, score in ((60, 0.3), (120, 0.9), (180, 0.2)))
    level = Level("chapter-v1", 0.9, (b,), candidates=(a, c))
    return tpcli.select(
        replace(base, levels={"chapter": level}, asked="chapter", transcript=Transcript("a.srt", talks.CAPTIONS))
    )


def titles_of(record):
    return [segment.title for segment in record.segments("chapter")]


def test_titles_follow_the_count_and_a_typed_one_stays(record):
    four = tpcli.select(record, controls=Controls(count=4))
    assert all(subject in title.lower() for subject, title in zip(talks.SUBJECTS, titles_of(four), strict=True))
    assert "gathers" not in titles_of(four)[3]  # a verb, as in "gathers the light"
    stored = json.loads(four.to_json())
    stored["levels"]["chapter"]["segments"][3]["title"] = "Stargazing"
    Path("a.tpcli.json").write_text(json.dumps(stored))
    two = tpcli.select(tpcli.read_record("a.tpcli.json"), controls=Controls(count=2))
    assert [(s.start, s.title) for s in two.segments("chapter")][1] == (180, "Stargazing")
    assert titles_of(tpcli.select(two, controls=Controls(count=4))) == [*titles_of(four)[:3], "Stargazing"]


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            mock.requests.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response(mock.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": mock.answer}}]}).encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.requests, mock.status, mock.answer = [], 200, '<think>Hm.</think>\nHere it is:\n**"A <b> & c"**\nMore.'
        mock.named = {"title_server": f"http://127.0.0.1:{mock.server_port}", "title_model": "small"}
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        mock.shutdown()


def test_a_server_makes_the_titles_only_when_it_is_named(record, server):
    titled = tpcli.select(record, **server.named)
    assert titles_of(titled) == ["A <b> & c", "A <b> & c (2)"]
    (path, first), (_, second) = server.requests
    assert (path, first["model"]) == ("/v1/chat/completions", "small")
    assert "Sourdough" in first["messages"][1]["content"] and "Sourdough" not in second["messages"][1]["content"]
    assert titles_of(tpcli.select(titled, controls=Controls(count=3)))[2] == "A <b> & c (2)"
    assert len(server.requests) == 2


@pytest.mark.parametrize(("status", "answer", "cause"), [(404, "", "404"), (302, "", "302"), (200, None, "no title")])
def test_a_failing_server_is_an_error_and_no_fallback(record, server, status, answer, cause):
    server.status, server.answer = status, answer
    with pytest.raises(tpcli.ModelError, match=cause):
        tpcli.select(record, **server.named)
    assert len(server.requests) == 1
