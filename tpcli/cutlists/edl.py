"""CMX 3600 edit decision lists. Source times say where an event lies in the video; record times are not used."""

import re
from urllib.parse import unquote

from tpcli.core.errors import RecordError
from tpcli.core.record import RANGE
from tpcli.cutlists.entries import Entry, LineError, Moment
from tpcli.cutlists.table import KINDS

GAP = r'[\s,;|"]'
EVENT = re.compile(
    rf"{GAP}*\d+{GAP}+(?P<reel>[^\s,;|]+){GAP}+(?P<track>[\w/]+){GAP}+(?P<edit>C|D|W\d+|K(?: ?[BO])?){GAP}+"
    rf"(?:(?P<blend>\d{{1,4}}){GAP}+(?=\d+:))?(?P<times>.*)",
    re.IGNORECASE,
)
LABEL = re.compile(r"(?<![\d:])(\d{1,2}):(\d\d):(\d\d)([:;.,])(\d{2,3})(?![\d:])")
MODE = re.compile(r"\W*FCM\W+(NON)?\W*DROP", re.IGNORECASE)
NAME = re.compile(r"\W*(FROM CLIP NAME|TO CLIP NAME|FROM CLIP|FROM FILE|SOURCE FILE)\s*:\s*(.*)", re.IGNORECASE)
OPENING = re.compile(
    r"\W*OPENS\s+(?:MIDWAY\s+THROUGH|(?P<lead>\d{1,6})\s+FRAMES\s+INTO)\s+A\s+(?P<blend>\d{1,6})\s+FRAME\s+(?P<kind>\w+)",
    re.IGNORECASE,
)
TITLE = re.compile(r"\W*COMMENT\s*:(.*)", re.IGNORECASE)
BLACK = ("BL", "BLK", "BLACK")


def read_events(text: str) -> list[Entry]:
    """The picture events."""
    entries: list[Entry] = []
    drop_frame, event = None, None
    for number, line in enumerate(text.split("\n"), 1):
        if parts := EVENT.match(line):
            if event := _event(number, parts, drop_frame):
                entries.append(event)
        elif re.match(rf"{GAP}*\d", line) and LABEL.search(line):
            raise LineError(number, "an event needs a number, a reel, a track, a transition and four timecodes")
        elif mode := MODE.match(line):
            drop_frame = not mode[1]
        elif event and (named := NAME.match(line)):
            # Under a dissolve, FROM names the outgoing clip.
            if named[1].upper().startswith("TO") or not event.blend_follows:
                event.video = unquote(named[2].removeprefix("file://")) if "://" in named[2] else named[2].strip()
        elif event and (opening := OPENING.match(line)):
            event.blend, kind = int(opening["blend"]), opening["kind"].lower()
            event.kind = kind if kind in KINDS else "other"
            if opening["lead"]:  # only --start and --end cut a transition off its middle
                event.kind, event.blend_lead = RANGE, min(int(opening["lead"]), event.blend)
        elif event and (title := TITLE.match(line)):
            event.title = event.title or " ".join(title[1].split())
    if not entries:
        raise RecordError("no picture event; it must be a CMX 3600 EDL")
    return entries


def _event(line: int, parts: re.Match[str], drop_frame: bool | None) -> Entry | None:
    labels = LABEL.findall(parts["times"])
    if len(labels) != 4:
        raise LineError(line, "an event needs four timecodes, such as 01:00:04:00")
    track, edit = parts["track"].upper(), parts["edit"].upper()
    if not ("V" in track or track == "B") or parts["reel"].strip('"').upper() in BLACK:
        return None
    if labels[0] == labels[1] and labels[2] == labels[3]:  # the outgoing half of a dissolve
        return None
    start, end = (
        [Moment(name, "{}:{}:{}{}{}".format(*label[:3], ";" if label[3] in ";," else ":", label[4]), "timecode")]
        for name, label in zip(("source in", "source out"), labels, strict=False)
    )
    kind = {"D": "dissolve", "W": "wipe"}.get(edit[0], "cut")
    blend = int(parts["blend"] or 0) if kind != "cut" else 0
    return Entry(line, start, end, kind=kind, blend=blend, blend_follows=kind != "cut", drop_frame=drop_frame)
