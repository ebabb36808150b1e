"""Correcting boundaries in the review page."""

import shutil
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from random import Random

import films
import pytest
from films import kept
from playwright.sync_api import expect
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
    press,
    reopen,
    saved,
    slide,
    tab,
)

import tpcli
from tpcli.core.record import Correction
from tpcli.datasets.folder import folder_task
from tpcli.datasets.source import Source
from tpcli.video.file import VideoFile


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


def test_redo_follows_undo_until_another_edit(review, record):
    page = review(record)
    press(page, "x", "ArrowRight", "]")
    edited = saved(page)
    press(page, "z", "z", "y", "Control+Shift+Z")
    assert saved(page) == edited
    press(page, "z", "d")
    expect(page.locator("#redo")).to_be_disabled()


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
        page.locator(".card:is(.found, .corrected)").nth(random.choice([0, -1])).click()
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
        page.select_option("#asked", asked)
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
    page.select_option("#asked", asked)
    saved(page)
    if asked == "scene":
        assert labelled(asked) == frames(again)["scene"]
    if asked == "shot":
        assert labelled(asked) == [after for (_, end), (after, _) in pairwise(kept(again)) if end == after]
    page.evaluate(TYPE_KEYS, ["z"] * 200)
    assert saved(page) == replace(record, asked=asked)


@pytest.mark.parametrize(
    ("playhead", "frame", "remark", "changed_levels"),
    [
        (41, 37, "The scene starts at the cut 4 frames earlier, at frame 37.", ["scene"]),
        (125, 125, "There is no cut within 1 s, so the shot was split at frame 125 too.", ["shot", "event", "scene"]),
        (3, 3, "so the shot was split at frame 3 too.", ["shot", "event", "scene"]),
    ],
)
def test_a_new_scene_starts_at_a_near_cut_or_splits_the_shot(review, record, playhead, frame, remark, changed_levels):
    page = review(record, "scene")
    go(page, playhead)
    page.click("#add")
    expect(page.locator("#status")).to_contain_text(remark)
    again = saved(page)
    assert frames(again)["scene"] == sorted([frame, 60, 90])
    assert corrections(again) == {level: {frame: "set"} for level in changed_levels}
    assert [name for name, level in again.levels.items() if level.reviewed] == ["scene"]


def test_add_says_why_it_adds_nothing(review, record):
    page = review(record, "scene")
    box = page.locator("#timeline").bounding_box()
    page.mouse.click(box["x"] + 52 + (box["width"] - 52) * 7.14 / record.video.duration, box["y"] + 10)
    expect(page.locator("#frame")).to_have_value("92")
    page.click("#add")
    expect(page.locator("#status")).to_contain_text("Not added: the scenes have a boundary at frame 90 already.")
    expect(page.locator("#undo")).to_be_disabled()


def test_a_move_names_the_levels_that_moved_too(review, record):
    page = review(record, "scene")
    press(page, "]")
    expect(page.locator("#status")).to_contain_text("The shot and event boundaries here moved with it, to frame 61.")
    again = saved(page)
    assert frames(again)["shot"] == [37, 61, 90]
    assert [name for name, level in again.levels.items() if level.reviewed] == ["scene"]
    tab(page, "event")
    card(page, 120).click()
    press(page, "]")
    expect(page.locator("#status")).to_have_text("Not saved.")


@pytest.mark.parametrize(("frame", "button"), [(37, "Keep"), (90, "Restore")])
def test_a_card_that_starts_no_scene_takes_no_title_and_leaves_nothing_out(review, record, frame, button):
    page = review(changed(record, "scene", titles=((0, "Opening"), (60, "Harbour"))), "scene")
    page.check("#candidates")
    card(page, 90).click()
    press(page, "x")
    before = saved(page)
    card(page, frame).click()
    expect(page.locator("#title")).to_have_value("")
    expect(page.locator("#toggle span")).to_have_text(button)
    press(page, "d", "t", "1", "Enter")
    expect(page.locator("#status")).to_contain_text(f"No scene starts here. {button} this")
    assert saved(page) == before
    press(page, "x", ",", "t", "1", "Enter", "d")
    after = saved(page).levels["scene"]
    assert (after.dropped, dict(after.titles)) == ((frame,), {0: "Opening", 60: "Harbour", frame: "1"})
