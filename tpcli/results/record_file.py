"""Replacing a saved record without losing what it holds."""

import hashlib
import logging
from dataclasses import replace
from pathlib import Path

from tpcli.core.errors import OutputError, RecordError
from tpcli.core.files import encoded, prepare_folder, write_bytes
from tpcli.core.output_folder import OutputFolder
from tpcli.core.record import LEVELS, Record
from tpcli.core.record_json import read_record
from tpcli.results.corrections import can_carry, corrected_levels, corrected_record, keep_corrections

log = logging.getLogger(__name__)


class RecordFile:
    """It is checked at once, and written when the exports have been. `record` has any corrections that it held."""

    def __init__(self, path: Path, record: Record, overwrite: bool) -> None:
        prepare_folder(path.parent)
        self.path, self.record, earlier = path, record, corrected_record(path)
        self.carried = earlier is not None and can_carry(earlier, record)
        if earlier and self.carried:
            self.record = keep_corrections(record, earlier)
        stored = _with_earlier_levels(self.record, path)
        self._content = encoded(stored.to_json())

        lost = earlier and not self.carried and not corrected_levels(earlier).items() <= stored.levels.items()
        if lost and not overwrite:
            raise would_lose_corrections(path)
        self._output = OutputFolder(path.parent, record.video.path, overwrite or earlier is not None)
        self._output.check(path.name, self._content)
        self._needs_backup = bool(lost or (earlier and not self._output.holds(path.name)))

    def write(self) -> Path:
        if self._needs_backup and (before := self.path.read_bytes()) != self._content:
            backup = self.path.with_name(f"{self.path.name}.{hashlib.sha256(before).hexdigest()[:8]}.bak")
            write_bytes(backup, before)
            log.info("%s, as it was edited, is kept in %s", self.path, backup.name)
        return self._output.write(self.path.name, self._content)


def would_lose_corrections(path: Path) -> OutputError:
    cause = "it was edited, and its corrections do not carry over to these results"
    return OutputError(f"{path}: {cause}; add --overwrite, or give another --out")


def _with_earlier_levels(record: Record, path: Path) -> Record:
    """Keep the levels that an earlier run saved here, if they still nest in the same shots of the same video."""
    try:
        earlier = read_record(path)
    except RecordError:
        return record
    if earlier.video != record.video or earlier.levels.get("shot") != record.levels.get("shot"):
        return record
    levels = earlier.levels | record.levels
    return replace(record, levels={name: levels[name] for name in LEVELS if name in levels})
