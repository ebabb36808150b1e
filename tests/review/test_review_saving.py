"""What the review page saves, opens and keeps as a draft."""

import csv
import json
import re
import shlex
import shutil
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import films
import pytest
from films import kept, record_of
from playwright.sync_api import expect
from review_page import (
    card,
    changed,
    corrections,
    frames,
    go,
    press,
    reopen,
    saved,
    slide,
    tab,
)

from tpcli import Caption, Transcript, read_record
from tpcli.core.content import Measures
from tpcli.core.record import Correction
from tpcli.export.review.page import write_html


def test_an_untouched_review_saves_the_same_record(review, record):
    made = (Correction(37, "confirmed"), Correction(45, "removed"), Correction(90, "set"))
    record = changed(record, "shot", dropped=(0, 60), titles=((37, "Harbour"),), corrections=made)
    measures = Measures(40, bytes(range(100, 200)), bytes(range(100)), bytes(range(255, 155, -1)))  # of a part
    captions = (Caption(0, 1, "One"), Caption(1, 2.2, "two"), Caption(1.5, 1.6, "three"), Caption(90, 91, "late"))
    record = replace(
        record, content=replace(record.content, measures=measures), transcript=Transcript("a.srt", captions)
    )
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
    other.select_option("#drafts", index=1)
    assert saved(other) == drafted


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


def test_the_address_names_the_level_to_open_at(review, record):
    page = review(record)
    page.goto(page.url + "#scene")
    page.reload()
    expect(page.locator("#levels [aria-pressed=true]")).to_have_text("3 scenes")
    assert saved(page).asked == "scene"


def test_a_page_of_all_levels_saves_for_the_level_that_was_edited(run, review, record):
    page = review(record)
    tab(page, "scene")
    press(page, "t", "A", "Enter")
    expect(page.locator("#status")).to_contain_text("Save is now for scenes.")
    card(page, 90).click()
    press(page, "d")
    tab(page, "shot")
    press(page, "]")  # for a scene's sake
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    saved(page)
    run("export", "varies.tpcli.json", "--format", "csv")
    with Path("varies.scene.csv").open() as table:
        assert [row["title"] for row in csv.DictReader(table)] == ["A", ""]
    assert kept(read_record("varies.tpcli.json")) == [(0, 60), (60, 91)]


def test_the_level_to_save_for_follows_undo_and_yields_to_the_menu(review, record):
    page = review(record)
    tab(page, "event")
    press(page, "c")
    expect(page.locator("#asked")).to_have_value("event")
    press(page, "z")
    expect(page.locator("#asked")).to_have_value("shot")
    page.select_option("#asked", "event")
    tab(page, "scene")
    press(page, "d")
    assert saved(page).asked == "event"


@pytest.mark.parametrize("turn", ["open", "undo"])
def test_unsaved_work_outlives_a_turn_to_another_record_and_edits_to_that(review, record, turn):
    Path("other.json").write_text(record.to_json())
    page = review(record)
    page.on("dialog", lambda dialog: dialog.accept())
    press(page, "x")
    if turn == "open":
        reopen(page, "other.json")
    else:
        page.reload()
        press(page, "z")
    expect(page.locator("#status")).to_contain_text("Your unsaved work is kept under Other drafts.")
    card(page, 90).click()
    press(page, "]")
    page.reload()
    assert frames(saved(page))["shot"] == [37, 60, 91]
    expect(page.locator("#drafts option")).to_have_text(["Other drafts", re.compile("not saved$")])
    page.select_option("#drafts", index=1)
    assert frames(saved(page))["shot"] == [60, 90]


def test_a_removed_boundary_gets_its_title_back_after_a_reload(review, record):
    page = review(changed(record, "scene", titles=((60, "Harbour"),)))
    page.on("dialog", lambda dialog: dialog.accept())
    card(page, 60).click()
    press(page, "x")
    page.reload()
    assert saved(page).levels["scene"].titles == ()
    card(page, 60).click()
    press(page, "x")
    assert saved(page).levels["scene"].titles == ((60, "Harbour"),)


def test_two_tabs_of_one_page_do_not_replace_each_other_s_draft(review, record):
    drafts = "() => Object.values(localStorage).map(text => JSON.parse(text).record.levels.shot.boundaries.length)"
    first = review(record)
    press(first, "x")
    first.wait_for_function("() => localStorage.length")
    second = review(None)
    expect(card(second, 37)).to_contain_text("removed")
    press(second, "x")
    first.wait_for_function(f"() => ({drafts})()[0] === 3")
    press(first, "ArrowRight", "x")
    expect(first.locator("#drafts")).to_be_visible()
    assert sorted(first.evaluate(drafts)) == [1, 3]


def test_a_draft_that_the_last_release_kept_is_taken_up(review, record):
    page = review(record)
    stored = json.loads(changed(record, "scene", dropped=(0,)).to_json()) | {"asked": None}
    draft = {"firstLevel": "shot", "asked": "scene", "downloaded": False, "record": stored, "time": 1}
    key = f"tpcli-draft:{record.video.fingerprint}:{sha256(record.to_json().encode()).hexdigest()[:16]}"
    page.evaluate("([key, text]) => localStorage.setItem(key, text)", [key, json.dumps(draft)])
    page.reload()
    assert kept(saved(page)) == [(60, 90), (90, 150)]


def test_the_manual_s_walk_through_gives_the_clips_that_it_shows(run, review):
    manual = (Path(__file__).parents[2] / "docs" / "review.md").read_text("utf-8")
    segment, split = (shlex.split(line) for line in re.findall(r"^(?:\$ )?tpcli (.*)", manual, re.M))
    films.encode(Path("demo.mp4"), films.cut_together(*[25] * 6))
    run(*segment)
    page = review(None, name="demo.shot.html")
    press(page, "x", "ArrowRight", "t", *"Night", "Enter", "ArrowRight", "d")
    saved(page)
    result = run(*(word.removeprefix("~/Downloads/") for word in split))
    names = "  ".join(sorted(path.name for path in Path("clips").glob("*.mp4")))
    assert f"\n{result.stderr.splitlines()[-1]}\n$ ls clips\n{names}\n" in manual
