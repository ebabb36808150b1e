"""The review page, in headless Chromium."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from random import Random

import films
import pytest
from films import VARIABLE, kept, record_of
from playwright.sync_api import expect, sync_playwright

import tpcli
from tpcli.core.errors import OutputError
from tpcli.core.record import Boundary, Level
from tpcli.core.record_json import read_record
from tpcli.export.review import write_html
from tpcli.video.file import VideoFile

# Reads the number that `films.numbered` drew, from a video, an image or a canvas.
NUMBER_SHOWN = f"""source => {{
    const pen = new OffscreenCanvas({films.WIDTH}, {films.HEIGHT}).getContext("2d");
    pen.drawImage(source, 0, 0, {films.WIDTH}, {films.HEIGHT});
    const bits = Array.from({{length: {films.BITS}}}, (_, bit) => pen.getImageData(4 * bit + 2, 1, 1, 1).data[1] > 128);
    return bits.reduce((sum, on, bit) => sum + (on << bit), 0);
}}"""


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        # The last option lets a test read the video's pixels, which the page itself never does.
        options = ["--disable-gpu", "--disable-quic", "--allow-file-access-from-files"]
        yield playwright.chromium.launch(executable_path=program, args=options)


@pytest.fixture
def review(browser):
    """Open a record's page. It may raise no error, and ask for nothing but files."""
    context, faults = browser.new_context(offline=True, viewport={"width": 1366, "height": 768}), []

    def open_page(record, level="shot"):
        Path("page.html").write_text(write_html(record, level), "utf-8")
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
        page.goto(Path("page.html").absolute().as_uri())
        return page

    yield open_page
    context.close()
    assert faults == []


def nested(path):
    """Shots at 37, 60 and 90, the weakest a dissolve; scenes at 60 and 90; one more event at 120."""
    record, time = record_of(path), VideoFile(path).decoded_timeline().time
    shots = (
        Boundary(37, time(37), 0.95, "cut", (37, 37)),
        Boundary(60, time(60), 0.6, "dissolve", (55, 66)),
        Boundary(90, time(90), 0.9, "cut", (90, 90)),
    )
    events = (*shots, Boundary(120, time(120), 0.4, "change", (120, 120)))
    scenes = tuple(replace(shot, score=0.8) for shot in shots[1:])
    levels = {"shot": Level("s", 0.5, shots), "event": Level("e", 0.3, events), "scene": Level("c", 0.2, scenes)}
    return replace(record, levels=levels)


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    path = tmp_path_factory.mktemp("review") / "varies.mp4"
    return nested(films.encode(path, films.numbered(films.cut_together(37, 23, 30, 60)), *VARIABLE))


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(download.value.suggested_filename)
    return read_record(Path(download.value.suggested_filename))


def frames(record):
    return {name: [boundary.frame for boundary in level.boundaries] for name, level in record.levels.items()}


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def go(page, frame):
    page.fill("#frame", str(frame))
    page.locator("#frame").blur()


def wait_for_frame(page, selector, frame):
    for _ in range(200):
        if (shown := page.eval_on_selector(selector, NUMBER_SHOWN)) == frame:
            return
        page.wait_for_timeout(50)
    assert shown == frame


def test_an_untouched_review_saves_the_same_record(review, record):
    record = replace(record, levels=record.levels | {"shot": replace(record.levels["shot"], dropped=(0, 60))})
    page = review(record)
    expect(page.locator("#levels button")).to_have_text(["2 shots", "5 events", "3 scenes"])
    assert saved(page) == record


def test_a_card_shows_the_frames_on_both_sides_of_its_transition(review, record):
    page = review(record)
    for frame, sides in {37: [36, 37], 60: [54, 66]}.items():
        pictures = page.locator(f".card[data-frame='{frame}'] img").all()
        assert [picture.evaluate(NUMBER_SHOWN) for picture in pictures] == sides
        assert all(picture.bounding_box() == picture.locator("..").bounding_box() for picture in pictures)


