"""Stage two (section III-D): the perceiver learns from windows of the finished backbone's output."""

from random import Random

import torch
from torch import Tensor

from tpcli.datasets.example import Example, Mark
from tpcli.model.detector import Detector
from tpcli.model.loss import Targets, perceiver_loss
from tpcli.progress import Progress
from tpcli.segmentation.windows import encode, window_at


class PerceiverStage:
    name = "perceiver"

    def __init__(self, detector: Detector, examples: list[Example], progress: Progress) -> None:
        self.detector, self.module, self.schedule = detector, detector.perceiver, detector.preset.perceiver_schedule
        self.examples, self.lengths = examples, [len(example.cues) for example in examples]
        self.encoded: list[Tensor] = []
        detector.eval()
        with torch.no_grad():
            for example in examples:
                self.encoded.append(encode(detector, example.cues).to("cpu", example.cues.dtype))
                progress("Computing features", len(self.encoded), len(examples))

    def loss(self, random: Random) -> Tensor:
        """Draw a batch of windows and return its loss."""
        drawn = [self._draw(random) for _ in range(self.schedule.batch)]
        windows = torch.stack([window for window, _ in drawn]).to(self.detector.device)
        rows = [(index, *mark) for index, (_, marks) in enumerate(drawn) for mark in marks]
        window, location, width, kind = torch.tensor(rows, dtype=torch.float32, device=windows.device).view(-1, 4).T
        targets = Targets(window.long(), location, width, kind.long())
        return perceiver_loss(self.module(windows[..., :-1], windows[..., -1]), targets, self.detector.preset)

    def _draw(self, random: Random) -> tuple[Tensor, list[Mark]]:
        preset = self.detector.preset
        length, margin = preset.perceiver.window, preset.perceiver.margin
        while True:
            (film,) = random.choices(range(len(self.examples)), self.lengths)
            start = random.randint(-margin, max(-margin, self.lengths[film] - (length + 1) // 2))
            marks = [m._replace(position=m.position - start) for m in random.choice(self.examples[film].raters)]
            marks = [mark for mark in marks if 0 <= mark.position < length]
            if marks or preset.keep_empty_windows:
                return window_at(self.encoded[film], start, length), marks
