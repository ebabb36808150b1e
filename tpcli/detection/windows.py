"""The one window loop (section III-E): cues go through the backbone, then through the perceiver window by window."""

from array import array
from collections.abc import Iterator
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from tpcli.features.rows import Block, Blocks, Rows, in_pieces
from tpcli.model.detector import Detector

BLOCK = 1024  # positions that go through a model at once
LENGTH_STEP = 64  # kernels are compiled for each new length, which on a short video takes longer than running them
NO_BOUNDARY = -12.0  # the coherence logit of padding, which therefore ranks last
LOWEST_SCORE = 0.005  # weaker proposals are dropped at once


class Proposal(NamedTuple):
    position: float
    score: float
    width: float = 0.0
    kind: int = 0


def encode(detector: Detector, cues: Tensor) -> Tensor:
    """Run the backbone on [T, channels]. Each row of the result is a position's features, then its coherence logit."""
    padded = F.pad(cues.to(detector.device, torch.float32), (0, 0, 0, -len(cues) % LENGTH_STEP))
    real = torch.arange(len(padded), device=padded.device) < len(cues)
    dense = detector.backbone(padded[None], real[None].float())
    return torch.cat([dense.features[0], dense.coherence[0, :, None]], 1)[: len(cues)]


@torch.no_grad()
def encode_film(detector: Detector, cues: Rows) -> Iterator[Tensor]:
    """`encode` for a film of any length, a block at a time."""
    blocks = Blocks(BLOCK, detector.backbone.context)
    for piece, last in in_pieces(cues, BLOCK):
        yield from (encode(detector, block.rows)[block.own] for block in blocks.push(piece, last=last))


def window_at(encoded: Rows, start: int, length: int) -> Tensor:
    """Rows [start, start + length) of `encode`'s result, zero-padded where they pass the film's ends."""
    rows, before = encoded[max(start, 0) : start + length].float(), max(-start, 0)
    padding = (before, length - before - len(rows))
    return torch.cat(
        [F.pad(rows[:, :-1], (0, 0, *padding)), F.pad(rows[:, -1], padding, value=NO_BOUNDARY)[:, None]], 1
    )


class Detection:
    """Runs a detector along one film as its cues arrive."""

    def __init__(self, detector: Detector) -> None:
        self.detector, self.shape = detector, detector.preset.perceiver
        self._cues = Blocks(BLOCK, detector.backbone.context)
        self._encoded = Blocks(self.shape.window - 2 * self.shape.margin, self.shape.margin)  # a window each
        self.coherence = array("f")  # at each position so far, from 0 to 1

    @property
    def settled(self) -> int:
        """Every proposal that starts from a position before this one has been returned."""
        return self._encoded.done

    @torch.inference_mode()
    def push(self, *cues: Tensor, last: bool = False) -> list[Proposal]:
        encoded = [encode(self.detector, block.rows)[block.own] for block in self._cues.push(*cues, last=last)]
        for rows in encoded:
            self.coherence.extend(rows[:, -1].sigmoid().tolist())
        blocks = self._encoded.push(*encoded, last=last)
        return self._propose(blocks) if blocks else []

    def run(self, cues: Rows) -> list[Proposal]:
        """Push a whole film."""
        return distinct([p for piece, last in in_pieces(cues, BLOCK) for p in self.push(piece, last=last)], len(cues))

    def _propose(self, blocks: list[Block]) -> list[Proposal]:
        margin = self.shape.margin
        starts, owned = torch.tensor([(b.start - margin, b.own.stop - b.own.start) for b in blocks]).split(1, 1)
        windows = torch.stack([window_at(b.rows, b.own.start - margin, self.shape.window) for b in blocks])
        answer = self.detector.perceiver(windows[..., :-1], windows[..., -1]).layers[-1]
        location, logit, origin, transition = (values.cpu() for values in answer)
        # Each window speaks only for its middle, where it has context on both sides.
        keep = (origin >= margin) & (origin < margin + owned) & (logit.sigmoid() >= LOWEST_SCORE)
        columns = [(location.double() + starts)[keep], logit[keep].sigmoid()]
        if self.detector.preset.kinds:
            columns += [transition[keep][:, 0].expm1().clamp(min=0), transition[keep][:, 1:].argmax(1)]
        return sorted(Proposal(*row) for row in zip(*(column.tolist() for column in columns), strict=True))


def detect(detector: Detector, cues: Rows) -> list[Proposal]:
    """The boundaries of a whole film at every score; keep those that reach a threshold."""
    return Detection(detector).run(cues)


def span(proposal: Proposal) -> tuple[int, int]:
    """The positions [start, end) that belong to neither segment. It is empty for a cut, which is kind 0."""
    width = max(1, round(proposal.width)) if proposal.kind else 0
    start = round(proposal.position - width / 2)
    return start, start + width


def distinct(proposals: list[Proposal], length: int) -> list[Proposal]:
    """Keep proposals inside the film and, where one lies on another's position or within its span, the stronger."""
    covered, centres, kept = bytearray(length), bytearray(length), []
    for proposal in sorted(proposals, key=lambda p: -p.score):
        start, end = span(proposal)
        centre, inside = (start + end) // 2, slice(max(start, 0), min(end + 1, length))
        if 0 < centre < length and not covered[centre] and not any(centres[inside]):
            centres[centre] = 1
            covered[inside] = b"\1" * (inside.stop - inside.start)
            kept.append(proposal)
    return sorted(kept)
