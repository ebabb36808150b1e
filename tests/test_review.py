"""The review page, in headless Chromium."""

import json
import shutil
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from random import Random

import films
import pytest
from films import VARIABLE, kept, record_of
from playwright.sync_api import expect, sync_playwright
from review_page import (
    CARDS_SHOWN,
    NUMBER_SHOWN,
    TYPE_KEYS,
    as_stored,
    candidates,
    card,
    changed,
    corrections,
    frames,
    go,
    nested,
    press,
    reopen,
    saved,
    slide,
    tab,
    wait_for_frame,
)

import tpcli
from tpcli import read_record
from tpcli.core.errors import OutputError
from tpcli.core.record import Correction
from tpcli.datasets.folder import folder_task
from tpcli.datasets.source import Source
from tpcli.export.review.page import write_html
from tpcli.export.review.proxy import write_proxy
from tpcli.video.file import VideoFile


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

    def open_page(record, level="shot", name="page.html"):
        """With no record, the file is there already."""
        if record:
            Path(name).write_text(write_html(record, level), "utf-8")
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
        page.goto(Path(name).absolute().as_uri())
        return page

    yield open_page
    context.close()
    assert faults == []


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    path = tmp_path_factory.mktemp("review") / "varies.mp4"
    return nested(films.encode(path, films.numbered(films.cut_together(37, 23, 30, 60)), *VARIABLE))


def test_an_untouched_review_saves_the_same_record(review, record):
    made = (Correction(37, "confirmed"), Correction(45, "removed"), Correction(90, "set"))
    record = changed(record, "shot", dropped=(0, 60), titles=((37, "Harbour"),), corrections=made)
    page = review(record)
    expect(page.locator("#levels button")).to_have_text(["2 shots", "5 events", "3 scenes"])
    expect(page.locator(".card .note")).to_have_text(
        ["start", "confirmed 0.95", "removed 0.00", "dissolve 0.60", "set 0.90"]
    )
    saved(page)
    assert json.loads(Path("varies.tpcli.json").read_text()) == json.loads(record.to_json())


def test_only_a_level_that_was_edited_is_reviewed_until_another_is_edited_by_hand(review, record):
    page = review(changed(record, "event", titles=((37, 'Café "1" 映画'),)))
    slide(page, 0.25)  # which adds the shot at 20, and so an event
    assert [level.reviewed for level in saved(page).levels.values()] == [True, False, False]
    stored = json.loads(Path("varies.tpcli.json").read_text())
    stored["levels"]["event"]["segments"][0]["title"] = "Mine"
    Path("a.json").write_text(json.dumps(stored))
    assert [level.reviewed for level in read_record("a.json").levels.values()] == [True, True, False]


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
    assert corrections(again)["shot"] == {37: "removed", 90: "removed", 92: "set", 132: "set"}
    assert corrections(again)["scene"] == {90: "removed", 92: "set"}
    assert [boundary.time for boundary in again.levels["shot"].boundaries] == [3.2, 7.04, 11.84]
    clips = tpcli.split("varies.tpcli.json", "clips")
    assert [films.frame_numbers(clip) for clip in clips] == [[*range(60)], [*range(60, 92)], [*range(92, 132)]]


def test_save_keeps_its_level_after_a_glance_at_another(review, record):
    page = review(record, "scene")
    tab(page, "shot")
    again = saved(page)
    assert (again.asked, [name for name, level in again.levels.items() if level.reviewed]) == ("scene", [])
    press(page, "c")
    page.select_option("#asked", "event")
    again = saved(page)
    assert again.asked == "event"
    assert [name for name, level in again.levels.items() if level.reviewed] == ["shot"]
    tab(page, "scene")
    page.check("#reviewed")
    assert [name for name, level in saved(page).levels.items() if level.reviewed] == ["shot", "scene"]


def test_a_scene_is_added_at_the_nearest_cut(review, record):
    page = review(record, "scene")
    box = page.locator("#timeline").bounding_box()
    page.mouse.click(box["x"] + 52 + (box["width"] - 52) * 41.5 / 25 / record.video.duration, box["y"] + 10)
    expect(page.locator("#frame")).to_have_value("41")
    press(page, "a")
    again = saved(page)
    assert frames(again) == frames(record) | {"scene": [37, 60, 90]}
    assert corrections(again) == {"scene": {37: "set"}}


