"""Stream copy: a clip's picture from one keyframe to another, with no encoding."""

from contextlib import suppress
from itertools import dropwhile, takewhile
from pathlib import Path

import av

from tpcli.clips.encoding import Picture
from tpcli.clips.target import Target
from tpcli.core.errors import OutputError
from tpcli.video.index import Index
from tpcli.video.packets import Faults, read_packets
from tpcli.video.probe import codec_name, ffmpeg_url, open_video


def copy_picture(source: Path, index: Index, frames: range, target: Target, path: Path) -> Picture:
    """Frames that are shown before a keyframe but stored after it need both neighbours, and are left out."""
    entry, origin = index.entry(frames.start), int(index.stamps[frames.start])
    stop = index.entry(frames.stop).keyframe if frames.stop < len(index) else None
    count = 0
    with open_video(source) as (container, picture), av.open(ffmpeg_url(path), "w", target.container.interim) as output:
        try:
            stream = output.add_stream_from_template(picture, opaque=True)
        except ValueError as error:
            codec = codec_name(picture)
            raise OutputError(f"{source}: {target.suffix} cannot hold {codec}; pass --container mkv") from error
        if codec_name(picture) == "prores":  # its tag names its profile, in every container
            stream.codec_context.codec_tag = picture.codec_context.codec_tag
        output.metadata.update(target.tags)
        if frames.start:
            with suppress(av.FFmpegError):  # a file that cannot seek is read up to the keyframe
                container.seek(entry.seek, stream=picture)
        packets = dropwhile(lambda p: p.pts != entry.keyframe, read_packets(container, picture, Faults(source, 0)))
        for packet in takewhile(lambda p: p.pts != stop, packets):
            if packet.pts is not None and packet.pts >= entry.keyframe:
                count += not packet.is_discard
                packet.pts, packet.dts = packet.pts - origin, None if packet.dts is None else packet.dts - origin
                packet.stream = stream
                output.mux(packet)
    end = int(index.stamps[frames.start + count]) if frames.start + count < len(index) else index.end
    return Picture(path, count, float(origin * index.unit), float((end - origin) * index.unit))
