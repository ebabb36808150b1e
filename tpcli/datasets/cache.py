"""Describing items once, into a folder, and placing their labels among the rows."""

import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from tpcli.core import distributed
from tpcli.core.errors import DatasetError, VideoError
from tpcli.core.files import prepare_folder, replacing
from tpcli.core.keys import cache_key
from tpcli.core.progress import Progress
from tpcli.datasets.example import Example, Mark
from tpcli.datasets.features import shot_count
from tpcli.datasets.media import Reader, medium
from tpcli.datasets.published.download import some_of
from tpcli.datasets.published.item import Item
from tpcli.datasets.published.scenes import with_shots, without_saved_shots
from tpcli.datasets.source import Source
from tpcli.datasets.stored import StoredPictures, StoredRows, digest
from tpcli.features.extractors import encoder_for
from tpcli.model.detector import Detector
from tpcli.model.zoo import DEFAULT_MODELS
from tpcli.video.probe import fingerprint

CACHE_VERSION = 1  # of the files' form; the rows' own version is their extractor's

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Described:
    item: Item
    example: Example
    places: np.ndarray  # of each row, in the item's unit

    def place(self, position: float) -> float:
        return float(np.interp(position, np.arange(len(self.places)), self.places))


class Cache:
    def __init__(self, folder: Path, detector: Detector, source: Source, progress: Progress, raw: bool = False) -> None:
        """With `raw` it keeps pictures, for an image encoder to learn from, in place of that encoder's features."""
        prepare_folder(folder)
        self.folder, self.preset, self.progress, self.raw = folder, detector.preset, progress, raw
        self.reader = Reader(detector, source, raw, self._advance)
        preset = self.preset
        self._settings = {
            "extractor": preset.extractor,
            "own_encoder": "raw" if raw else detector.encoder and digest(detector.encoder),
            "sizes": [preset.cue_width, preset.stride, preset.picture_size],
            "feature_rate": source.feature_rate,
        }
        self._task, self._done, self._next, self._total = "", 0, 0, 0

    def describe(self, items: list[Item], purpose: str, expected: str = "") -> list[Described]:
        """Items whose media are missing or unreadable are counted, named and left out."""
        wanted = "features" if self.preset.sees == "features" else "video or keyframes"
        items = [without_saved_shots(item) if medium(item, self.preset) == item.video else item for item in items]
        present = [item for item in items if medium(item, self.preset)]
        if missing := [item.id for item in items if not medium(item, self.preset)]:
            if not present:
                raise DatasetError(f"none of the {len(items)} for {purpose} has its {wanted}; {expected}")
            log.warning("%d of %d for %s have no %s: %s", len(missing), len(items), purpose, wanted, some_of(missing))
        self._task, self._done = f"Describing the {purpose} data", 0
        self._total = sum(map(self._work, present[distributed.rank() :: distributed.world_size()]))
        faults = distributed.map_over_ranks(self._store, present)
        if unreadable := [fault for fault in faults if fault]:
            if len(unreadable) == len(present):
                raise DatasetError(f"none of the {len(present)} for {purpose} can be read; {unreadable[0]}")
            log.warning("%d of %d for %s cannot be read and are left out:", len(unreadable), len(items), purpose)
            for fault in unreadable:
                log.info("  %s", fault)
        return [self._load(item) for item, fault in zip(present, faults, strict=True) if not fault]

    @cached_property
    def _encoder_identity(self) -> str | None:
        weights = encoder_for([self.preset], self.reader.source.encoder)
        return fingerprint(weights) if weights else None

    def _work(self, item: Item) -> int:
        return shot_count(item) if medium(item, self.preset) == item.keyframes else 1

    def _advance(self, steps: int) -> None:
        self.progress(self._task, min(self._done + steps, self._next), self._total)

    def _files(self, item: Item) -> tuple[Path, StoredRows | StoredPictures, Path]:
        """The item's medium, its rows and their layout. The names change with anything that would change the rows."""
        path = medium(item, self.preset)
        assert path
        files = [file.stat() for file in (sorted(path.iterdir()) if path.is_dir() else [path])]
        stem = self.folder / cache_key(
            CACHE_VERSION,
            path=str(path.resolve()),
            files=[(file.st_size, file.st_mtime_ns) for file in files],
            item=[item.unit, item.part, item.feature_rate],
            shots=None if item.shots is None else item.shots.tolist(),
            shot_model=DEFAULT_MODELS["shot"] if item.unit == "shot" and item.shots is None else None,
            encoder=None if path == item.features else self._encoder_identity,
            **self._settings,
            **({"talk": [item.id, item.truth.seen]} if item.transcript else {}),
        )
        rows = stem.with_suffix(".rows")
        precision = np.float32 if self.preset.backbone.opening_words else np.float16  # phrases' numbers must stay exact
        return (
            path,
            StoredPictures(rows) if self.raw else StoredRows(rows, self.preset.cue_width, precision),
            stem.with_suffix(".npz"),
        )

    def _store(self, item: Item) -> str | None:
        """Returns what is wrong with the item, if anything. The layout is written last, and marks the work as done."""
        path, rows, layout = self._files(item)
        self._next = self._done + self._work(item) - 1  # the last step is for finishing
        try:
            if not (layout.exists() and rows.path.exists()):
                found = self.reader.store(item, path, rows)
                with replacing(layout) as temporary, temporary.open("wb") as file:
                    np.savez(file, **found._asdict())
        except VideoError as error:
            return str(error)
        finally:
            self._done = self._next = self._next + 1
            self._advance(0)
        return None

    def _load(self, item: Item) -> Described:
        _, rows, layout = self._files(item)
        with np.load(layout) as stored:
            places, shots = stored["places"], stored["shots"]
        item = with_shots(item, shots) if len(shots) else item
        kinds, marks = self.preset.kinds, []
        for label in item.labels:
            if places[0] < label.position <= places[-1]:
                position = float(np.interp(label.position, places, np.arange(len(places))))
                kind = kinds.index(label.kind) if label.kind in kinds else 0
                marks.append(Mark(position, label.width if kinds else 0, kind))
        return Described(item, Example(item.id, rows, [marks]), places)
