"""Names that a file may have on any system, and the template that names clips and stills."""

import re
from collections import Counter
from collections.abc import Sequence
from string import Formatter
from typing import NamedTuple

from tpcli.core.errors import SettingError
from tpcli.core.record import Video

LONGEST_TITLE = 80  # bytes
SEPARATORS = "-_. "  # at the start of a name, some would hide the file or make it an option
# Controls, line breaks, and what is no character. `str.isprintable` would also refuse joiners and recent emoji.
NOT_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
REORDERING = re.compile(r"[\u202a-\u202e\u2066-\u2069]")  # marks that can turn the rest of a line around
DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)


class Named(NamedTuple):
    """What a name can tell of one clip or still."""

    number: int  # of its segment in the exports
    frames: range
    timecode: str
    title: str | None = None


class Names:
    """Numbers get enough digits to sort in film order. The clips of one segment count on after its number."""

    def __init__(self, template: str, stem: str, level: str, suffix: str) -> None:
        self._parts = [part[:3] for part in Formatter().parse(f"{template}.{suffix}")]
        self._fixed = {"stem": stem, "level": level}
        self._by_title_alone = {field for _, field, _ in self._parts} <= {None, "title", *self._fixed}

    def fill(self, video: Video, things: Sequence[Named]) -> list[str]:
        shares, seen, names = Counter(thing.number for thing in things), Counter[int](), []
        widths = {"number": f"0{max(3, len(str(max(shares, default=0))))}"}
        widths |= dict.fromkeys(("start_frame", "end_frame"), f"0{len(str(video.frames))}")
        for thing in things:
            seen[thing.number] += 1
            share = shares[thing.number]
            part = f"-{seen[thing.number]:0{len(str(share))}}" if share > 1 else ""
            names.append(self._name(thing, part, widths))
        uses = Counter(name.casefold() for name in names)  # many file systems ignore case
        for name in names:
            if (count := uses[name.casefold()]) > 1:
                raise SettingError(f"{video.path}: {count} files would be called {name}; add {{number}} to --name")
        return names

    def _name(self, thing: Named, part: str, widths: dict[str, str]) -> str:
        title = as_file_name(thing.title or "").encode()[:LONGEST_TITLE].decode(errors="ignore").strip(SEPARATORS)
        if self._by_title_alone:
            title = (title or format(thing.number, widths["number"])) + part
        values = {"number": thing.number, "start_frame": thing.frames.start, "end_frame": thing.frames.stop}
        texts = self._fixed | {"title": title, "timecode": re.sub("[:;]", "-", thing.timecode)}
        name = ""
        for text, field, width in self._parts:
            name += text.rstrip(SEPARATORS) if field == "title" and not title else text
            if field in values:
                name += format(values[field], width or widths[field]) + (part if field == "number" else "")
            elif field:
                name += texts[field]
        starts_with_no_title = self._parts[0][:2] == ("", "title") and not title
        return without_device_name(name.lstrip(SEPARATORS) if starts_with_no_title else name)


def as_file_name(text: str) -> str:
    """Without what some file system forbids, or what would disguise the file's suffix."""
    return " ".join(re.sub(r'[/\\:*?"<>|]', " ", NOT_TEXT.sub(" ", REORDERING.sub("", text))).split())


def without_device_name(name: str) -> str:
    """Windows takes `aux.mp4` for a device."""
    return f"_{name}" if DEVICE.match(name) else name
