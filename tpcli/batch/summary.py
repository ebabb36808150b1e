"""The running totals of a batch."""

from collections import Counter
from dataclasses import dataclass, field

from tpcli.batch.work import Finished
from tpcli.core.errors import TpcliError


@dataclass
class Summary:
    done: int = 0
    skipped: int = 0
    failed: int = 0
    seconds: float = 0.0  # of video; like `segments`, it counts the skipped too
    segments: Counter[str] = field(default_factory=Counter)

    @property
    def seen(self) -> int:
        return self.done + self.skipped + self.failed

    def add(self, result: Finished | TpcliError) -> None:
        if isinstance(result, TpcliError):
            self.failed += 1
            return
        self.done += not result.skipped
        self.skipped += result.skipped
        self.seconds += result.record.video.duration
        self.segments.update({level: len(result.record.openings(level)) for level in result.record.asked_levels})
