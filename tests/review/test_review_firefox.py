"""Drafts and Save in Firefox, whose rules for pages that are files differ from Chromium's.

Playwright works only with its own build of Firefox, so these tests use Mozilla's driver.
"""

import shutil
import socket
from pathlib import Path

import pytest
from films import kept
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from review_page import changed, frames

from tpcli import read_record
from tpcli.export.review.page import write_html

OFFLINE = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "app.normandy.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
}
FEWER_PROCESSES = {"fission.autostart": False, "dom.ipc.processPrelaunch.enabled": False}


class Firefox:
    def __init__(self, driver, downloads):
        self.driver, self.downloads, self.wait = driver, downloads, Wait(driver, timeout=60)

    def open(self, record):
        Path("page.html").write_text(write_html(record, "shot"), "utf-8")
        self.driver.navigate(Path("page.html").absolute().as_uri())

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def press(self, *keys):
        self.driver.actions.sequence("key", "keyboard").send_keys("".join(keys)).perform()

    def expect_status(self, text):
        self.wait.until(lambda _: text in self.find("#status").text, message=text)

    def saved(self):
        path = self.downloads / "varies.tpcli.json"
        path.unlink(missing_ok=True)
        self.press("s")
        self.wait.until(lambda _: list(self.downloads.iterdir()) == [path] and path.stat().st_size)
        return read_record(path)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("Firefox is not installed")
    downloads, workspace = tmp_path_factory.mktemp("downloads"), tmp_path_factory.mktemp("firefox")
    saving = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    prefs = OFFLINE | FEWER_PROCESSES | saving | {"browser.download.alwaysOpenPanel": False}
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    folders = {"workspace": str(workspace), "gecko_log": str(workspace / "gecko.log")}
    driver = Marionette(bin=program, app="fxdesktop", port=port, headless=True, prefs=prefs, **folders)
    try:
        driver.start_session({"strictFileInteractability": False})  # the page hides its file field
        yield Firefox(driver, downloads)
    finally:
        driver.cleanup()


def test_save_writes_the_level_that_was_edited_and_its_checksums(firefox, record):
    firefox.open(record)
    assert firefox.saved() == record
    firefox.find("#levels [value=scene]").click()
    firefox.press(Keys.ARROW_RIGHT, "]tCafé", Keys.ENTER, Keys.ARROW_RIGHT, "d")
    again = firefox.saved()
    assert (again.asked, kept(again), again.levels["scene"].titles) == ("scene", [(0, 61), (61, 90)], ((61, "Café"),))
    assert [name for name, level in again.levels.items() if level.reviewed] == ["scene"]


def test_a_draft_outlives_a_reload_undo_and_open_with_a_removed_boundary_s_title(firefox, record):
    firefox.open(changed(record, "shot", titles=((37, "Harbour"),)))
    firefox.press("x")
    firefox.driver.refresh()
    firefox.expect_status("This is your draft")
    firefox.press("z")
    firefox.driver.refresh()
    firefox.expect_status("This is your draft")

    Path("other.json").write_text(record.to_json())
    firefox.find("#record").send_keys(str(Path("other.json").absolute()))
    firefox.expect_status("Your unsaved work is kept under Other drafts.")
    firefox.driver.refresh()
    assert firefox.saved() == record
    firefox.find("#drafts option:last-child").click()
    assert frames(firefox.saved())["shot"] == [60, 90]
    firefox.press("x")
    assert firefox.saved().levels["shot"].titles == ((37, "Harbour"),)