def test_what_is_left_out_survives_a_merge_and_the_slider(review, record):
    page = review(replace(record, levels={"shot": record.levels["shot"]}))
    press(page, "d", "x")
    expect(page.locator("#status")).to_contain_text("Not removed: it parts a left-out shot from a kept one")
    slide(page, 1)
    expect(card(page, 60)).to_contain_text("edge of a left-out part")
    assert kept(saved(page)) == [(0, 37), (60, 150)]
    slide(page, 0.5)
    card(page, 60).click()
    press(page, "d", "x")  # two that are left out do merge
    again = saved(page)
    assert (frames(again), kept(again)) == ({"shot": [37, 90]}, [(0, 37), (90, 150)])


@pytest.mark.parametrize("level", ["event", "shot"])
def test_restore_reverses_remove_in_every_level(review, record, level):
    page = review(record, level)
    card(page, 60).click()
    press(page, "x")
    expect(page.locator("#status")).to_contain_text("The scenes and")
    again = saved(page)
    assert frames(again) == {"shot": [37, 90], "event": [37, 90, 120], "scene": [90]}
    assert corrections(again) == {name: {60: "removed"} for name in record.levels}
    for page_now in (page, review(again, level, "again.html")):
        card(page_now, 60).click()
        press(page_now, "x")
        restored = saved(page_now)
        assert all(restored.levels[name].boundaries == found.boundaries for name, found in record.levels.items())
        assert corrections(restored) == {name: {60: "confirmed"} for name in record.levels}


def test_an_event_that_outlives_its_cut_is_confirmed_and_restored_alone(review, record):
    page = review(changed(record, "event", titles=((37, "Held"),)))
    slide(page, 1)
    tab(page, "event")
    press(page, "c", "x", "x")
    again = saved(page)
    assert corrections(again) == {"event": {37: "confirmed"}}
    assert (frames(again)["shot"], again.levels["event"].boundaries[0].kind) == ([60, 90], "change")


def test_the_shots_slider_spares_scenes_and_says_why(review, record):
    page = review(record)
    slide(page, 0.99)
    expect(card(page, 37)).to_contain_text("under threshold 0.95")
    expect(card(page, 60)).to_contain_text("starts a scene")
    again = saved(page)
    assert frames(again) == {"shot": [60, 90], "event": [60, 90, 120], "scene": [60, 90]}
    assert candidates(again) == {"shot": [20, 37], "event": [140], "scene": [37]}
    assert (again.levels["shot"].threshold, corrections(again)) == (0.99, {})


def test_the_slider_goes_down_to_the_candidates_of_each_level(review, record):
    page = review(record)
    for level, lowest in {"shot": 0.3, "event": 0.1, "scene": 0.1}.items():
        tab(page, level)
        expect(page.locator("#threshold")).to_have_attribute("min", str(lowest))
        slide(page, lowest)
    again = saved(page)
    assert frames(again) == {"shot": [20, 37, 60, 90], "event": [20, 37, 60, 90, 120, 140], "scene": [37, 60, 90]}
    assert candidates(again) == {"shot": [], "event": [], "scene": [20]}
    assert [level.threshold for level in again.levels.values()] == [0.3, 0.1, 0.1]


def test_the_slider_never_overrides_a_correction_or_doubles_one(review, record):
    shots = replace(record, levels={"shot": record.levels["shot"]})
    page = review(changed(shots, "shot", corrections=(Correction(60, "confirmed"),)))
    press(page, "x")
    go(page, 21)  # beside the candidate
    press(page, "a")
    for threshold, standing in {1: [21, 60], 0.3: [21, 60, 90]}.items():
        slide(page, threshold)
        again = saved(page)
        assert frames(again) == {"shot": standing}
        assert corrections(again) == {"shot": {21: "set", 37: "removed", 60: "confirmed"}}


