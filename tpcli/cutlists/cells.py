"""Frames and times as people type them and spreadsheets save them."""

import re

from tpcli.cutlists.entries import Moment

TIMECODE = re.compile(r"(\d{1,2})[:;](\d\d)[:;](\d\d)([:;])(\d{2,3})")
CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,4}):([0-5]?\d)(?:[.,](\d{1,12}))?\s*([ap]m)?", re.IGNORECASE)
NUMBER = re.compile(r"([-+]?\d{0,12})(?:[.,](\d{0,20}))?(?:e([-+]?\d{1,2}))?", re.IGNORECASE)
THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")


def number(text: str) -> tuple[float, int]:
    """A number and its decimal places. The last point or comma is the decimal mark, unless it is there twice."""
    plain = re.sub(r"[\s'\u2019]", "", text)
    marks = re.findall("[.,]", plain)
    if len(marks) > 1 and (grouped := THOUSANDS.match(plain)):
        plain = grouped[0].replace(marks[0], "") + plain[grouped.end() :]
    if not (parts := NUMBER.fullmatch(plain)) or not re.match(r"[-+]?[.,]?\d", plain):
        raise ValueError("not a number")
    return float(plain.replace(",", ".")), len(parts[2] or "") - int(parts[3] or 0)


def frame_count(text: str, column: list[str]) -> int:
    """1.234 and 1,234 are thousands, and so is 1.000 unless its whole column has three decimal places."""
    if THOUSANDS.fullmatch(text) and not all(re.search(r"[.,]000$", other) for other in column if other):
        text = re.sub("[.,]", "", text)
    value, _ = number(text)
    if not value.is_integer():
        raise ValueError("not a whole number of frames")
    return int(value)


def milliseconds(text: str, column: list[str]) -> float:
    """2.000 and 2,000 are thousands, unless another cell such as 0.000 shows that the column has decimal places."""
    if THOUSANDS.fullmatch(text) and all(THOUSANDS.fullmatch(other) for other in column if re.search("[.,]", other)):
        text = re.sub("[.,]", "", text)
    return number(text)[0]


def time(name: str, text: str, bare_seconds: bool) -> Moment:
    """A timecode, a clock time, or seconds, which need an s after them unless `bare_seconds`."""
    if TIMECODE.fullmatch(text):
        return Moment(name, text, "timecode")
    if clock := CLOCK.fullmatch(text):
        hours, minutes, seconds, decimals, half = clock.groups(default="")
        hour = int(hours or 0) % 12 + 12 * (half.lower() == "pm") if half else int(hours or 0)
        value = 3600 * hour + 60 * int(minutes) + float(f"{seconds}.{decimals}")
        return Moment(name, text, "seconds", value, 10.0 ** -len(decimals), hourless=not hours)
    bare = re.sub(r"\s*s(ec(ond)?s?)?$", "", text, flags=re.IGNORECASE)
    if bare == text and not bare_seconds:
        raise ValueError("neither a timecode nor a clock time")
    try:
        value, places = number(bare)
    except ValueError:
        raise ValueError("not a time") from None
    return Moment(name, text, "seconds", value, 0.5 * 10.0 ** -max(places, 1))
