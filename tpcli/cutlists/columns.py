"""The columns of a table, under the names that people and other tools give them."""

import re
from functools import lru_cache

STARTS = ("startframe", "start", "starttimeseconds", "startms", "starttime", "starttimecode")
ENDS = ("endframe", "end", "endtimeseconds", "endms", "endtime", "endtimecode")
LENGTHS = ("frames", "lengthframe", "length", "lengthtimeseconds", "lengthms", "lengthtime", "lengthtimecode")
FRAMES = ("startframe", "endframe", "frames", "lengthframe", "transitionframes")
DETAILS = ("transition", "transitionframes", "score", "level", "video")
# Of a manifest. They say nothing of the segments.
CLIPS = ("clipstartframe", "clipendframe", "clipframes", "clipwidth", "clipheight", "cliprate", "cliplostframes")
MEASURED = ("brightness", "motion", "sharpness", "text", "clipseconds")  # by tpcli, which does not read them back
TITLES = ("title", "chaptertitle", "scenetitle", "chaptername", "scenename", "name", "label", "chapter", "description")
COUNTERS = re.compile(r"(scene|shot|event|clip|chapter|segment|row)?(number|num|no|nr|id|index|)")

ROLES = {
    "start": "start|starts|begin|beginning|in|inpoint|from",
    "end": "end|ends|stop|finish|out|outpoint|to|until",
    "length": "length|len|duration|dur",
}
UNITS = {
    "": "",
    "frame": "frames?|framenumber",
    "timeseconds": "(time)?(in)?(s|secs?|seconds?)",
    "ms": "(time)?(in)?(ms|msec|milliseconds)",
    "time": "time|timestamp|(time)?h?h?mmss",
    "timecode": "tc|timecode",
}
OWNER = "(scene|shot|chapter|segment|source|src)?"
NAMES = {
    role + unit: re.compile(f"{OWNER}(({roles})({units})|({units})({roles}))")
    for role, roles in ROLES.items()
    for unit, units in UNITS.items()
}


def letters(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())


@lru_cache(256)
def key_of(name: str) -> str:
    """`Stop (s)`, `end_sec` and `End Time (seconds)` have one key. An unknown name's key is its letters."""
    plain = letters(name)
    return next((key for key, pattern in NAMES.items() if pattern.fullmatch(plain)), plain or name)