def test_a_candidate_has_a_card_on_request_and_survives_a_move_across_it(review, record):
    page = review(record)
    expect(card(page, 20)).to_have_count(0)
    press(page, *"[" * 18)
    page.check("#candidates")
    assert [picture.evaluate(NUMBER_SHOWN) for picture in card(page, 20).locator("img").all()] == [19, 20]
    card(page, 20).click()
    press(page, "x")
    assert corrections(saved(page))["shot"] == {19: "set", 20: "confirmed", 37: "removed"}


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


def test_redo_follows_undo_until_another_edit(review, record):
    page = review(record)
    press(page, "x", "ArrowRight", "]")
    edited = saved(page)
    press(page, "z", "z", "y", "Control+Shift+Z")
    assert saved(page) == edited
    press(page, "z", "d")
    expect(page.locator("#redo")).to_be_disabled()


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


def test_a_closed_page_comes_back_with_its_draft(review, record):
    page = review(record)
    press(page, "x", "ArrowRight", "d")
    page.once("dialog", lambda dialog: dialog.accept())
    with page.expect_event("close"):
        page.close(run_before_unload=True)
    page = review(None)
    expect(page.locator("#status")).to_contain_text("This is your draft")
    drafted = saved(page)
    assert (kept(drafted), drafted.content) == ([(0, 60), (90, 150)], record.content)

    other = review(changed(record, "shot", model="newer"), name="newer.html")
    assert kept(saved(other)) == kept(record)
    other.click("#other-draft")
    assert saved(other) == drafted


def test_a_tab_says_when_another_has_replaced_its_draft(review, record):
    first, second = review(record), review(None)
    press(second, "x")
    expect(second.locator("#status")).to_contain_text("Not saved")
    second.wait_for_function("() => localStorage.length > 0")
    expect(first.locator("#status")).to_contain_text("another tab")


def test_a_full_storage_loses_only_drafts_that_were_downloaded_and_says_when_it_keeps_none(review, record):
    fill = """downloaded => {
        localStorage.clear();
        localStorage["tpcli-draft:other"] = JSON.stringify({downloaded, record: "x".repeat(50_000)});
        for (let size = 2 ** 23; size >= 1; size /= 2) try { localStorage[size] = "x".repeat(size); } catch {}
    }"""
    page = review(record)
    page.evaluate(fill, False)
    press(page, "x")
    expect(page.locator("#status")).to_contain_text("keeps no draft (QuotaExceededError)")
    page.evaluate(fill, True)
    saved(page)
    expect(page.locator("#status")).to_contain_text("The draft stays here")


def test_a_refused_download_is_not_called_saved(browser, record):
    Path("page.html").write_text(write_html(record, "shot"), "utf-8")
    with browser.new_context(accept_downloads=False, offline=True) as context:
        page = context.new_page()
        page.goto(Path("page.html").absolute().as_uri())
        with page.expect_download() as download:
            press(page, "x", "s")
        assert download.value.failure()
        expect(page.locator("#status")).to_contain_text("Asked the browser to download varies.tpcli.json")
        page.reload()
        expect(card(page, 37)).to_contain_text("removed")


def test_only_a_sound_record_of_this_video_is_opened(review, record, movie):
    page, stored = review(record), json.loads(record.to_json())
    disordered = stored["levels"]["shot"] | {"boundaries": stored["levels"]["shot"]["boundaries"][::-1]}
    for text, cause in {
        "start,end": "not a tpcli record",
        record_of(movie).to_json(): f"it is the record of another video, {movie}",
        json.dumps(stored | {"format_version": 2}): "a newer tpcli wrote this record",
        json.dumps(stored | {"levels": {"shot": disordered}}): "its shot level is damaged",
    }.items():
        Path("bad.json").write_text(text)
        page.set_input_files("#record", "bad.json")
        expect(page.locator("#status")).to_have_text(f"bad.json: {cause}")
    expect(page.locator("#undo")).to_be_disabled()


