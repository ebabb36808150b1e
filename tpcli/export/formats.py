"""The formats, by name. Importing them must stay quick, so those that read the video import the decoder late."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from tpcli.core.progress import Progress
from tpcli.core.record import Record
from tpcli.export.chapters import write_ffmetadata, write_matroska, write_transcript, write_vtt, write_youtube
from tpcli.export.csv import write_csv, write_scores
from tpcli.export.detectors import write_pyscenedetect, write_transnet
from tpcli.export.edl import write_edl, write_edl_audio, write_edl_parts
from tpcli.export.encoders import write_av1an, write_qpfile
from tpcli.export.fcp7 import write_fcp7
from tpcli.export.fcpxml import write_fcpxml
from tpcli.export.naming import Naming
from tpcli.export.otio import write_otio
from tpcli.export.review.page import write_html
from tpcli.export.shot_list import write_shot_list
from tpcli.export.stills import write_contact_sheet, write_still, write_stills


class Format(NamedTuple):
    suffix: str
    write: Callable[..., str]  # given a record, a level and, if it has a place for one, a reel
    has_reel: bool = False

    def text(self, record: Record, level: str, reel: str | None = None) -> str:
        return self.write(record, level, reel) if self.has_reel else self.write(record, level)


def write_json(record: Record, level: str) -> str:
    """The record, with one level only."""
    return replace(record, levels={level: record.levels[level]}, asked=level).to_json()


# These turn one level of a record into the content of `<stem>.<level>.<suffix>`.
WRITERS = {
    "csv": Format("csv", write_csv),
    "json": Format("json", write_json),
    "html": Format("html", write_html),
    "shot-list": Format("list.html", write_shot_list),
    "scores": Format("scores.csv", write_scores),
    "edl": Format("edl", write_edl, has_reel=True),
    "edl-audio": Format("audio.edl", write_edl_audio, has_reel=True),
    "otio": Format("otio", write_otio, has_reel=True),
    "fcp7": Format("fcp7.xml", write_fcp7, has_reel=True),
    "fcpxml": Format("fcpxml", write_fcpxml, has_reel=True),
    "ffmetadata": Format("ffmetadata", write_ffmetadata),
    "matroska": Format("chapters.xml", write_matroska),
    "vtt": Format("vtt", write_vtt),
    "youtube": Format("youtube.txt", write_youtube),
    "transcript": Format("srt", write_transcript),
    "qpfile": Format("qpfile", write_qpfile),
    "av1an": Format("av1an.json", write_av1an),
    "pyscenedetect": Format("psd.csv", write_pyscenedetect),
    "transnet": Format("scenes.txt", write_transnet),
}
# These yield the names and contents of several files, given a record, a level and what to call them.
FOLDER_WRITERS: dict[str, Callable[[Record, str, Naming, Progress], Iterator[tuple[str, bytes]]]] = {
    "edl-parts": write_edl_parts,
    "still": write_still,
    "stills": write_stills,
    "contact-sheet": write_contact_sheet,
}
VIDEOS = ("chaptered", "proxy", "clips")  # the formats that are videos themselves
FORMATS = (*WRITERS, *FOLDER_WRITERS, "embeddings", *VIDEOS)
FOR_AUDIO = (
    "csv",
    "json",
    "html",
    "scores",
    "ffmetadata",
    "matroska",
    "vtt",
    "youtube",
    "transcript",
    "chaptered",
    "embeddings",
)
# These cannot do without the video.
WITH_PICTURES = frozenset({"html", "shot-list", "still", "stills", "contact-sheet", "embeddings", *VIDEOS})
PURPOSES = {
    "csv": "A table of the segments, for spreadsheets and scripts",
    "json": "One level of the record, for scripts",
    "html": "A page for checking and correcting boundaries, offline",
    "proxy": "A small copy of the video that this page can play",
    "shot-list": "A table with a picture of each segment, for printing",
    "scores": "The model's raw score at each position, for your own rules",
    "clips": "A video file for each segment",
    "still": "One JPEG picture of each segment",
    "stills": "The first, middle and last picture of each segment",
    "contact-sheet": "One picture with a thumbnail of every segment",
    "embeddings": "A vector for each segment's pictures and words, for search",
    "edl": "An edit decision list for Resolve, Premiere or Avid",
    "edl-audio": "The same list, with the audio in each event",
    "edl-parts": "The same list, in files of at most 999 events",
    "otio": "An OpenTimelineIO timeline, for Resolve and others",
    "fcp7": "A Final Cut Pro 7 XML timeline, for Premiere or Resolve",
    "fcpxml": "An FCPXML timeline, for Final Cut Pro or Resolve",
    "youtube": "Chapters to paste into a YouTube description",
    "vtt": "Chapters for a web player, as WebVTT",
    "ffmetadata": "Chapters that ffmpeg can put into a file",
    "matroska": "Chapters that mkvmerge can put into a file",
    "chaptered": "A copy of the video with the chapters in it",
    "transcript": "The words that are spoken, as SRT subtitles",
    "qpfile": "Keyframe positions for x264 and x265",
    "av1an": "A scene list for Av1an's --scenes",
    "pyscenedetect": "A table for scripts that were written for PySceneDetect",
    "transnet": "A list for scripts that were written for TransNetV2",
}
