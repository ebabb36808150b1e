"""The hidden file beside a video's results that says how they were made, so that a rerun can skip the video."""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tpcli.clips.report import ClipFacts, ClipReport
from tpcli.core.files import write_text
from tpcli.core.record import SUFFIX, Record
from tpcli.core.record_json import read_record


class DoneMarker:
    def __init__(self, folder: Path, stem: str, key: str) -> None:
        self.folder, self.record, self.key = folder, folder / (stem + SUFFIX), key
        self.path = folder / f".tpcli-{hashlib.sha256(os.fsencode(stem)).hexdigest()[:16]}.done"

    def results(self) -> tuple[Record, ClipReport] | None:
        """What an earlier run saved, if it had this key, its record is unchanged and no file is missing."""
        try:
            stored = json.loads(self.path.read_bytes())
            if (stored["key"], stored["record"]) != (self.key, self._record_digest()):
                return None
            files, clips = [self.folder / name for name in stored["files"]], _parse_report(stored["clips"])
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return None
        return (read_record(self.record), clips) if all(path.is_file() for path in files) else None

    def remove(self) -> None:
        """To be called before any result is replaced, as a kill may then leave a mixture of two runs."""
        self.path.unlink(missing_ok=True)

    def write(self, paths: Sequence[Path], clips: ClipReport) -> None:
        files = [path.relative_to(self.folder).as_posix() for path in paths]
        report = {level: [[clip._asdict() for clip in own] for own in segments] for level, segments in clips.items()}
        stored = {"key": self.key, "record": self._record_digest(), "files": files, "clips": report}
        write_text(self.path, json.dumps(stored) + "\n")

    def _record_digest(self) -> str:
        return hashlib.sha256(self.record.read_bytes()).hexdigest()[:32]


def _parse_report(stored: Any) -> ClipReport:
    """0.1.0 kept only the clips' names. That fails here, so such a video is done again and gets its whole report."""
    return {level: [[ClipFacts(**clip) for clip in own] for own in segments] for level, segments in stored.items()}
