"""A video on standard input, whose picture and audio come from one pass."""

import shutil
import sys
import tempfile
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from typing import IO

import av

from tpcli.core.cores import available
from tpcli.core.errors import SettingError, VideoError
from tpcli.core.files import writing_to
from tpcli.core.record import PIPE
from tpcli.video.audio import with_demuxed_audio
from tpcli.video.decode import Decoder, decode_packets, faults_of
from tpcli.video.frames import Excerpt, Frame, Needs, scaled
from tpcli.video.hardware import NVDEC, hardware_for
from tpcli.video.packets import read_packets
from tpcli.video.playlists import SIGNATURES
from tpcli.video.probe import Opened, open_container, read_header
from tpcli.video.streamed import Streamed

MP4_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free")  # with which an MP4 or a MOV starts


class Pipe(Streamed):
    """It is probed at once. What that reads is kept in a temporary file, to be read again with the rest."""

    def __init__(self, pipe: IO[bytes], head: IO[bytes], hardware: str | None) -> None:
        super().__init__(PIPE)
        self._pipe, self._head = pipe, head
        if hardware == NVDEC:
            raise SettingError(f"{self.path}: --hwaccel nvdec needs a file; --hwaccel cuda can read a pipe")
        start = b"".join(pipe.read(1) for _ in range(32))  # one read gives only what has come so far
        if not start:
            raise VideoError(f"{self.path}: the pipe is empty")
        if start.startswith(SIGNATURES):
            raise VideoError(f"{self.path}: not a video but a playlist, which is followed only if it is named")
        head.write(start)
        self._seekable = start[4:8] in MP4_BOXES
        with writing_to(tempfile.gettempdir()):
            if self._seekable:  # its index may come last
                shutil.copyfileobj(pipe, head)
            with self._open(_Reader(head, pipe, keep=True), None) as (container, picture):
                self._hardware = hardware_for(self.path, picture, hardware)
                self.header = read_header(self.path, container, picture)

    def _read(self, needs: Needs, excerpt: Excerpt) -> Generator[Frame]:
        header, reader = self.header, _Reader(self._head, self._pipe, keep=False)
        decoder = Decoder(needs.unfiltered(header, excerpt), available(), self._hardware)
        heard = needs.audio_stream(header)
        audio: deque[av.Packet] = deque()

        def keep_audio(packet: av.Packet) -> None:
            if packet.stream_index == heard:
                audio.append(packet)

        with self._open(reader, decoder.hardware) as (container, picture):
            faults = faults_of(self.path, picture, ending=self.ending)
            packets = read_packets(container, picture, faults, keep_audio, reader.total_size)
            images = decode_packets(picture, packets, header, decoder, faults)
            frames = scaled(images, header, needs, excerpt.window)
            if heard is not None:
                frames = with_demuxed_audio(self.path, frames, audio, resets=header.container.startswith("mpeg"))
            with closing(frames):
                yield from frames

    @contextmanager
    def _open(self, reader: "_Reader", hardware: str | None) -> Iterator[Opened]:
        self._head.seek(0)
        try:
            with open_container(self.path, self._head if self._seekable else reader, hardware, "none") as opened:
                yield opened
        finally:
            reader.pass_on_interruption()


class _Reader:
    """The bytes in `head`, and then those of the pipe. With `keep`, it adds those to `head`."""

    def __init__(self, head: IO[bytes], pipe: IO[bytes], keep: bool) -> None:
        self.size, self._head, self._pipe, self._keep = 0, head, pipe, keep
        self._interruption: BaseException | None = None  # such as Ctrl-C, which cannot pass through FFmpeg's code

    def read(self, count: int) -> bytes:
        content = self._head.read(count)
        if not content and not self._interruption:
            try:
                content = self._pipe.read(count)
            except BaseException as error:
                self._interruption = error
            if self._keep:
                self._head.write(content)
        self.size += len(content)
        return content

    def total_size(self) -> int:
        """Once the pipe has ended. An interruption only looks like its end."""
        self.pass_on_interruption()
        return self.size

    def pass_on_interruption(self) -> None:
        if self._interruption:
            raise self._interruption


@contextmanager
def standard_input(hardware: str | None) -> Iterator[Pipe]:
    if sys.stdin is None or sys.stdin.isatty():
        raise VideoError(f"{PIPE}: nothing is piped in; try cat movie.mkv | tpcli segment -")
    with tempfile.TemporaryFile() as head:
        # Python aborts if it ends while a thread waits in the buffered reader.
        yield Pipe(getattr(sys.stdin.buffer, "raw", sys.stdin.buffer), head, hardware)