def test_a_record_from_the_first_release_s_page_opens_with_what_was_restored(review, record):
    stored = json.loads(changed(record, "shot", threshold=0.92, dropped=(0,)).to_json())
    shots = {key: stored["levels"]["shot"][key] for key in ("model", "threshold", "boundaries", "dropped")}
    keys = ("start_frame", "end_frame", "start", "end")
    shots["segments"] = [{key: segment[key] for key in keys} for segment in stored["levels"]["shot"]["segments"]]
    old = {"format_version": 1, "video": stored["video"], "asked": "shot", "levels": {"shot": shots}}
    Path("old.json").write_text(json.dumps(old, separators=(",", ":")))
    page = review(record, "scene")
    reopen(page, "old.json")
    expect(page.locator("#levels button")).to_have_text(["3 shots"])
    slide(page, 1)
    again = saved(page)
    assert kept(again) == [(37, 60), (60, 90), (90, 150)]
    assert corrections(again) == corrections(read_record("old.json")) == {"shot": {60: "confirmed", 90: "confirmed"}}


def edit_at_random(page, random):
    tab(page, random.choice(["shot", "event", "scene"]))
    go(page, random.choice([1, 19, 37, 59, 60, 90, 119, 148]))
    page.evaluate(TYPE_KEYS, random.choices([*"[][]..,,aaxxdczzy", "ArrowLeft", "ArrowRight"], k=12))
    if random.random() < 0.5:
        page.eval_on_selector(
            "#threshold",
            "(slider, to) => { slider.value = to; for (const name of ['input', 'change']) "
            "slider.dispatchEvent(new Event(name)); }",
            random.random(),
        )
    if random.random() < 0.3:
        page.fill("#title", f"Part {random.randrange(100)}")
        press(page, "Enter")


def labelled(level):
    """The frames that training takes for boundaries, from the folder's record."""
    items = folder_task(Source((Path(),)), level).read(Path(), "all")
    if level == "scene":
        return [int(first) for first, _ in items[0].scenes[1:]]
    starts = [int(item.id.partition("@")[2] or 0) for item in items]
    return [start + int(label.position) for start, item in zip(starts, items, strict=True) for label in item.labels]


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_reach_split_and_train_as_shown_and_can_all_be_undone(review, record, tmp_path_factory, seed):
    shutil.copy(record.video.path, ".")
    random, time = Random(seed), VideoFile(record.video.path).decoded_timeline().time
    asked = ["shot", "event", "scene"][seed % 3]
    page = review(record, asked)
    page.set_viewport_size({"width": 1366, "height": 3000})  # every card is in view
    for _ in range(3):
        for _ in range(4):
            edit_at_random(page, random)
        shown, again = page.evaluate(CARDS_SHOWN), saved(page)
        found = {name: set(some) for name, some in frames(again).items()}
        assert found["scene"] <= found["shot"] <= found["event"]
        for name, level in again.levels.items():
            segments = [segment for segment, _ in again.openings(name)]
            assert [[s.start_frame, f"{s.end - s.start:.2f} s", s.title or ""] for s in segments] == shown[name]
            assert all((frame in found[name]) == (action != "removed") for frame, action in level.corrections)
            assert all((b.time, sum(b.span) // 2) == (time(b.frame), b.frame) for b in level.boundaries)
            assert found[name].isdisjoint(candidate.frame for candidate in level.candidates)
        assert as_stored(Path("varies.tpcli.json").read_text()) == as_stored(again.to_json())
        reopen(page, "varies.tpcli.json")
        assert (page.evaluate(CARDS_SHOWN), saved(page)) == (shown, again)

    assert corrections(again)
    clips = [films.frame_numbers(clip) for clip in tpcli.split("varies.tpcli.json", tmp_path_factory.mktemp("clips"))]
    assert [(clip[0], f"{time(clip[-1] + 1) - time(clip[0]):.2f} s") for clip in clips] == [
        (start, length) for start, length, _ in shown[asked]
    ]
    tab(page, asked)
    if not page.is_checked("#reviewed"):
        page.check("#reviewed")
    saved(page)
    if asked == "scene":
        assert labelled(asked) == frames(again)["scene"]
    if asked == "shot":
        assert labelled(asked) == [after for (_, end), (after, _) in pairwise(kept(again)) if end == after]
    page.evaluate(TYPE_KEYS, ["z"] * 200)
    assert saved(page) == replace(record, asked=asked)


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


def test_the_address_names_the_level_to_open_at(review, record):
    page = review(record)
    page.goto(page.url + "#scene")
    page.reload()
    expect(page.locator("#levels [aria-pressed=true]")).to_have_text("3 scenes")
    assert saved(page).asked == "scene"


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
