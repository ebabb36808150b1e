"""Which of the files beside a video hold a person's labels."""

from dataclasses import replace
from enum import IntEnum
from itertools import pairwise
from pathlib import Path

from tpcli.core.errors import DatasetError
from tpcli.core.files import encoded
from tpcli.core.outputs import CORRECTED, OutputFolder
from tpcli.core.record import FORCED, RANGE, SUFFIX, Boundary, Level, Record
from tpcli.core.record_json import read_record
from tpcli.cutlists import reading as cutlists
from tpcli.cutlists.reading import saved_record
from tpcli.export.csv import write_csv
from tpcli.video.probe import fingerprint


class Author(IntEnum):
    """A later one outranks an earlier."""

    NOBODY = 0
    MODEL = 1
    EXPORT = 2  # tpcli wrote it from a person's labels, which may have changed since
    PERSON = 3


def find_labels(video: Path, level: str, bare_lists: bool = True) -> tuple[Author, Record | None]:
    """The highest author of labels for this level and, unless that is a model, the labels.

    With `bare_lists`, a list such as `a.csv`, whose name gives no level, is of the level asked for.
    """
    parts = [*([""] if bare_lists else []), f".{level}", f".{level}.psd"]
    endings = [SUFFIX, *(part + suffix for part in parts for suffix in cutlists.SUFFIXES)]
    names = {f"{stem}{ending}".casefold() for stem in (video.stem, video.name) for ending in endings}
    files = sorted(path for path in video.parent.iterdir() if path.name.casefold() in names)
    read = {path: (_record if path.suffix.lower() == ".json" else _list)(path, video, level) for path in files}
    author = max((author for author, _ in read.values()), default=Author.NOBODY)
    best = {path: record for path, (own, record) in read.items() if own == author and record}
    _refuse_disagreement({path: record.levels[level] for path, record in best.items()}, level)
    return author, next((record for _, record in sorted(best.items(), key=_records_first)), None)


def true_boundaries(level: Level) -> list[Boundary]:
    """Those that --start, --end and --max-length made are no cuts, unless a person says so."""
    fixed = level.pinned
    return [b for b in level.boundaries if b.kind not in (RANGE, FORCED) or b.frame in fixed]


def _record(path: Path, video: Path, level: str) -> tuple[Author, Record | None]:
    record = read_record(path)
    if level not in record.levels:
        return Author.NOBODY, None
    if not record.levels[level].reviewed:
        return Author.MODEL, None
    if record.video.fingerprint != fingerprint(video):
        raise DatasetError(f"{path}: it was made from another video than {video.name}")
    return Author.PERSON, record


def _list(path: Path, video: Path, level: str) -> tuple[Author, Record | None]:
    output, saved = OutputFolder(path.parent), saved_record(path)
    is_bare = path.stem.casefold() in (video.stem.casefold(), video.name.casefold())
    if output.holds(path.name):
        author = Author.EXPORT if output.holds(path.name, CORRECTED) else Author.MODEL
    elif not is_bare and saved and level in saved.levels and _is_export(path, saved, level):
        author = Author.EXPORT if saved.levels[level].reviewed else Author.MODEL  # copied here with its record
    else:
        author = Author.PERSON
    if author == Author.MODEL:
        return author, None
    if cutlists.is_of_another_video(path, saved, fingerprint(video)):
        raise DatasetError(f"{path}: it was made from another video than {video.name}")
    record = cutlists.read_cut_list(path, video)
    if is_bare and list(record.levels) == ["shot"]:  # a list that names no level is read as shots
        record = replace(record, levels={level: record.levels["shot"]})
    return (author, record) if level in record.levels else (Author.NOBODY, None)


def _is_export(path: Path, record: Record, level: str) -> bool:
    """Whether it is the record's own CSV, perhaps from a release that wrote fewer columns."""
    lines, own = path.read_bytes().splitlines(), encoded(write_csv(record, level)).splitlines()
    if len(lines) != len(own) or b",video" not in lines[0]:
        return False
    return all(whole == line or whole.startswith(line + b",") for line, whole in zip(lines, own, strict=True))


def _records_first(labels: tuple[Path, Record]) -> bool:
    """A record knows more of each transition than a list does."""
    return labels[0].suffix.lower() != ".json"


def _refuse_disagreement(labels: dict[Path, Level], name: str) -> None:
    facts = {path: ({b.frame for b in true_boundaries(level)}, set(level.dropped)) for path, level in labels.items()}
    for (first, (cuts, dropped)), (second, (other_cuts, other_dropped)) in pairwise(facts.items()):
        if differences := (cuts ^ other_cuts) | (dropped ^ other_dropped):
            cause = f"both hold a person's {name}s, and they disagree at frame {min(differences)}"
            raise DatasetError(f"{first} and {second}: {cause}; move away the one that is out of date")
