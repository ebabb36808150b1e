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
from tpcli.video.probe import carries_alpha_apart, codec_name, ffmpeg_url, open_video


def copy_picture(source: Path, index: Index, frames: range, target: Target, path: Path) -> Picture:
    """`frames` start at a keyframe, and hold every frame that one of them is decoded from."""
    entry, origin = index.entry(frames.start), int(index.stamps[frames.start])
    end = int(index.stamps[frames.stop]) if frames.stop < len(index) else index.end
    stop = index.keyframes[index.keyframes >= end].min(initial=index.end)
    count = 0
    with open_video(source) as (container, picture), av.open(ffmpeg_url(path), "w", target.container.interim) as output:
        try:
            stream = output.add_stream_from_template(picture, opaque=True)
        except ValueError as error:
            codec = codec_name(picture)
            raise OutputError(f"{source}: {target.suffix} cannot hold {codec}; pass --container mkv") from error
        if codec_name(picture) == "prores":  # its tag names its profile, in every container
            stream.codec_context.codec_tag = picture.codec_context.codec_tag
        if carries_alpha_apart(picture):
            stream.metadata["alpha_mode"] = "1"
        output.metadata.update(target.tags)
        if frames.start:
            with suppress(av.FFmpegError):  # a file that cannot seek is read up to the keyframe
                container.seek(entry.seek, stream=picture)
        packets = dropwhile(lambda p: p.pts != entry.keyframe, read_packets(container, picture, Faults(source, 0)))
        for packet in takewhile(lambda p: p.pts != stop, packets):
            if packet.pts is not None and entry.keyframe <= packet.pts < end:
                count += not packet.is_discard
                packet.pts, packet.dts = packet.pts - origin, None if packet.dts is None else packet.dts - origin
                packet.stream = stream
                output.mux(packet)
    return Picture(path, count, float(origin * index.unit), float((end - origin) * index.unit))
