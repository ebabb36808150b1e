"""The lines of a subtitle track that was made from a text file. They keep its encoding, and ffmpeg reads only UTF-8."""

from collections.abc import Iterable

import av
import chardet

FROM_TEXT_FILES = ("subrip", "ass", "webvtt")


def other_encoding(lines: Iterable[av.Packet]) -> str:
    """That of the lines that are not UTF-8, or "utf-8" if there are none."""
    if not (text := b"\n".join(bytes(line) for line in lines if not _is_utf8(line))):
        return "utf-8"
    return chardet.detect(text, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"] or "utf-8"


def in_utf8(line: av.Packet, encoding: str) -> av.Packet:
    packet = av.Packet(bytes(line).decode("utf-8" if _is_utf8(line) else encoding, "replace").encode())
    packet.pts, packet.dts, packet.duration, packet.time_base = line.pts, line.pts, line.duration, line.time_base
    return packet


def _is_utf8(line: av.Packet) -> bool:
    return bytes(line).decode(errors="ignore").encode() == bytes(line)
