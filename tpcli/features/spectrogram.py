"""A coarse log-mel spectrogram of a video's audio, gathered as its frames are decoded."""

from array import array
from functools import cache

import numpy as np
import torch
from torch import Tensor

from tpcli.video.audio import SAMPLE_RATE
from tpcli.video.frames import Frame

TICKS_A_SECOND = 25
WINDOW = SAMPLE_RATE // TICKS_A_SECOND  # samples; windows do not overlap
BANDS, LOWEST, HIGHEST = 20, 60, 7000  # the last two in Hz
SILENCE = -100  # decibels


class Spectrogram:
    """It takes a kilobyte for each second."""

    def __init__(self) -> None:
        self._rest = np.empty(0, np.float32)  # less than a window
        self._centibels = array("h")

    def push(self, frames: list[Frame]) -> None:
        samples = np.concatenate([self._rest, *(frame.audio for frame in frames if frame.audio is not None)])
        whole = len(samples) - len(samples) % WINDOW
        windows, self._rest = np.nan_to_num(samples[:whole]).clip(-8, 8).reshape(-1, WINDOW), samples[whole:]
        power = np.abs(np.fft.rfft(windows * np.hanning(WINDOW)) / WINDOW) ** 2
        bands = np.einsum("tf,fb->tb", power, _mel_filters())  # BLAS would wake threads that spin against the decoders
        decibels = 10 * np.log10(bands + 10 ** (SILENCE / 10))
        self._centibels.frombytes((10 * decibels).round().astype(np.int16).tobytes())

    def decibels(self) -> Tensor | None:
        """[ticks, BANDS], or None where there was no audio."""
        return torch.from_numpy(np.array(self._centibels)).view(-1, BANDS) / 10 if self._centibels else None


@cache
def _mel_filters() -> np.ndarray:
    """[frequencies, BANDS]: triangles, evenly spaced in mels."""
    mels = np.log1p(np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE) / 700)
    corners, step = np.linspace(np.log1p(LOWEST / 700), np.log1p(HIGHEST / 700), BANDS + 2, retstep=True)
    return np.maximum(0, 1 - np.abs(mels[:, None] - corners[1:-1]) / step)
