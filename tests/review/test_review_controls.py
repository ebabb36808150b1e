"""The review page's cards, keys, layout and player."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import films
import pytest
from films import VARIABLE, kept, record_of
from playwright.sync_api import expect
from review_page import (
    NUMBER_SHOWN,
    card,
    frames,
    go,
    press,
    reopen,
    saved,
    slide,
    tab,
    wait_for_frame,
)

from tpcli.core.errors import OutputError
from tpcli.export.review.page import write_html
from tpcli.export.review.proxy import write_proxy


def test_a_card_shows_the_frames_on_both_sides_of_its_transition(review, record):
    page = review(record)
    for frame, sides in {37: [36, 37], 60: [54, 66]}.items():
        pictures = page.locator(f".card[data-frame='{frame}'] img").all()
        assert [picture.evaluate(NUMBER_SHOWN) for picture in pictures] == sides
        assert all(picture.bounding_box() == picture.locator("..").bounding_box() for picture in pictures)


def test_keys_act_only_on_a_selection_in_view(review, movie):
    page = review(record_of(movie, range(5, 150, 5)))
    for key in "dx":
        page.eval_on_selector("#list", "list => list.scrollTop = list.scrollHeight")
        press(page, key)
        expect(card(page, 5)).to_be_in_viewport()
        expect(page.locator("#undo")).to_be_disabled()
    press(page, ",", "]")  # a look at the frame before leaves the selection where it is
    press(page, *"." * 10, "d")  # going further takes it along
    assert kept(saved(page))[:4] == [(0, 6), (6, 10), (10, 15), (20, 25)]


def test_a_card_has_its_length_and_a_title_that_stays_text(review, record):
    title = "<b>Dax</b> & co, [1]"  # its letters are keys too
    page = review(record)
    expect(page.locator(".card .length")).to_have_text(["1.48 s", "1.72 s", "3.60 s", "7.20 s"])
    press(page, "t")
    page.keyboard.type(title)
    card(page, 90).click()
    expect(card(page, 90)).to_have_attribute("aria-current", "true")
    slide(page, 1)
    expect(card(page, 37).locator(".title")).to_have_text(title)
    assert saved(page).levels["shot"].titles == ((37, title),)


def test_the_page_explains_every_key_that_a_button_has(review, record):
    page = review(record)
    press(page, "?", "x")
    explained = set(" ".join(page.locator("#help dt:visible").all_inner_texts()).split())
    assert set(page.locator("button kbd").all_text_contents()) - explained == {"?", "Esc"}
    expect(page.locator("#undo")).to_be_disabled()


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", VARIABLE), ("a.webm", ["-output_ts_offset", "7", "-deadline", "realtime"])]
)
def test_the_player_shows_the_exact_frame_and_stops_at_the_segment_s_end(review, name, options):
    film = films.encode(Path(name), films.numbered(films.cut_together(37, 10, 23)), *options)
    page = review(record_of(film, (37, 47)))
    expect(page.locator("#play")).to_be_enabled()
    wait_for_frame(page, "#video", 37)
    page.click("#play")
    expect(page.locator("#frame")).to_have_value("46")
    wait_for_frame(page, "#video", 46)
    go(page, 60)
    press(page, "a")
    wait_for_frame(page, "#video", 60)
    wait_for_frame(page, "#strip figure:nth-child(3) canvas", 59)  # the page holds no picture of it


def test_a_video_that_cannot_be_played_is_still_reviewed_and_its_name_stays_text(review, movie):
    name = "<img src=x onerror=alert(1)> $data <!--<script> \"'&amp; 50% #映画.mov"
    film = films.encode(Path(name), films.cut_together(37, 53, 60), "-c:v", "mpeg2video", "-timecode", "10:00:00:00")
    page = review(record_of(film))
    expect(page.locator("h1")).to_have_text(name)
    expect(page.locator("#no-video")).to_be_visible()
    expect(page.locator("#selected")).to_contain_text("10:00:01:12")
    press(page, "[")
    again = saved(page)
    assert (again.video.path.name, kept(again)) == (name, [(0, 36), (36, 90), (90, 150)])
    page.set_input_files("#choose", movie)
    expect(page.locator("#video-fault")).to_have_text(f"movie.mp4 may be another video: this page is of {name}.")
    page.click("#use-video")
    wait_for_frame(page, "#video", 36)


def test_a_video_of_another_length_is_refused_but_not_one_whose_audio_runs_on(review):
    film = films.encode(Path("a.mp4"), films.numbered(films.cut_together(37, 13)), sound="sine=d=4")
    page = review(record_of(film, (37,)))
    wait_for_frame(page, "#video", 37)
    films.encode(film, films.cut_together(75))
    page = review(None)
    expect(page.locator("#video-fault")).to_contain_text("a.mp4 is not this video: it lasts 3.00 s, not 2.00 s.")
    page.set_input_files("#choose", film)
    expect(page.locator("#video-fault")).to_have_text("a.mp4 is not this video: it lasts 3.00 s, not 2.00 s.")
    expect(page.locator("#play")).to_be_disabled()


def test_a_proxy_beside_the_page_is_played_in_place_of_the_video(review, record):
    write_proxy(record.video, Path("varies.proxy.mp4"))
    page = review(record)
    go(page, 131)
    wait_for_frame(page, "#video", 131)
    assert page.locator("#video").evaluate("video => video.currentSrc").endswith("/varies.proxy.mp4")


def test_a_frame_number_that_is_being_typed_survives_the_video_loading(review, record):
    page = review(record)
    page.fill("#frame", "95")
    page.set_input_files("#choose", record.video.path)
    page.wait_for_function("() => document.querySelector('#video').currentSrc.startsWith('blob:')")
    page.wait_for_function("() => document.querySelector('#video').currentTime > 0")
    page.locator("#frame").blur()
    expect(page.locator(".card[aria-current=true]")).to_have_attribute("data-frame", "90")


def test_three_thousand_shots_make_few_cards_and_the_exports_timecodes(review):
    source = ["-f", "lavfi", "-i", "testsrc=s=64x36:r=30000/1001", "-frames:v", 20_000, "-preset", "ultrafast"]
    films.ffmpeg(*source, "-pix_fmt", "yuv420p", "-timecode", "00:58:00;02", "long.mp4")
    record = record_of(Path("long.mp4"), range(6, 20_000, 6))
    page = review(record)
    expect(page.locator("#levels button")).to_have_text("3,334 shots")
    for frame in (1794, 1800, 3600, 5400, 19_998):
        go(page, frame)
        expect(page.locator(".card[aria-current=true]")).to_contain_text(record.video.counter.label(frame))
        expect(page.locator(".card[aria-current=true]")).to_be_in_viewport()
    assert page.locator(".card").count() < 40
    press(page, "x")
    box = page.locator("#timeline").bounding_box()
    page.mouse.click(box["x"] + 52 + (box["width"] - 52) / 2, box["y"] + 10)
    assert abs(int(page.input_value("#frame")) - 10_000) <= 20
    assert frames(saved(page)) == {"shot": [*range(6, 19_998, 6)]}


def test_too_many_boundaries_are_refused_before_decoding(make_record):
    with pytest.raises(OutputError, match="takes 20,000 boundaries, not 20,001"):
        write_html(make_record(range(1, 20_002), 30_000), "shot")


def test_play_plays_the_selected_segment_and_reads_pause_meanwhile(review, record):
    page = review(record)
    card(page, 60).click()
    expect(page.locator("#play")).to_be_enabled()
    press(page, ",")  # a look at the last frame of the shot before
    label = "button => { button.click(); return button.innerText; }"
    assert page.eval_on_selector("#play", label) == "Pause Space"
    expect(page.locator("#frame")).to_have_value("89")
    expect(page.locator("#play")).to_have_text("Play Space")
    expect(card(page, 60)).to_have_attribute("aria-current", "true")


def test_the_slider_stays_under_the_pointer_when_the_counts_change(review, movie):
    page = review(record_of(movie, range(10, 150, 10)))
    before = page.locator("#threshold").bounding_box()
    slide(page, 1)
    expect(page.locator("#levels button")).to_have_text("1 shot")
    assert page.locator("#threshold").bounding_box() == before


def test_the_keys_work_after_a_frame_number_is_typed(review, record):
    page = review(record)
    for keys, frame in [(["Enter", "ArrowRight"], "90"), (["."], "71"), (["Escape", "ArrowLeft"], "37")]:
        page.fill("#frame", "70")
        press(page, *keys)
        expect(page.locator("#frame")).to_have_value(frame)


def test_space_presses_a_button_that_has_the_focus_but_not_one_that_was_clicked(review, record):
    page = review(record)
    expect(page.locator("#play")).to_be_enabled()
    page.focus("#save")
    with page.expect_download():
        press(page, "Space")
    assert page.eval_on_selector("#video", "video => video.played.length") == 0
    page.click("#later")
    press(page, "Space")
    expect(page.locator("#frame")).to_have_value("59")
    assert frames(saved(page))["shot"] == [38, 60, 90]


def test_every_control_is_in_a_small_window(review, record):
    outside = """controls => controls.filter(control => {
        const { right, bottom } = control.getBoundingClientRect();
        const room = (control.closest("#desk") ?? document.body).getBoundingClientRect();
        return right > room.right || bottom > Math.min(room.bottom, innerHeight);
    }).map(control => control.id)"""
    path = Path(shutil.copy(record.video.path, f"{'A long name ' * 9}.mp4"))
    page = review(replace(record, video=replace(record.video, path=path)), "scene")
    page.set_viewport_size({"width": 900, "height": 650})
    press(page, "x")
    Path("other.json").write_text(record.to_json())
    reopen(page, "other.json")  # which brings the menu of drafts, and a long message
    assert page.eval_on_selector_all("button:not(.card), input, select", outside) == []
    assert page.locator("header").bounding_box()["height"] < 40


def test_the_page_says_what_each_level_and_a_score_are(review, record):
    page = review(record)
    for level in record.levels:
        tab(page, level)
        expect(page.locator("#meanings")).to_contain_text(re.compile(f"An? {level} is .* score: how sure", re.S))
        expect(page.locator("#meanings")).to_be_in_viewport()
