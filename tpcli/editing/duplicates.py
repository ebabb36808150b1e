"""Finding the segments whose pictures were shown before, in the same video or in an earlier one.

An index of the segments' mean pictures proposes a few earlier places, and the two videos' signatures are then compared
moment by moment. A segment is also tried where its neighbour matched, so a copy need not be cut as its original was.
"""

import tempfile
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache
from itertools import chain, product
from math import ceil, floor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tpcli.core.content import Signature
from tpcli.core.files import writing_to
from tpcli.core.record import Record
from tpcli.video.signature import COLUMNS, GREY_COLUMNS, GREY_SIZE, ROWS_A_SECOND, rows_of, signature_of

Duplicates = dict[str, dict[int, str]]
"""For each level, the first frames of its duplicates, each with the name of the earlier segment."""

MOST_ROWS = 256  # that are compared of one segment
# Copies may differ by this much, in grey levels of 255. `benchmarks/duplicates.py` scores the choice.
BRIGHTNESS_CHANGE, COLOUR_CHANGE = 8, 12
MEAN_ERROR, ERROR_BY_CONTRAST, LARGEST_MEAN_ERROR = 1.2, 0.1, 4.5  # of the mean picture, as a root mean square
PIXEL_ERROR, PIXEL_ERROR_BY_MEAN = 3, 4  # an encoder's errors are spread out, and a changed word is not
MOTION_ERROR, ERROR_BY_MOTION = 1.2, 0.4  # in the pixels that change most; unrelated motion has about 1 by motion
MOVING_PIXELS, CLEAR_MOTION, SLACK_BY_EVIDENCE = 16, 10, 2

FREQUENCIES = 5  # each way, of a picture's cosine transform
KEY_FREQUENCIES = [down * FREQUENCIES + across for down in range(4) for across in range(4 - down)]  # the lowest ten
BUCKET_WIDTH, BUCKET_REACH = 8, 2  # grey levels
FURTHEST, MOST_CANDIDATES = 6, 4  # of the summaries that are tried: their distance, and how many
ENTRY = np.dtype([("summary", np.float32, 2 * FREQUENCIES**2 + 1), ("video", np.int32), ("interval", float, 2)])


class Interval(NamedTuple):
    """In seconds since a video's first frame."""

    start: float
    end: float


class Alignment(NamedTuple):
    """An earlier video, by its position in the batch, and the seconds to add to a time to get the same moment in it."""

    video: int
    offset: float


class _StoredVideo(NamedTuple):
    location: str
    first_byte: int  # of its signature
    row_count: int
    start: float
    starts: dict[str, tuple["array[float]", "array[int]"]]  # of each level's segments, in seconds and in frames


