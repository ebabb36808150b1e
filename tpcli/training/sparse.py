"""Stage two (section III-D): the perceiver learns from windows of the finished backbone's output."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor, nn

from tpcli.core import distributed
from tpcli.core.files import prepare_folder
from tpcli.core.progress import Progress
from tpcli.datasets.example import Example, Mark
from tpcli.datasets.stored import StoredRows, digest
from tpcli.detection.windows import encode_film, window_at
from tpcli.features.rows import Rows
from tpcli.model.detector import Detector
from tpcli.model.heads import Estimates
from tpcli.model.loss import Targets, perceiver_loss
from tpcli.model.presets import POSITIONS_A_SAMPLE, Preset
from tpcli.training.batches import Draw, Samples
from tpcli.video.pace import LONGEST_STRIDE

KERNEL_DEVIATION = 2  # positions; the paper gives none for its summed Gaussian kernels


class Windows(Samples):
    """Windows of the backbone's output, with their true boundaries."""

    def __init__(self, encoded: Sequence[Rows], preset: Preset) -> None:
        self.encoded, self.preset = encoded, preset

    def __getitem__(self, draw: Draw) -> tuple[Tensor, list[Mark]]:
        window = window_at(self.encoded[draw.film], draw.start, self.preset.perceiver.window)
        if not self.preset.backbone.slow_cues:
            return window, draw.marks
        estimates = Estimates.from_columns(window[:, self.preset.backbone.width : -1])
        first, last = estimates.frame[estimates.slow > 0][[0, -1]].tolist()
        return window, [
            m for m in draw.marks if first - m.width / 4 <= m.position <= last + m.width / 4 + LONGEST_STRIDE
        ]

    def collate(self, samples: list[tuple[Tensor, list[Mark]]]) -> list[Tensor]:
        """The windows, and a row for each boundary: its window, place, width and kind."""
        rows = [(index, *mark) for index, (_, marks) in enumerate(samples) for mark in marks]
        return [torch.stack([window for window, _ in samples]), torch.tensor(rows, dtype=torch.float32).view(-1, 4)]


class PerceiverStage:
    name = "perceiver"

    def __init__(self, detector: Detector, examples: list[Example], folder: Path, progress: Progress) -> None:
        """The backbone's features and coherence scores are computed once, into `folder`."""
        self.detector, self.module, self.schedule = detector, detector.perceiver, detector.preset.perceiver_schedule
        self.examples, length = examples, detector.preset.perceiver.window
        self.ends = list(accumulate(len(example.cues) * example.weight for example in examples))
        self.cover = sum(len(example.cues) for example in examples) / length
        prepare_folder(folder)
        prefix, width = digest(detector.backbone), detector.preset.backbone.width + 1
        precision: type = np.float16 if examples[0].cues[:1].dtype == torch.float16 else np.float32
        if detector.preset.backbone.slow_cues:  # its estimates hold frame numbers
            width, precision = width + len(Estimates._fields) - 1 + len(detector.preset.kinds), np.float32
        encoded = [StoredRows(folder / f"{prefix}-{n}.rows", width, precision) for n in range(len(examples))]
        self.samples = Windows(encoded, detector.preset)

        def store(film: int) -> None:
            if not encoded[film].path.exists():
                encoded[film].write(block.positions for block in encode_film(detector, examples[film].cues))
            progress("Computing features", film + 1, len(examples))

        distributed.map_over_ranks(store, range(len(examples)))

    def draw(self, random: Random, batch: int) -> list[Draw]:
        return [self._draw(random) for _ in range(batch)]

    def loss(self, module: nn.Module, batch: list[Tensor]) -> Tensor:
        windows, boundaries = (part.to(self.detector.device, non_blocking=True) for part in batch)
        window, location, width, kind = boundaries.T
        targets, coherence = Targets(window.long(), location, width, kind.long()), windows[..., -1]
        if self.detector.preset.perceiver.coherence == "gaussian-at-training":
            coherence = summed_kernels(targets, coherence)
        return perceiver_loss(module(windows[..., :-1], coherence), targets, self.detector.preset)

    def _draw(self, random: Random) -> Draw:
        preset = self.detector.preset
        length, margin = preset.perceiver.window, preset.perceiver.margin
        while True:
            (film,) = random.choices(range(len(self.examples)), cum_weights=self.ends)
            last = len(self.samples.encoded[film]) - (length + 1) // 2
            # With no margins, a film's first window starts at its start, and a short clip has no other.
            start = (
                random.randint(-margin, max(-margin, last)) if margin else max(0, random.randint(-length, max(0, last)))
            )
            if preset.backbone.slow_cues:  # its marks stay in frames, and the window picks its own
                return Draw(film, start - start % POSITIONS_A_SAMPLE, random.choice(self.examples[film].raters))
            inside = [m for m in random.choice(self.examples[film].raters) if 0 <= m.position - start < length]
            marks = [mark._replace(position=mark.position - start) for mark in inside]
            if marks or preset.keep_empty_windows:
                return Draw(film, start, marks)


def summed_kernels(targets: Targets, like: Tensor) -> Tensor:
    """Table VI's other coherence score, [B, N]: a Gaussian on each true boundary."""
    distance = torch.arange(like.shape[1], device=like.device) - targets.location[:, None]
    return torch.zeros_like(like).index_add_(0, targets.window, torch.exp(-0.5 * (distance / KERNEL_DEVIATION) ** 2))
