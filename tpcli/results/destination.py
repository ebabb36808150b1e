"""Where results go, and in what form. `--out` is a folder, or a file or standard output, which take one text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tpcli.clips.program import require_ffmpeg
from tpcli.core.errors import OutputError
from tpcli.core.files import encoded
from tpcli.core.record import Record
from tpcli.core.settings import CONTAINERS, DEFAULT_CLIPS, ClipSettings
from tpcli.export.formats import FOR_AUDIO, FORMATS, WRITERS
from tpcli.export.naming import check_reel

JOINABLE = ("csv", "json")  # the formats in which one text can hold several levels or videos
MEDIA_FILES = {"chaptered": CONTAINERS, "proxy": CONTAINERS, "contact-sheet": ("jpg", "jpeg", "png")}


@dataclass(frozen=True)
class Destination:
    folder: Path | None  # None for standard output
    formats: tuple[str, ...] = ()  # written into the folder under their usual names
    text_format: str = ""  # of the file or of standard output
    file: Path | None = None
    clips: ClipSettings = DEFAULT_CLIPS
    reel: str | None = None
    overwrite: bool = False
    device: str = "auto"  # of embeddings
    encoder: Path | None = None
    needs_clips: bool = False  # whether it is an error that no segment is left to make one of

    def __post_init__(self) -> None:
        if unknown := set(self.formats) - set(FORMATS):
            raise OutputError(f"unknown format {min(unknown)!r}; choose from {', '.join(FORMATS)}")
        check_reel(self.reel)

    @classmethod
    def parse(cls, out: str, formats: Sequence[str]) -> "Destination":
        """A name is a file's if it ends as some format's does. The longest suffix that fits gives the format."""
        path, formats = Path(out), tuple(dict.fromkeys(formats))
        endings = {f".{writer.suffix.rpartition('.')[2]}" for writer in WRITERS.values()}
        is_folder = path.is_dir() or out.endswith("/")
        for name in () if is_folder else formats:
            if path.suffix[1:].lower() in MEDIA_FILES.get(name, ()):
                raise OutputError(f"{path}: --format {name} names its own file; give --out a folder")
        if out != "-" and (path.suffix.lower() not in endings or is_folder):
            return cls(path, formats or ("csv",))
        formats = formats or (("csv",) if out == "-" else (_format_of(path),))
        if len(formats) > 1 or formats[0] not in WRITERS:
            raise OutputError(f"{'standard output' if out == '-' else path} takes one text format; give --out a folder")
        return cls(None, (), formats[0]) if out == "-" else cls(path.parent, (), formats[0], path)

    def for_shards(self) -> "Destination":
        """Loaders look for one suffix in every sample, so the clips are MP4 unless another container was asked for."""
        if self.text_format:
            raise OutputError("--shards is made of clips; give --out a folder for those")
        clips = replace(self.clips, container=self.clips.container or "mp4")
        return replace(self, formats=tuple(dict.fromkeys([*self.formats, "clips"])), clips=clips)

    def check(self, videos: int, levels: int) -> None:
        place = self.file or "standard output"
        if self.file and videos > 1:
            raise OutputError(f"{place} takes the results of one video; give --out a folder, and --manifest for a list")
        if self.text_format not in ("", *JOINABLE) and videos * levels > 1:
            raise OutputError(f"{place} takes one video at one level as {self.text_format}; give --out a folder")
        if {"chaptered", "clips"} & set(self.formats):
            require_ffmpeg()

    def check_picture(self, path: Path, has_picture: bool) -> None:
        if not has_picture and (unfit := {*self.formats, self.text_format} - {"", *FOR_AUDIO}):
            raise OutputError(f"{path}: it has no picture for {min(unfit)}; audio takes {', '.join(FOR_AUDIO)}")

    def text(self, record: Record) -> bytes:
        """Every level asked for as one text: the whole record for JSON, and rows under one header for CSV."""
        self.check_picture(record.video.path, not record.video.audio_only)
        if self.text_format == "json":
            return encoded(record.to_json())
        writer = WRITERS[self.text_format]
        first, *others = (encoded(writer.text(record, level, self.reel)) for level in record.asked_levels)
        return first + b"".join(map(self.continuation, others))

    def continuation(self, text: bytes) -> bytes:
        """A text as it follows another."""
        return text.partition(b"\n")[2] if self.text_format == "csv" else text


def _format_of(file: Path) -> str:
    fitting = [name for name, writer in WRITERS.items() if f".{file.name.lower()}".endswith(f".{writer.suffix}")]
    if not fitting:
        raise OutputError(f"{file}: its name does not tell the format; add --format")
    return max(fitting, key=lambda name: len(WRITERS[name].suffix))
