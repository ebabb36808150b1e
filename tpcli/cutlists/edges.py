"""Settling where a row starts and ends, when a person has changed some of its columns and not the others."""

from tpcli.core.timecode import Timecode
from tpcli.cutlists.clock import Clock
from tpcli.cutlists.columns import key_of
from tpcli.cutlists.entries import Entry, LineError, Moment

Readings = dict[int, list[Moment]]  # the frames that an edge's cells mean


def settle(entry: Entry, clock: Clock) -> tuple[int | None, int | None, list[str]]:
    """The first frame and the end, where the row gives them, and a note for each cell that was overruled."""
    starts, ends = _readings(entry.starts, clock), _readings(entry.ends, clock)
    lengths = [_measured(entry.line, length, clock) for length in entry.lengths]
    # A pair of columns that still fits the row's length was not changed. A length in the pair's own unit is weaker
    # evidence, as it may have been changed along with them.
    unchanged = [
        (first, last, start.unit != length.unit)
        for first, start in _each(starts)
        for last, end in _each(ends)
        for length in lengths
        if key_of(start.name).replace("start", "end") == key_of(end.name) and _fits(length, first, last, clock)
    ]
    notes: list[str] = []
    first = _changed(entry.line, starts, [(frame, sure) for frame, _, sure in unchanged], notes)
    last = _changed(entry.line, ends, [(frame, sure) for _, frame, sure in unchanged], notes)
    if first is not None and lengths:
        length = lengths[0]
        if last is None:
            origin = first if length.unit == "frames" else clock.time(first)
            last = clock.frame(length._replace(value=origin + length.value))
        elif not notes and not _fits(length, first, last, clock):
            notes.append(f"line {entry.line}: going by its start and end, not by {length.name} {length.text}")
    return first, last, notes


def _measured(line: int, length: Moment, clock: Clock) -> Moment:
    """A length in timecode as frames or, at a variable rate, as seconds."""
    if length.unit != "timecode":
        return length
    video = clock.video
    try:
        ticks = Timecode(video.rate, ";" in length.text).count(length.text)
    except ValueError as error:
        raise LineError(line, f"{length.name}: {error}") from error
    if video.variable_rate:
        return length._replace(unit="seconds", value=float(ticks / video.rate), slack=float(1 / video.rate))
    return length._replace(unit="frames", value=ticks)


def _readings(moments: list[Moment], clock: Clock) -> Readings:
    """Take exact cells first. A rounded one sides with the frame that it may be, or has no say if it may be two."""
    readings: Readings = {}
    for moment in sorted(moments, key=lambda moment: (moment.unit != "frames", moment.slack)):
        frames = [frame for frame in readings if clock.could_mean(moment, frame)] or [clock.frame(moment)]
        if len(frames) == 1:
            readings.setdefault(frames[0], []).append(moment)
    return readings


def _each(readings: Readings) -> list[tuple[int, Moment]]:
    return [(frame, moment) for frame, moments in readings.items() for moment in moments]


def _fits(length: Moment, first: int, last: int, clock: Clock) -> bool:
    if length.unit == "frames":
        return length.value == last - first
    return abs(clock.time(last) - clock.time(first) - length.value) <= length.slack + 0.002  # two times in ms


def _changed(line: int, readings: Readings, unchanged: list[tuple[int, bool]], notes: list[str]) -> int | None:
    if len(readings) < 2:
        return next(iter(readings), None)
    for frames in (
        readings.keys() - {frame for frame, sure in unchanged if sure},
        {frame for frame, moments in readings.items() if len(moments) == 1},
        readings.keys() - {frame for frame, _ in unchanged},
    ):
        if len(frames) == 1:
            (frame,) = frames
            others = [moment for other, moment in _each(readings) if other != frame]
            notes.append(f"line {line}: going by {_listed(readings[frame])}, not by {_listed(others)}")
            return frame
    cells = _listed([moment for _, moment in _each(readings)])
    raise LineError(line, f"{cells} disagree; empty the cells that are out of date")


def _listed(moments: list[Moment]) -> str:
    return " and ".join(f"{moment.name} {moment.text}" for moment in moments)
