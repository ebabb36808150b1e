"""The backbone for shots, which sees time at two paces: every frame, and the samples, about eight frames a second.

Cuts and short transitions show from frame to frame. A transition of several seconds shows only among the samples.
Each pace has its own layers and its own coherence score, and the perceiver ranks the positions of both together.
"""

from bisect import bisect
from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tpcli.model.backbones import LENGTH_STEP, NO_BOUNDARY, Backbone, Dense, DilatedLayers, Encoded
from tpcli.model.heads import Estimates
from tpcli.model.presets import POSITIONS_A_SAMPLE, Preset

FAR = 1e4  # samples, for which the scale runs on past the ends


def sample_flags(cues: Tensor) -> Tensor:
    """Which of the [..., T, channels] rows are samples. The first counts as one, wherever a crop begins."""
    flags = cues[..., -1] > 0.5
    flags[..., 0] = True
    return flags


class SampleScale:
    """Converts between frames and samples. On both scales, position n is the gap between n - 1 and n."""

    def __init__(self, flags: Tensor) -> None:
        self.firsts = firsts = flags.nonzero()[:, 0].cpu().numpy()  # the frame of each sample
        strides = np.diff(firsts) if len(firsts) > 1 else np.array([len(flags)])
        gaps = firsts - (np.append(strides[0], strides)[: len(firsts)] - 1) / 2
        self._frames = np.concatenate([[gaps[0] - FAR * strides[0]], gaps, [gaps[-1] + FAR * strides[-1]]])
        self._samples = np.concatenate([[-FAR], np.arange(len(gaps)), [len(gaps) - 1 + FAR]])

    def in_frames(self, samples: np.ndarray) -> np.ndarray:
        return np.interp(samples, self._samples, self._frames)

    def in_samples(self, frames: np.ndarray) -> np.ndarray:
        return np.interp(frames, self._frames, self._samples)


