"""Giving an audio track a channel layout that its encoder takes, without mixing or dropping a channel."""

from typing import NamedTuple

from av import AudioLayout

# One for each count of channels. Opus has no others.
USUAL_LAYOUTS = ("mono", "stereo", "3.0", "quad", "5.0", "5.1", "6.1", "7.1")
AAC_LAYOUTS = (*USUAL_LAYOUTS, "2.1", "3.1", "4.0", "4.1", "5.0(side)", "5.1(side)", "6.0", "7.0", "7.1(wide)")
MOST_CHANNELS = len(USUAL_LAYOUTS)  # that AAC and FLAC take in every version of ffmpeg


class ChannelMap(NamedTuple):
    filter: str = ""  # for ffmpeg
    moves_speakers: bool = False


def map_channels(layout: AudioLayout, codec: str) -> ChannelMap:
    """QuickTime files name their channels freely and in any order, which ffmpeg passes on from version 7.1."""
    names = _speakers(layout)
    if codec not in ("aac", "flac", "libopus") or len(names) > MOST_CHANNELS:
        return ChannelMap()
    for known in AAC_LAYOUTS:
        wanted = _speakers(AudioLayout(known))
        if names == wanted:
            return ChannelMap()
        if sorted(names) == sorted(wanted):
            return ChannelMap(_filter([names.index(name) for name in wanted], known))
    if codec == "flac" or set(names) == {"NONE"}:  # FLAC takes any speakers, and ffmpeg guesses unstated ones
        return ChannelMap()
    return ChannelMap(_filter(list(range(len(names))), USUAL_LAYOUTS[len(names) - 1]), len(names) > 2)


def _speakers(layout: AudioLayout) -> list[str]:
    return [channel.name for channel in layout.channels]


def _filter(order: list[int], layout: str) -> str:
    return f"channelmap=map={'|'.join(map(str, order))}:channel_layout={layout}"