def test_a_saved_review_is_the_labels_of_its_folder(run, review, movie):
    page = review(record_of(Path(shutil.copy(movie, "."))))
    press(page, "x")
    go(page, 120)
    press(page, "a")
    saved(page)
    Path("found.json").write_text('{"movie.mp4": [[90, 1], [120, 1]]}')
    scores = run(
        "eval", "--dataset", "folder", "--root", ".", "--level", "shot", "--predictions", "found.json", "--json"
    )
    assert json.loads(scores.stdout)["f1"] == 1


def test_corrections_reach_the_clips_exactly_at_a_variable_rate(review, record):
    page = review(record)
    page.click("#toggle")  # the first boundary is selected
    page.click(".card[data-frame='90']")
    press(page, "]", "]", "]", "[")
    go(page, 131)
    press(page, ".", "a", "d")
    again = saved(page)
    assert frames(again) == {"shot": [60, 92, 132], "event": [60, 92, 120, 132], "scene": [60, 92]}
    assert [boundary.time for boundary in again.levels["shot"].boundaries] == [3.2, 7.04, 11.84]
    clips = tpcli.split("varies.tpcli.json", "clips")
    assert [films.frame_numbers(clip) for clip in clips] == [[*range(60)], [*range(60, 92)], [*range(92, 132)]]


def test_the_slider_takes_a_weak_shot_from_every_level_unless_it_is_restored(review, record):
    page = review(record)
    page.fill("#threshold", "0.7")
    expect(page.locator(".card.off")).to_contain_text("under threshold 0.60")
    assert frames(saved(page)) == {"shot": [37, 90], "event": [37, 90, 120], "scene": [90]}
    page.click(".card.off")
    press(page, "x")
    again = saved(page)
    assert frames(again) == frames(record)
    assert saved(review(again)) == again


def test_any_edits_leave_the_levels_nested_and_can_be_undone(review, record):
    page, random, time = review(record), Random(5), VideoFile(record.video.path).decoded_timeline().time
    keys = [*"[][]..,,aaxd", "ArrowLeft", "ArrowRight"]
    type_keys = (
        "keys => keys.forEach(key => document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true})))"
    )
    for level in ["event", "scene", "shot"] * 3:
        page.click(f"#levels [value={level}]")
        go(page, random.choice([1, 59, 119, 148]))
        page.evaluate(type_keys, random.choices(keys, k=15))
        again = saved(page)
        found = {name: set(some) for name, some in frames(again).items()}
        assert again.asked == level
        assert found["scene"] <= found["shot"] <= found["event"]
        for boundary in again.levels["event"].boundaries:
            assert (boundary.time, sum(boundary.span) // 2) == (time(boundary.frame), boundary.frame)
    assert again.levels != record.levels
    page.evaluate(type_keys, ["z"] * 100)
    assert saved(page).levels == record.levels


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
    wait_for_frame(page, "#video", 36)


def test_two_thousand_shots_make_few_cards_and_the_exports_timecodes(review):
    source = ["-f", "lavfi", "-i", "testsrc=s=64x36:r=30000/1001", "-frames:v", 20_000, "-preset", "ultrafast"]
    films.ffmpeg(*source, "-pix_fmt", "yuv420p", "-timecode", "00:58:00;02", "long.mp4")
    record = record_of(Path("long.mp4"), range(10, 20_000, 10))
    page = review(record)
    expect(page.locator("#levels button")).to_have_text("2,000 shots")
    for frame in (1790, 1800, 3600, 5400, 19_990):
        go(page, frame)
        expect(page.locator(".card[aria-current=true]")).to_contain_text(record.video.counter.label(frame))
        expect(page.locator(".card[aria-current=true]")).to_be_in_viewport()
    assert page.locator(".card").count() < 40
    press(page, "x")
    box = page.locator("#timeline").bounding_box()
    page.mouse.click(box["x"] + 52 + (box["width"] - 52) / 2, box["y"] + 10)
    assert abs(int(page.input_value("#frame")) - 10_000) <= 20
    assert frames(saved(page)) == {"shot": [*range(10, 19_990, 10)]}


def test_too_many_boundaries_are_refused_before_decoding(make_record):
    with pytest.raises(OutputError, match="takes 20,000 boundaries, not 20,001"):
        write_html(make_record(range(1, 20_002), 30_000), "shot")