class TwoPaceBackbone(Backbone):
    layers: DilatedLayers

    def __init__(self, preset: Preset) -> None:
        super().__init__(preset)
        self.shape = shape = preset.backbone
        self.slow_layers = DilatedLayers(shape.slow_cues - 1, replace(shape, dilations=shape.slow_dilations))
        self.slow_head = nn.Linear(shape.width, self.head.out_features)
        self.to_samples = nn.Linear(shape.width, shape.width)  # from the mean of a sample's frames
        self.to_frames = nn.Linear(shape.width + 1, shape.width)  # from the samples' features, and their stride
        for parameter in (*self.to_samples.parameters(), *self.to_frames.parameters()):
            nn.init.zeros_(parameter)

    @property
    def context(self) -> int:
        """In samples, each of which may be a single frame."""
        return self.layers.context + self.slow_layers.context + 2

    def forward(self, cues: Tensor, real: Tensor | None = None) -> Dense:
        """The result's `slow` has, for each frame, the output of the latest sample."""
        real = torch.ones_like(cues[..., 0]) if real is None else real
        flags, split = sample_flags(cues), -self.shape.slow_cues
        fast = self.layers.entry(self.dropout((cues[..., :split] - self.mean[:split]) / self.deviation[:split]))

        # Films differ in their number of samples, so those of a batch go end to end, too far apart to see each other.
        room = flags.sum(1) + max(self.shape.slow_dilations)
        own = flags.cumsum(1) - 1 + (room.cumsum(0) - room)[:, None]  # [B, T]: each frame's sample in that sequence
        length = int(room.sum()) + -int(room.sum()) % LENGTH_STEP
        strides = real.new_zeros(length).index_add_(0, own.flatten(), real.flatten())  # the frames of each sample
        slow_cues = cues.new_zeros(length, self.shape.slow_cues - 1)
        slow_cues[own[flags]] = (cues[..., split:-1][flags] - self.mean[split:-1]) / self.deviation[split:-1]
        sums = real.new_zeros(length, fast.shape[-1]).index_add_(
            0, own.flatten(), (fast * real[..., None]).flatten(0, 1)
        )
        slow = self.slow_layers.entry(self.dropout(slow_cues)) + self.to_samples(sums / strides.clamp(min=1)[:, None])
        slow = self.slow_layers.convolve(slow[None], (strides > 0).float()[None, :, None])[0]

        # A frame lies between its own sample and the next, if there is one.
        numbers = torch.arange(cues.shape[1], device=cues.device)
        since, stride = numbers - (numbers * flags).cummax(1).values, strides[own].clamp(min=1)
        onward = ((since + (stride - 1) / 2) / stride).clamp(max=1) * (strides[own + 1] > 0)
        told = self.to_frames(torch.cat([slow, strides.clamp(min=1).log()[:, None] - 1], 1)).float()
        told = torch.lerp(F.embedding(own, told), F.embedding(own + 1, told), onward[..., None])

        features = self.layers.convolve(fast + told, real[..., None])
        outputs, slow_outputs = self.head(features), F.embedding(own, self.slow_head(slow))
        sampled = Dense(F.embedding(own, slow), slow_outputs[..., 0], slow_outputs[..., 1:])
        return Dense(features, outputs[..., 0], outputs[..., 1:], sampled)

    def encode(self, cues: Tensor, own: slice = slice(None), start: int = 0) -> Encoded:
        """Each sample gives the perceiver its own position, and those of its three frames that score highest.

        So a window holds the same seconds at any frame rate. A position's row has its features, then its `Estimates`,
        then its coherence logit. `own` begins with a sample, whose frame in the film is `start`.
        """
        first, stop, _ = own.indices(len(cues))
        needed = self._needed(cues, first, stop)
        cues, first, stop = cues[needed], first - needed.start, stop - needed.start
        dense, scale = self.run(cues), SampleScale(sample_flags(cues))
        assert dense.slow
        samples = np.arange(*np.searchsorted(scale.firsts, [first, stop]))
        firsts = torch.from_numpy(scale.firsts[samples]).to(self.mean.device)
        ends = F.pad(firsts[1:], (0, 1), value=stop)

        choices = firsts[:, None] + torch.arange(max(POSITIONS_A_SAMPLE, int((ends - firsts).max()))).to(firsts)
        scores = dense.coherence[0, choices.clamp(max=stop - 1)].where(choices < ends[:, None], -torch.inf)
        chosen = choices.gather(1, scores.topk(POSITIONS_A_SAMPLE - 1).indices).sort().values
        frames = chosen.clamp(max=stop - 1).flatten()
        fast = _positions(dense, frames, _spans(dense, frames, frames.cpu().numpy()) + start - first, slow=False)
        missing = (chosen >= ends[:, None]).flatten()  # at a low frame rate, a sample has fewer frames
        fast[missing] = F.pad(torch.zeros_like(fast[0, :-1]), (0, 1), value=NO_BOUNDARY)
        spans = scale.in_frames(_spans(dense.slow, firsts, samples)) + start - first
        slow = _positions(dense.slow, firsts, spans, slow=True)

        by_sample = dense.slow.coherence[0, scale.firsts].cpu().numpy()
        between = np.interp(scale.in_samples(np.arange(first, stop)), np.arange(len(by_sample)), by_sample)
        coherence = torch.maximum(dense.coherence[0, first:stop], torch.from_numpy(between).to(fast))
        return Encoded(torch.cat([slow[:, None], fast.unflatten(0, (len(slow), -1))], 1).flatten(0, 1), coherence)

    def _needed(self, cues: Tensor, first: int, stop: int) -> slice:
        """The rows that those from `first` to `stop` depend on. They are fewer than `context` at most frame rates."""
        firsts, reach = sample_flags(cues).nonzero()[:, 0].tolist(), self.slow_layers.context + 2
        before = bisect(firsts, first - self.layers.context) - 1 - reach
        after = bisect(firsts, stop + self.layers.context) + reach
        return slice(firsts[max(before, 0)], firsts[after] if after < len(firsts) else len(cues))


def _spans(dense: Dense, rows: Tensor, places: np.ndarray) -> np.ndarray:
    """[rows, 3]: each place, and the start and the end of the transition that it takes itself to lie in."""
    log_width, offset = dense.transition[0, rows, 1:3].cpu().double().numpy().T
    half = np.expm1(log_width.clip(0, 8)) / 2
    centre = places - offset * (1 + half)
    return np.stack([places, centre - half, centre + half], 1)


def _positions(dense: Dense, rows: Tensor, spans: np.ndarray, slow: bool) -> Tensor:
    features, transition = dense.features[0, rows], dense.transition[0, rows]
    place, start, end = spans.T
    frame, before, after = (torch.from_numpy(values).to(features) for values in (place, place - start, end - place))
    estimates = Estimates(
        frame, before, after, transition[:, 0].sigmoid(), torch.full_like(frame, slow), transition[:, 3:]
    )
    return torch.column_stack([features, *estimates, dense.coherence[0, rows]])
