"""Which devices can decode on this machine, and which videos they can take."""

import logging
from pathlib import Path

import av
from av.codec.hwaccel import HWAccel, hwdevices_available
from av.video.stream import VideoStream

from tpcli.core.errors import SettingError

NVDEC = "nvdec"  # besides ffmpeg's kinds of device, whose frames come back to be scaled

log = logging.getLogger(__name__)


def check_hardware(hardware: str | None) -> None:
    if hardware == NVDEC:
        from tpcli.video.nvdec import decoder_class  # late, as it imports torch

        decoder_class()
    elif hardware is not None and not _opens(hardware):
        offered = ", ".join(filter(_opens, hwdevices_available())) or "none"
        raise SettingError(f"--hwaccel {hardware}: no such decoder can be opened; this machine offers {offered}")


def hardware_for(path: Path, picture: VideoStream, hardware: str | None) -> str | None:
    """None, with a warning, if PyAV's decoder for this video cannot use that device. Its AV1 decoder can use none."""
    if hardware is None or hardware == NVDEC:
        return hardware
    codec = picture.codec_context.codec
    if any(config.is_supported and config.device_type.name == hardware for config in codec.hardware_configs):
        return hardware
    name = codec.canonical_name
    log.warning("%s: --hwaccel %s does not cover %s, so it is decoded in software", path, hardware, name)
    return None


def _opens(hardware: str) -> bool:
    """PyAV lists every kind that it was built with, present or not. Any that decodes at all decodes H.264."""
    try:
        HWAccel(hardware).create(av.Codec("h264", "r"))
    except (av.FFmpegError, NotImplementedError, ValueError):
        return False
    return True
