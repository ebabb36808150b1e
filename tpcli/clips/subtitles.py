"""Making subtitles readable to ffmpeg, which drops a line that is not UTF-8 when it converts a track."""

import logging
from pathlib import Path

import av

from tpcli.clips.target import Target
from tpcli.video.probe import codec_name, ffmpeg_url, open_video
from tpcli.video.subtitle_lines import FROM_TEXT_FILES, in_utf8, other_encoding

log = logging.getLogger(__name__)


def write_in_utf8(source: Path, target: Target, path: Path) -> bool:
    """Write the target's subtitle tracks, on the source's clock, and return True, if they are text to be converted."""
    if all(track.codec == "copy" for track in target.subtitles):
        return False
    with open_video(source) as (container, _):
        streams = [s for s in container.streams.subtitles if s.index in {track.stream for track in target.subtitles}]
        if any(codec_name(stream) not in FROM_TEXT_FILES for stream in streams):
            return False
        lines = [packet for packet in container.demux(streams) if packet.size]
        encodings = {stream.index: _other_encoding(source, stream.index, lines) for stream in streams}
        with av.open(ffmpeg_url(path), "w", "matroska") as output:
            copies = {stream.index: output.add_stream_from_template(stream, opaque=True) for stream in streams}
            for stream in streams:
                copies[stream.index].metadata.update(stream.metadata)
                copies[stream.index].disposition = stream.disposition
            output.start_encoding()  # a track may have no line
            for line in lines:
                packet = in_utf8(line, encodings[line.stream_index])
                packet.stream = copies[line.stream_index]
                output.mux(packet)
    return True


def _other_encoding(source: Path, track: int, lines: list[av.Packet]) -> str:
    if (encoding := other_encoding(line for line in lines if line.stream_index == track)) != "utf-8":
        log.warning("%s: subtitle track %d has lines that are not UTF-8; they are read as %s", source, track, encoding)
    return encoding
