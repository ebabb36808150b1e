"""Cutting a video into clips with ffmpeg, exact to the frame."""

import logging
import shutil
import subprocess
from pathlib import Path

import ffmpeg

from tpcli.errors import OutputError, VideoError
from tpcli.files import prepare_folder, replacing
from tpcli.progress import Progress
from tpcli.record import Record, Segment, Video
from tpcli.video.probe import Header, ffmpeg_url, open_video, probe

# Containers whose timestamps name frames reliably, with the seconds by which to seek early in each.
SEEK_MARGINS = {"mov": 0.5, "matroska": 0.5, "mxf": 2.0, "mpegts": 12.0}
EARLY = 0.0002  # seconds: less than any frame, and more than any rounding of its time
ENCODING = {"vcodec": "libx264", "preset": "veryfast", "crf": 18, "acodec": "aac", "movflags": "+faststart"}

log = logging.getLogger(__name__)


def require_ffmpeg() -> None:
    if shutil.which("ffmpeg") is None:
        raise OutputError(
            "clips need ffmpeg, which is not on PATH; install it (apt install ffmpeg, brew install ffmpeg)"
        )


def write_clips(record: Record, level: str, folder: Path, stem: str, progress: Progress) -> list[Path]:
    """Write `<stem>.<level>-001.mp4` and so on, with enough digits to sort in film order."""
    require_ffmpeg()
    prepare_folder(folder)
    header, segments = probe(record.video.path), record.segments(level)
    prefix, digits, paths = f"{stem}.{level}-", max(3, len(str(len(segments)))), []
    for number, segment in enumerate(segments, 1):
        progress(f"Cutting {record.video.path.name}", segment.start_frame, record.video.frames)
        paths.append(folder / f"{prefix}{number:0{digits}}.mp4")
        _write_clip(record.video, header, segment, paths[-1])
    progress(f"Cutting {record.video.path.name}", record.video.frames, record.video.frames)
    if older := sorted({path for path in folder.iterdir() if path.name.startswith(prefix)} - set(paths)):
        log.warning("%s: %d clips of an earlier split are still there, from %s on", folder, len(older), older[0].name)
    return paths


def _write_clip(video: Video, header: Header, segment: Segment, path: Path) -> None:
    """Seek and select by timestamp. Where that cannot give the right frames, count them from the film's start."""
    wanted, margin = segment.end_frame - segment.start_frame, SEEK_MARGINS.get(header.container)
    with replacing(path) as temporary:
        for seek in [None] if margin is None else [margin, None]:
            done = subprocess.run(_command(video, header, segment, seek, temporary), capture_output=True, check=False)
            if done.returncode:
                reason = done.stderr.decode(errors="replace").strip().splitlines() or [f"status {done.returncode}"]
                raise OutputError(f"{path}: ffmpeg failed: {reason[0]}")
            if (written := _count_frames(temporary)) == wanted:
                return
        raise OutputError(f"{path}: ffmpeg wrote {written} frames where the segment has {wanted}")


def _command(video: Video, header: Header, segment: Segment, margin: float | None, target: Path) -> list[str]:
    start, end = video.origin + segment.start, video.origin + segment.end
    seek = {"ss": f"{start - margin:.6f}", "seek_timestamp": 1} if margin and segment.start > margin else {}
    source = ffmpeg.input(ffmpeg_url(video.path), **seek)
    picture = source[str(header.stream)]
    if margin is None:
        picture = picture.trim(start_frame=segment.start_frame, end_frame=segment.end_frame)
    else:
        picture = picture.trim(start=f"{start - EARLY:.6f}", end=f"{end - EARLY:.6f}")
    picture = picture.setpts("PTS-STARTPTS").filter("pad", "ceil(iw/2)*2", "ceil(ih/2)*2")  # H.264 needs even sizes
    sounds = [
        source[str(index)]
        .filter("atrim", start=f"{start:.6f}", end=f"{end:.6f}")
        .filter("asetpts", f"PTS-({start:.6f})/TB")
        .filter("aresample", **{"async": 1, "first_pts": 0})  # silence stands in for sound that starts late
        for index in header.sound_streams
    ]
    tick = "1/90000" if video.variable_rate else f"{video.rate.denominator}/{video.rate.numerator}"
    options = ENCODING | {"format": "mp4", "fps_mode": "passthrough", "enc_time_base:v": tick, "map_chapters": -1}
    if video.timecode:
        options["timecode"] = video.counter.label(video.tick(segment.start_frame, segment.start))
    output = ffmpeg.output(picture, *sounds, ffmpeg_url(target), **options)
    return ["ffmpeg", "-nostdin", "-v", "error", "-y", "-copyts", *output.get_args()]


def _count_frames(path: Path) -> int:
    try:
        with open_video(path) as (_, stream):
            return stream.frames
    except VideoError:  # given no frame, ffmpeg writes a file with no picture
        return 0
