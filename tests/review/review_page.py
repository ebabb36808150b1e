"""A record for the review page, and the steps by which tests work the page and read it."""

import json
from dataclasses import replace
from pathlib import Path

import films
from films import record_of
from playwright.sync_api import expect

from tpcli import read_record
from tpcli.core.content import Content
from tpcli.core.record import Boundary, Level
from tpcli.video.file import VideoFile

expect.set_options(timeout=60_000)  # milliseconds; a busy machine can stall for longer than the usual five seconds

# Reads the number that `films.numbered` drew, from a video, an image or a canvas.
NUMBER_SHOWN = f"""source => {{
    const pen = new OffscreenCanvas({films.WIDTH}, {films.HEIGHT}).getContext("2d");
    pen.drawImage(source, 0, 0, {films.WIDTH}, {films.HEIGHT});
    const bits = Array.from({{length: {films.BITS}}}, (_, bit) => pen.getImageData(4 * bit + 2, 1, 1, 1).data[1] > 128);
    return bits.reduce((sum, on, bit) => sum + (on << bit), 0);
}}"""
TYPE_KEYS = (
    "keys => keys.forEach(key => document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true})))"
)
# What the cards say of each level's segments that are kept: the first frame, the length and the title.
CARDS_SHOWN = """() => Object.fromEntries([...document.querySelectorAll("#levels button")].map(tab => {
    tab.click();
    const cards = [...document.querySelectorAll(".card:is(.found, .corrected):not(.dropped)")];
    const text = (card, part) => card.querySelector(part).textContent;
    return [tab.value, cards.map(card => [Number(card.dataset.frame), text(card, ".length"), text(card, ".title")])];
}))"""


def nested(path):
    """Shots at 37, 60 and 90, the weakest a dissolve; scenes at 60 and 90; one more event at 120.

    The candidates are a shot at 20, a scene at 37 and an event at 140.
    """
    record, time = record_of(path), VideoFile(path).decoded_timeline().time
    shots = (
        Boundary(37, time(37), 0.95, "cut", (37, 37)),
        Boundary(60, time(60), 0.6, "dissolve", (55, 66)),
        Boundary(90, time(90), 0.9, "cut", (90, 90)),
    )
    events = (*shots, Boundary(120, time(120), 0.4, "change", (120, 120)))
    scenes = tuple(replace(shot, score=0.8) for shot in shots[1:])
    levels = {
        "shot": Level("s", 0.5, shots, candidates=(Boundary(20, time(20), 0.3, "cut", (20, 20)),)),
        "event": Level("e", 0.3, events, candidates=(Boundary(140, time(140), 0.1, "change", (140, 140)),)),
        "scene": Level("c", 0.2, scenes, candidates=(replace(shots[0], score=0.1),)),
    }
    return replace(record, levels=levels, content=Content(blank=((66, 90),), static=((0, 37),), fade_out=5))


def changed(record, level, **changes):
    return replace(record, levels=record.levels | {level: replace(record.levels[level], **changes)})


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(download.value.suggested_filename)
    return read_record(Path(download.value.suggested_filename))


def as_stored(text):
    return {key: value for key, value in json.loads(text).items() if key != "checksums"}


def frames(record):
    return {name: [boundary.frame for boundary in level.boundaries] for name, level in record.levels.items()}


def candidates(record):
    return {name: [boundary.frame for boundary in level.candidates] for name, level in record.levels.items()}


def corrections(record):
    return {name: dict(level.corrections) for name, level in record.levels.items() if level.corrections}


def card(page, frame):
    return page.locator(f".card[data-frame='{frame}']")


def tab(page, level):
    page.click(f"#levels [value={level}]")


def slide(page, threshold):
    page.fill("#threshold", str(threshold))
    page.locator("#threshold").blur()


def reopen(page, path):
    page.set_input_files("#record", path)
    expect(page.locator("#status")).to_contain_text(f"Opened {path}")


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