class DuplicateFinder:
    """Takes the videos in their order. Their signatures wait in a file with no name, in `folder`."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder or tempfile.gettempdir()
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._videos: list[_StoredVideo] = []
        self._indexes = defaultdict[str, _Index](_Index)

    def add(self, record: Record) -> Duplicates:
        """Of the levels asked for. A segment that is dropped is no duplicate, but may be another's original."""
        if record.video.audio_only:
            return {}
        signature = signature_of(record)
        segments = {level: record.segments(level) for level in record.asked_levels}
        starts = {
            level: (array("d", (s.start for s in own)), array("q", (s.start_frame for s in own)))
            for level, own in segments.items()
        }
        with writing_to(self._folder):
            first_byte = self._file.seek(0, 2)
            self._file.write(signature.pictures)
            self._file.flush()
        self._videos.append(
            _StoredVideo(record.video.location, first_byte, len(rows_of(signature)), signature.start, starts)
        )
        first, end = record.part or (0, record.video.frames)
        duplicates = Duplicates()
        for level, own in segments.items():
            intervals = {s.start_frame: Interval(s.start, s.end) for s in own if first <= s.start_frame < end}
            found, dropped = self._search(self._indexes[level], signature, intervals), set(record.levels[level].dropped)
            duplicates[level] = {
                frame: self._name(level, intervals[frame], found[frame]) for frame in sorted(found.keys() - dropped)
            }
        return duplicates

    def close(self) -> None:
        with suppress(OSError):  # what a full disk did not take, which `add` has told
            self._file.close()

    def _search(self, index: "_Index", signature: Signature, intervals: dict[int, Interval]) -> dict[int, Alignment]:
        video, whole = (
            len(self._videos) - 1,
            Interval(signature.start, signature.start + len(rows_of(signature)) / ROWS_A_SECOND),
        )
        whole_summary = _summary(signature, whole)
        of_whole = list(index.alignments(whole_summary, whole)) if len(intervals) > 1 else []
        found, latest = dict[int, Alignment](), list[Alignment]()
        for frame, interval in intervals.items():
            summary = _summary(signature, interval)
            proposed = chain(index.alignments(summary, interval), of_whole)
            if match := self._first_match(signature, interval, latest, proposed):
                found[frame], latest = match, [match]
            else:
                index.add(summary, video, interval)
        for frame, interval in reversed(intervals.items()):
            if frame in found:
                latest = [found[frame]]
            elif match := self._first_match(signature, interval, latest, ()):
                found[frame] = match
        if len(found) < len(intervals) > 1:
            index.add(whole_summary, video, whole)
        return found

    def _first_match(
        self, signature: Signature, interval: Interval, of_neighbours: list[Alignment], proposed: Iterable[Alignment]
    ) -> Alignment | None:
        rows, tried = _inner_rows(signature, interval), set()
        for alignment in chain(of_neighbours, proposed):
            stored = self._videos[alignment.video]
            is_earlier = stored is not self._videos[-1] or interval.end + alignment.offset < interval.start + 0.01
            shift = (signature.start + alignment.offset - stored.start) * ROWS_A_SECOND
            is_inside = rows[0] + shift > -1 and rows[-1] + shift < stored.row_count
            if is_earlier and is_inside and (key := (alignment.video, round(shift, 1))) not in tried:
                tried.add(key)
                # Both are read between their rows, by the same distance, so that both are blurred alike.
                places = rows - (shift - round(shift)) / 2
                own, other = _interpolated(rows_of(signature), places), self._read(stored, places + shift)
                if same_pictures(own, other, alignment in of_neighbours and stored is not self._videos[-1]):
                    return alignment
        return None

    def _read(self, stored: _StoredVideo, places: np.ndarray) -> np.ndarray:
        first, end = max(0, min(floor(places[0]), stored.row_count - 1)), min(ceil(places[-1]) + 1, stored.row_count)
        self._file.seek(stored.first_byte + first * COLUMNS)
        rows = np.frombuffer(self._file.read(max(1, end - first) * COLUMNS), np.uint8).reshape(-1, COLUMNS)
        return _interpolated(rows, places - first)

    def _name(self, level: str, interval: Interval, alignment: Alignment) -> str:
        stored = self._videos[alignment.video]
        times, frames = stored.starts[level]
        place = bisect_right(times, (interval.start + interval.end) / 2 + alignment.offset) - 1
        return f"{stored.location}#{frames[max(place, 0)]}"


def without_duplicates(record: Record, duplicates: Mapping[str, Iterable[int]]) -> Record:
    """`duplicates` has the first frames of each level's."""
    levels = dict(record.levels)
    for name, frames in duplicates.items():
        starts = {0, *(boundary.frame for boundary in levels[name].boundaries)}
        levels[name] = replace(
            levels[name], dropped=tuple(sorted({*levels[name].dropped, *starts.intersection(frames)}))
        )
    return replace(record, levels=levels)


def without_repeats(record: Record) -> Record:
    """Drop the duplicates within one video."""
    with closing(DuplicateFinder()) as finder:
        return without_duplicates(record, finder.add(record))


