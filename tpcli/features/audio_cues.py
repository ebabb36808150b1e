"""What the audio does at each cut. Speech and music run on inside a scene, and pause or change between two.

Each measure is given in decibels, and against its spread over the whole film. None depends on the volume.
"""

from array import array
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from tpcli.video.audio import SAMPLE_RATE
from tpcli.video.frames import Frame

TICKS_A_SECOND = 25
WINDOW = SAMPLE_RATE // TICKS_A_SECOND  # samples; windows do not overlap
BANDS, LOWEST, HIGHEST = 20, 60, 7000  # the last two in Hz
SILENCE = -100  # decibels
EDGE = 3  # ticks at each end of a track, which its codec fades or pads
COLUMNS = 24
RANGE = 55  # decibels below the film's loud moments, under which all is equally silent
PAUSES = ((-0.4, 0.2), (-0.12, 0.12), (-1.0, 0.4), (-1.6, -0.2), (0.1, 1.2))  # seconds from the cut
EVEN_PAUSE = 0.7  # deviations
CHANGE_REACHES = (1, 2.5, 8)  # seconds on each side
USUAL_REACH = 5  # seconds on each side, over which the usual loudness is taken
QUIETEST = -85  # decibels; a track whose loud moments lie below this is silent
STEADY = 5.0  # decibels; a track that never dips by this much is a bed of music or noise, and says nothing of scenes
MUSIC = 14.0  # decibels; a track that never dips by this much may be music laid over the film
LEAST_PAUSE_AT_CUTS = 0.2  # deviations; it is, if its pauses are no deeper than this at cuts than anywhere


class Spectrogram:
    """It takes a kilobyte for each second."""

    def __init__(self) -> None:
        self._rest = np.empty(0, np.float32)  # less than a window
        self._centibels, self._damaged = array("h"), False
        self._samples, self._span = 0, range(0)  # so far; and those of them from the track's start to its end

    def push(self, frames: list[Frame]) -> None:
        self._damaged |= any(frame.audio_damaged for frame in frames)
        for frame in frames:
            start, self._samples = self._samples, self._samples + (0 if frame.audio is None else len(frame.audio))
            if not frame.audio_missing:
                self._span = range(self._span.start if self._span else start, self._samples)
        samples = np.concatenate([self._rest, *(frame.audio for frame in frames if frame.audio is not None)])
        whole = len(samples) - len(samples) % WINDOW
        windows = torch.from_numpy(samples[:whole]).nan_to_num_().clamp_(-8, 8).view(-1, WINDOW)
        self._rest = samples[whole:]
        if whole:
            spectrum = torch.fft.rfft(windows * torch.hann_window(WINDOW, periodic=False), norm="forward")
            bands = (spectrum.real.square() + spectrum.imag.square()) @ _mel_filters()
            decibels = 10 * (bands + 10 ** (SILENCE / 10)).log10()
            self._centibels.frombytes((10 * decibels).round().short().numpy().tobytes())

    def decibels(self) -> Tensor | None:
        """[ticks, BANDS], or None where there was no audio, or where its gaps would be taken for pauses."""
        if self._damaged or not self._centibels:
            return None
        decibels = torch.from_numpy(np.array(self._centibels)).view(-1, BANDS) / 10
        return _with_ends_filled(decibels, self._span.start // WINDOW, self._span.stop // WINDOW)


def _with_ends_filled(decibels: Tensor, first: int, last: int) -> Tensor:
    """A track that starts after the picture, or ends before it, makes no pause. Its usual sound stands in there."""
    reach = USUAL_REACH * TICKS_A_SECOND
    if len(heard := decibels[first + EDGE : max(0, last - EDGE)]):
        if first > EDGE:
            decibels[: first + EDGE] = heard[:reach].median(0).values
        if len(decibels) - last > EDGE:
            decibels[last - EDGE :] = heard[-reach:].median(0).values
    return decibels


@cache
def _mel_filters() -> Tensor:
    """[frequencies, BANDS]: triangles, evenly spaced in mels."""
    mels = np.log1p(np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE) / 700)
    corners, step = np.linspace(np.log1p(LOWEST / 700), np.log1p(HIGHEST / 700), BANDS + 2, retstep=True)
    return torch.from_numpy(1 - np.abs(mels[:, None] - corners[1:-1]) / step).relu().float()


