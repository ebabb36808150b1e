"""The review page, in headless Chromium."""

import shutil
from pathlib import Path

import films
import pytest
from films import VARIABLE
from playwright.sync_api import sync_playwright
from review_page import (
    nested,
)

from tpcli.export.review.page import write_html


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        options = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        options.append("--allow-file-access-from-files")  # lets a test read the video's pixels; the page never does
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