def same_pictures(first: np.ndarray, second: np.ndarray, is_expected: bool) -> bool:
    """For two runs of a signature's rows. Two takes share their mean picture, but not what changes in it.

    The mean pictures may differ more where there is other evidence: if a match `is_expected`, or much moves alike.
    """
    first_mean, second_mean = first.mean(0), second.mean(0)
    first_change, second_change = (first - first_mean)[:, :GREY_COLUMNS], (second - second_mean)[:, :GREY_COLUMNS]
    energy = (first_change**2 + second_change**2).mean(0)
    moving = np.argsort(energy, kind="stable")[-MOVING_PIXELS:]
    motion = np.sqrt(energy[moving].mean())
    motion_error = np.sqrt(((first_change[:, moving] - second_change[:, moving]) ** 2).mean())
    if motion_error > MOTION_ERROR * (1 + is_expected) + ERROR_BY_MOTION * motion:
        return False
    slack = SLACK_BY_EVIDENCE if is_expected or motion > CLEAR_MOTION + 4 * motion_error else 1
    error, colour_error = np.split(first_mean - second_mean, [GREY_COLUMNS])
    mean_error, contrast = error.std(), first_mean[:GREY_COLUMNS].std()
    return bool(
        abs(error.mean()) <= slack * BRIGHTNESS_CHANGE
        and np.abs(colour_error).max() <= slack * COLOUR_CHANGE
        and mean_error <= slack * min(MEAN_ERROR + ERROR_BY_CONTRAST * contrast, LARGEST_MEAN_ERROR)
        and np.abs(error - error.mean()).max() <= PIXEL_ERROR + (1 + is_expected) * PIXEL_ERROR_BY_MEAN * mean_error
    )


def _inner_rows(signature: Signature, interval: Interval) -> np.ndarray:
    """The rows that show only this interval or, if it is too short to have two, all that show some of it."""
    start, end = ((time - signature.start) * ROWS_A_SECOND for time in interval)
    first, last = ceil(start) + 1, floor(end) - 2
    if first >= last:
        first, last = floor(start), ceil(end) - 1
    first, last = (min(max(row, 0), len(rows_of(signature)) - 1) for row in (first, last))
    return np.arange(first, max(first, last) + 1, (last - first) // MOST_ROWS + 1 or 1)


def _interpolated(rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    places = places.clip(0, len(rows) - 1)
    before = places.astype(int)
    share = (places - before).astype(np.float32)[:, None]
    return rows[before] * (1 - share) + rows[np.minimum(before + 1, len(rows) - 1)] * share


@cache
def _cosines() -> np.ndarray:
    """[GREY_COLUMNS, FREQUENCIES ** 2]: a picture times this gives the strength of each frequency, in grey levels."""
    across, down = (np.cos(np.outer(np.arange(n) + 0.5, np.arange(FREQUENCIES)) * np.pi / n) for n in GREY_SIZE)
    waves = np.kron(down, across).astype(np.float32)
    return waves / np.linalg.norm(waves, axis=0) / GREY_COLUMNS**0.5


def _summary(signature: Signature, interval: Interval) -> np.ndarray:
    """The low frequencies of the mean picture and of its change from start to end, in grey levels; and the length."""
    pictures = rows_of(signature)[_inner_rows(signature, interval), :GREY_COLUMNS].astype(np.float32)
    slope = np.linspace(-1, 1, len(pictures), dtype=np.float32) * (len(pictures) > 1) / len(pictures)
    spectra = np.stack([pictures.mean(0), slope @ pictures]) @ _cosines()
    return np.concatenate([*spectra, [2 * np.log(interval.end - interval.start)]], dtype=np.float32)


class _Index:
    """Summaries in buckets, by their lowest frequencies. A search looks only into the buckets that lie near."""

    def __init__(self) -> None:
        self._buckets = defaultdict[tuple[int, ...], bytearray](bytearray)

    def add(self, summary: np.ndarray, video: int, interval: Interval) -> None:
        key = tuple(_bucket(value) for value in summary[KEY_FREQUENCIES].tolist())
        self._buckets[key] += np.array([(summary, video, interval)], ENTRY).tobytes()

    def alignments(self, summary: np.ndarray, interval: Interval) -> Iterator[Alignment]:
        """With the starts, and with the ends, of the nearest intervals."""
        sides = ({_bucket(v - BUCKET_REACH), _bucket(v + BUCKET_REACH)} for v in summary[KEY_FREQUENCIES].tolist())
        near = np.frombuffer(b"".join(filter(None, map(self._buckets.get, product(*sides)))), ENTRY)
        distances = np.linalg.norm(near["summary"] - summary, axis=1)
        for place in np.argsort(distances, kind="stable")[:MOST_CANDIDATES]:
            if distances[place] <= FURTHEST:
                for own, other in zip(interval, near["interval"][place].tolist(), strict=True):
                    yield Alignment(int(near["video"][place]), other - own)


def _bucket(value: float) -> int:
    """Zero, which is the commonest value, lies in the middle of a bucket."""
    return round(value / BUCKET_WIDTH)
