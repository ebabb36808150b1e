"""The one window loop (section III-E): cues go through the backbone, then through the perceiver window by window."""

from array import array
from collections.abc import Iterator
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from tpcli.features.rows import Block, Blocks, Rows, SampleBlocks, in_pieces
from tpcli.model.backbones import NO_BOUNDARY, Encoded
from tpcli.model.detector import Detector

BLOCK = 512  # positions that go through a model at once
LOWEST_SCORE = 0.005  # weaker proposals are dropped at once


class Proposal(NamedTuple):
    position: float
    score: float
    width: float = 0.0
    kind: int = 0


def cue_blocks(detector: Detector) -> Blocks | SampleBlocks:
    return (SampleBlocks if detector.preset.backbone.slow_cues else Blocks)(BLOCK, detector.backbone.context)


def encode(detector: Detector, block: Block) -> Encoded:
    return detector.backbone.encode(*block)


@torch.no_grad()
def encode_film(detector: Detector, cues: Rows) -> Iterator[Encoded]:
    """Run the backbone along a film of any length, a block at a time."""
    blocks = cue_blocks(detector)
    for piece, last in in_pieces(cues, BLOCK):
        yield from (encode(detector, block) for block in blocks.push(piece, last=last))


def window_at(encoded: Rows, start: int, length: int) -> Tensor:
    """Encoded positions [start, start + length), zero-padded where they pass the film's ends."""
    rows, before = encoded[max(start, 0) : start + length].float(), max(-start, 0)
    padding = (before, length - before - len(rows))
    return torch.cat(
        [F.pad(rows[:, :-1], (0, 0, *padding)), F.pad(rows[:, -1], padding, value=NO_BOUNDARY)[:, None]], 1
    )


class Detection:
    """Runs a detector along one film as its cues arrive."""

    def __init__(self, detector: Detector) -> None:
        self.detector, self.shape = detector, detector.preset.perceiver
        self._cues = cue_blocks(detector)
        self._encoded = Blocks(self.shape.window - 2 * self.shape.margin, self.shape.margin)  # a window each
        self.coherence = array("f")  # at each row of cues so far, from 0 to 1
        self.settled = 0  # every proposal that starts from a row before this one has been returned

    @torch.inference_mode()
    def push(self, *cues: Tensor, last: bool = False) -> list[Proposal]:
        encoded = [encode(self.detector, block) for block in self._cues.push(*cues, last=last)]
        for _, coherence in encoded:
            self.coherence.extend(coherence.sigmoid().tolist())
        if not (blocks := self._encoded.push(*(positions for positions, _ in encoded), last=last)):
            return []
        self.settled = self._encoded.done
        if self.shape.head == "spans":  # a whole window back, as a long transition starts well before its anchor
            self.settled = int(blocks[-1].rows[0, self.detector.preset.backbone.width])
        return self._propose(blocks)

    def run(self, cues: Rows) -> list[Proposal]:
        """Push a whole film."""
        return distinct([p for piece, last in in_pieces(cues, BLOCK) for p in self.push(piece, last=last)], len(cues))

    def _propose(self, blocks: list[Block]) -> list[Proposal]:
        margin = self.shape.margin
        starts, owned = torch.tensor([(b.start - margin, b.own.stop - b.own.start) for b in blocks]).split(1, 1)
        windows = torch.stack([window_at(b.rows, b.own.start - margin, self.shape.window) for b in blocks])
        answer = self.detector.perceiver.answer(windows[..., :-1], windows[..., -1])
        location, logit, origin, transition = (values.cpu() for values in answer)
        # Each window speaks only for its middle, where it has context on both sides.
        keep = (origin >= margin) & (origin < margin + owned) & (logit.sigmoid() >= LOWEST_SCORE)
        location = location.double() + (0 if self.shape.head == "spans" else starts)
        columns = [location[keep], logit[keep].sigmoid()]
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
