"""A title keeps every character that its format can hold."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from tpcli.cli.terminal import plain
from tpcli.core.names import Named, Names
from tpcli.export.formats import WRITERS

# A Persian word, a family, a soft hyphen, an emoji that Python 3.11 does not know, a flag of tags, and a fixed space.
TITLE = "می\u200cروم 👨\u200d👩\u200d👧 Silben\u00adtrennung \U0001fae8 🏴\U000e0067\U000e0062\U000e007f a\u00a0b"
WITH_TITLES = ("csv", "json", "edl", "edl-audio", "otio", "fcp7", "fcpxml", "ffmetadata", "matroska", "vtt", "youtube")


def written(record, name, title):
    titled = replace(record, levels={"shot": replace(record.levels["shot"], titles=((0, title),))})
    return WRITERS[name].text(titled, "shot")


@pytest.fixture
def record(make_record):
    return make_record([500, 1000], 1500)


@pytest.mark.parametrize("name", WITH_TITLES)
def test_joiners_soft_hyphens_and_new_emoji_are_kept(record, name):
    text = written(record, name, TITLE)
    assert TITLE in text or json.dumps(TITLE)[1:-1] in text


@pytest.mark.parametrize("name", ["fcp7", "fcpxml", "matroska"])
def test_what_xml_forbids_becomes_a_space(record, name):
    root = ElementTree.fromstring(written(record, name, "a\0b\nc\ufffed\udc80e\u2028f"))
    assert "a b c d e f" in ElementTree.tostring(root, "unicode")


@pytest.mark.parametrize(
    ("title", "name"),
    [(TITLE[:13], f"{TITLE[:13].strip()}.mp4"), ("a\u202e4pm: b?", "a4pm b.mp4"), ("Con", "_Con.mp4")],
)
def test_a_file_s_name_keeps_them_too(record, title, name):
    assert Names("{title}", "a", "shot", "mp4").fill(record.video, [Named(1, range(9), "", title)]) == [name]


def test_the_terminal_shows_them_but_no_control():
    assert plain(f"{TITLE}\x1b[2J\u202e\udc80") == TITLE + r"\x1b[2J\u202e\udc80"