def audio_cues(decibels: Tensor | None, seconds: Tensor) -> Tensor:
    """[shots, COLUMNS] from a spectrogram and the shots' lengths. All are zero for a track that says nothing."""
    nothing = torch.zeros(len(seconds), COLUMNS)
    if decibels is None or len(decibels) < TICKS_A_SECOND:
        return nothing
    track = AudioLevels(decibels)
    cuts = ((seconds.double().cumsum(0) - seconds) * TICKS_A_SECOND).round().long()
    if track.top < QUIETEST or track.is_laid_over(cuts[min(1, len(cuts) - 1) :]):
        return nothing
    columns = [torch.ones(len(cuts))]
    for at_cuts, anywhere in zip(track.measures(cuts).values(), track.measures(track.grid).values(), strict=True):
        columns += [at_cuts / 10, ((at_cuts - anywhere.mean()) / (anywhere.std() + 0.3)).clamp(-4, 6)]
    spread = (track.pause(track.grid, *PAUSES[0]).std() / 5 + 0.05).log()
    return torch.stack([*columns, spread.expand(len(cuts))], 1)


def pause_evidence(cues: Tensor) -> Tensor:
    """From `audio_cues`: by how many deviations each cut's pause passes the one that speaks neither way."""
    heard, short, long = cues[:, 0], cues[:, 2], cues[:, 6]  # the first and third of PAUSES
    return heard * (((short + long) / 2).clamp(-1, 4) - EVEN_PAUSE)


class AudioLevels:
    def __init__(self, decibels: Tensor) -> None:
        self.top = decibels.mean(1).quantile(0.95)
        bands = decibels.clamp(min=self.top - RANGE) - self.top
        self.loudness = bands.mean(1)
        self.grid = torch.arange(0, len(bands), max(TICKS_A_SECOND // 3, len(bands) // 1500))
        self._loudness_sums = _sums(self.loudness)
        self._timbre_sums = _sums(bands - self.loudness[:, None])
        self._flutter_sums = _sums(self.loudness.diff(prepend=self.loudness[:1]).abs())  # high in speech
        each_second = self.loudness[:: TICKS_A_SECOND // 5]
        padded = F.pad(each_second, (5 * USUAL_REACH, 5 * USUAL_REACH), value=torch.nan)
        around = padded.unfold(0, 10 * USUAL_REACH + 1, 5)
        self._usual = around.nanmedian(1).values  # for each second

    def measures(self, ticks: Tensor) -> dict[str, Tensor]:
        """In decibels, at each of these moments."""
        cues = {f"pause from {start} s": self.pause(ticks, start, end) for start, end in PAUSES}
        nearby = [self.pause(ticks + shift, -0.16, 0.16) for shift in range(-25, 13, 4)]
        cues["deepest pause nearby"] = torch.stack(nearby).amax(0)
        for reach in CHANGE_REACHES:
            cues[f"timbre change {reach}"] = _step(self._timbre_sums, ticks, reach).square().mean(1).sqrt()
        cues["loudness change"] = _step(self._loudness_sums, ticks, 4).abs()
        cues["flutter change"] = _step(self._flutter_sums, ticks, 4).abs() * 5
        return cues

    def pause(self, ticks: Tensor, start: float, end: float) -> Tensor:
        """How much quieter than usual it is from `start` to `end` seconds after each moment."""
        usual = self._usual[(ticks / TICKS_A_SECOND).round().long().clamp(0, len(self._usual) - 1)]
        return (usual - _mean(self._loudness_sums, ticks, start, end)).clamp(-15, 35)

    def is_laid_over(self, cuts: Tensor) -> bool:
        """Pauses that ignore the cuts are not enough: a drama cuts on action, and falls silent inside long shots."""
        anywhere, at_cuts = self.pause(self.grid, *PAUSES[0]), self.pause(cuts, *PAUSES[0])
        deeper = (at_cuts.quantile(0.93) - anywhere.quantile(0.93)) / (anywhere.std() + 0.3)
        return bool(self.deepest_pause() < (MUSIC if deeper < LEAST_PAUSE_AT_CUTS else STEADY))

    def deepest_pause(self) -> Tensor:
        """Away from the ends, where music fades, and apart from the few deepest."""
        margin = min(len(self.grid) // 10, 15)
        return self.pause(self.grid[margin : len(self.grid) - margin], *PAUSES[0]).quantile(0.99)


def _sums(values: Tensor) -> Tensor:
    return torch.cat([torch.zeros_like(values[:1]), values]).double().cumsum(0)


def _mean(sums: Tensor, ticks: Tensor, start: float, end: float) -> Tensor:
    first = (ticks + round(start * TICKS_A_SECOND)).clamp(0, len(sums) - 2)
    last = torch.maximum(first + 1, (ticks + round(end * TICKS_A_SECOND)).clamp(max=len(sums) - 1))
    return ((sums[last] - sums[first]) / (last - first).view(-1, *[1] * (sums.dim() - 1))).float()


def _step(sums: Tensor, ticks: Tensor, reach: float) -> Tensor:
    return _mean(sums, ticks, 0, reach) - _mean(sums, ticks, -reach, 0)
