"""The formats, by name. Importing them must stay quick, so those that read the video import the decoder late."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tpcli.core.progress import Progress
from tpcli.core.record import Record
from tpcli.export.av1an import write_av1an
from tpcli.export.chapters import write_ffmetadata, write_matroska, write_vtt
from tpcli.export.csv import write_csv
from tpcli.export.edl import write_edl, write_edl_audio, write_edl_parts
from tpcli.export.fcp7 import write_fcp7
from tpcli.export.fcpxml import write_fcpxml
from tpcli.export.otio import write_otio
from tpcli.export.pyscenedetect import write_pyscenedetect
from tpcli.export.qpfile import write_qpfile
from tpcli.export.review import write_html
from tpcli.export.stills import write_stills
from tpcli.export.transnet import write_transnet


class Format(NamedTuple):
    suffix: str
    write: Callable[[Record, str], str]


def write_json(record: Record, level: str) -> str:
    """The record, with one level only."""
    return Record(record.video, {level: record.levels[level]}, level, record.content).to_json()


# These turn one level of a record into the content of `<stem>.<level>.<suffix>`.
WRITERS = {
    "csv": Format("csv", write_csv),
    "json": Format("json", write_json),
    "html": Format("html", write_html),
    "edl": Format("edl", write_edl),
    "edl-audio": Format("audio.edl", write_edl_audio),
    "otio": Format("otio", write_otio),
    "fcp7": Format("fcp7.xml", write_fcp7),
    "fcpxml": Format("fcpxml", write_fcpxml),
    "ffmetadata": Format("ffmetadata", write_ffmetadata),
    "matroska": Format("chapters.xml", write_matroska),
    "vtt": Format("vtt", write_vtt),
    "qpfile": Format("qpfile", write_qpfile),
    "av1an": Format("av1an.json", write_av1an),
    "pyscenedetect": Format("psd.csv", write_pyscenedetect),
    "transnet": Format("scenes.txt", write_transnet),
}
# These yield the names and contents of several files, given a record, a level and a stem.
FOLDER_WRITERS: dict[str, Callable[[Record, str, str, Progress], Iterator[tuple[str, bytes]]]] = {
    "edl-parts": write_edl_parts,
    "stills": write_stills,
}
FORMATS = (*WRITERS, *FOLDER_WRITERS, "clips")
WITH_PICTURES = frozenset({"html", "stills", "clips"})  # these cannot do without the video
