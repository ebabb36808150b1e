"""Keyframes and embeddings, and the example that searches with them."""

import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import films
import numpy as np
import pytest

import tpcli

EXAMPLE = Path(__file__).parents[1] / "examples/search.py"
SUBTITLES = """1
00:00:00,100 --> 00:00:01,000
Fry the onions in butter, and add the garlic.

2
00:00:04,000 --> 00:00:05,000
The rocket left the launch pad at dawn.
"""


def test_keyframes_are_the_middles_of_the_segments_that_are_kept(movie):
    record = tpcli.select(films.record_of(movie), controls=tpcli.Controls(start=37))
    frames = films.numbered(films.cut_together(37, 53, 60)).astype(int)
    pictures = list(tpcli.keyframes(record, "shot"))
    assert [np.abs(frames - picture).mean((1, 2, 3)).argmin() for picture in pictures] == [63, 120]
    assert {(p.shape, p.dtype.name) for p in pictures} == {((films.HEIGHT, films.WIDTH, 3), "uint8")}


def test_a_picture_and_a_phrase_each_find_their_shot(run, movie, encoder):
    try:
        tpcli.embed("")
    except tpcli.ModelError as error:
        pytest.skip(f"the sentence encoder cannot be fetched here: {error}")
    shutil.copy(movie, "a.mp4")
    Path("a.srt").write_text(SUBTITLES)
    films.encode(Path("b.mp4"), np.concatenate([films.shot(7, 30), films.shot(8, 30)]))
    for video in ("a.mp4", "b.mp4"):
        run("segment", video, "--out", "index", "--format", "embeddings")
    record = tpcli.read_record("index/a.tpcli.json")
    for of, name, width in (("pictures", "embeddings", 512), ("words", "word-embeddings", 384)):
        vectors = tpcli.embeddings(record, "shot", of=of)
        assert (vectors.shape, vectors.dtype) == ((3, width), np.float32)
        assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
        assert np.load(f"index/a.shot.{name}.npy") == pytest.approx(vectors, abs=1e-5)

    def best(query):
        _, video, segment = runpy.run_path(str(EXAMPLE))["search"](Path("index"), query)[0]
        return Path(video).name, segment.start_frame

    assert best("cooking dinner") == ("a.mp4", 0) and best("space flight") == ("a.mp4", 90)
    for frames, wanted in ((films.shot(8, 30), ("b.mp4", 30)), (films.shot(1, 53), ("a.mp4", 37))):
        cv2.imwrite("query.jpg", cv2.resize(frames[3, 4:-4, 8:-8, ::-1], (320, 200)))
        assert best("query.jpg") == wanted
    assert len(EXAMPLE.read_text().splitlines()) < 50


def test_what_cannot_be_embedded_is_refused(make_record):
    record = make_record([10], 20)
    with pytest.raises(tpcli.SubtitleError, match="has no words"):
        tpcli.embeddings(record, "shot", of="words")
    with pytest.raises(tpcli.RecordError, match="it has no scenes"):
        tpcli.keyframes(record, "scene")
    with pytest.raises(tpcli.SettingError, match="name one of its levels"):
        tpcli.embeddings(replace(record, levels=record.levels | {"scene": record.levels["shot"]}), "all")
    with pytest.raises(tpcli.SettingError, match="uint8"):
        tpcli.embed(np.zeros((8, 8, 3)))
