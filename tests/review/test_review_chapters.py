"""Chapters in the review page: they do not nest with the other levels, and may be of an audio file."""

from dataclasses import replace
from pathlib import Path

import films
import pytest
from playwright.sync_api import expect
from review_page import card, corrections, frames, go, press, saved, slide, tab

from tpcli.core.record import Boundary, Level
from tpcli.core.transcript import Caption, Transcript
from tpcli.video.file import VideoFile, read_times


def with_chapters(record, time, starts):
    """The first and last titles are tpcli's, and the second is typed."""
    boundaries = tuple(Boundary(frame, time(frame), 0.7, "change", (frame, frame)) for frame in starts)
    titles = tuple(zip((0, *starts), ("Bread", "My volcano", "Chess"), strict=True))
    level = Level("chapter-v1", 0.5, boundaries, titles=titles, made_titles=("Bread", "Chess"))
    first = time(starts[0])
    captions = (Caption(0.0, first, "Knead <b>the</b> dough."), Caption(first, first + 0.5, "Now for lava."))
    transcript = Transcript("talk.srt", captions)
    return replace(record, levels=record.levels | {"chapter": level}, asked="chapter", transcript=transcript)


@pytest.fixture
def talk(record):
    return with_chapters(record, VideoFile(record.video.path).decoded_timeline().time, (36, 90))


def test_chapters_show_their_words_and_only_a_typed_title_holds_against_the_slider(review, talk):
    page = review(talk, "chapter")
    expect(page.locator("#strip figure")).to_have_text(["Knead <b>the</b> dough.", "Now for lava."])
    assert saved(page) == talk
    slide(page, 1)
    again = saved(page)
    assert again.levels["chapter"].titles == ((0, "Bread"), (36, "My volcano"))
    assert [name for name, level in again.levels.items() if level.reviewed] == ["chapter"]


def test_an_edit_of_chapters_changes_no_other_level_and_the_reverse(review, talk):
    page = review(talk, "chapter")
    press(page, "]", "]")  # across the cut at 37
    for frame in (68, 125):  # near the dissolve at 60, and far from any cut
        go(page, frame)
        press(page, "a")
    again = saved(page)
    assert corrections(again) == {"chapter": {36: "removed", 38: "set", 60: "set", 125: "set"}}
    assert [b.kind for b in again.levels["chapter"].boundaries] == ["change", "dissolve", "change", "change"]
    tab(page, "shot")
    for frame, key in {60: "x", 90: "]", 37: "]"}.items():
        card(page, frame).click()
        press(page, key)
    expect(page.locator("#status")).to_contain_text("The event boundary here moved with it, to frame 38.")
    last = saved(page)
    assert (last.asked, frames(last)["shot"], last.levels["chapter"]) == ("chapter", [38, 91], again.levels["chapter"])


def test_an_audio_file_is_played_to_the_chapter_s_end_and_its_cards_have_words(review, record):
    films.ffmpeg("-f", "lavfi", "-i", "sine=d=3", "talk.mp3")
    audio, _ = read_times(Path("talk.mp3"), None)
    talk = with_chapters(replace(record, video=audio, levels={}, content=None), lambda frame: frame / 25, (36, 46))
    page = review(talk, "chapter")
    expect(card(page, 36).locator("figure")).to_have_text(["Knead <b>the</b> dough.", "Now for lava."])
    page.click("#play")
    expect(page.locator("#frame")).to_have_value("45")
    expect(page.locator("#play")).to_have_text("Play Space")
    press(page, "ArrowRight", "x")
    again = saved(page)
    assert (again.video.audio_only, frames(again)) == (True, {"chapter": [36]})
