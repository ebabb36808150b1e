"""The Temporal Perceiver (section III-C): compress a window into latents, then decode boundaries from them."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn

from tpcli.model.heads import HEADS, Estimates, Proposals, Ranked
from tpcli.model.presets import PerceiverShape, Preset


class Prediction(NamedTuple):
    layers: list[Proposals]  # after each decoder layer; the last is the answer, the rest are for auxiliary losses
    attention: list[Tensor]  # each encoder layer's cross-attention [B, M, N], columns in ranked order; the last is A


def sine_positions(count: int, width: int) -> Tensor:
    """[count, width], sines on even channels and cosines on odd. Base 100 suits windows this short."""
    angles = torch.arange(count)[:, None] / 100 ** (torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)


class CoupledLayer(nn.Module):
    """Cross_attention(memory, Self_attention(queries)), the step of equations 2 and 3, then a feed-forward block."""

    def __init__(self, shape: PerceiverShape) -> None:
        super().__init__()
        width = shape.width
        self.self_attention = nn.MultiheadAttention(width, shape.heads, shape.dropout, batch_first=True)
        self.cross_attention = nn.MultiheadAttention(width, shape.heads, shape.dropout, batch_first=True)
        self.feed_forward = nn.Sequential(nn.Linear(width, 4 * width), nn.ReLU(), nn.Linear(4 * width, width))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.dropout = nn.Dropout(shape.dropout)

    def forward(self, queries: Tensor, memory: Tensor, with_map: bool = True) -> tuple[Tensor, Tensor]:
        """Return the new queries and, if asked, their cross-attention map, averaged over heads."""
        update, _ = self.self_attention(queries, queries, queries, need_weights=False)
        queries = self.norms[0](queries + self.dropout(update))
        update, attention = self.cross_attention(queries, memory, memory, need_weights=with_map)
        queries = self.norms[1](queries + self.dropout(update))
        return self.norms[2](queries + self.dropout(self.feed_forward(queries))), attention


class PlainLayer(nn.TransformerEncoderLayer):
    """The encoder layer of the Transformer baselines, which have no latents."""

    def __init__(self, shape: PerceiverShape) -> None:
        super().__init__(shape.width, shape.heads, 4 * shape.width, shape.dropout, batch_first=True)


class TemporalPerceiver(nn.Module):
    positions: Tensor

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.shape = shape = preset.perceiver
        self.project = nn.Linear(preset.backbone.width, shape.width)
        if (shape.head == "spans") != bool(preset.backbone.slow_cues):
            raise ValueError("a backbone with two paces needs the span head, and the span head needs two paces")
        self.project_slow = nn.Linear(preset.backbone.width, shape.width) if shape.head == "spans" else None
        self.register_buffer("positions", sine_positions(shape.window, shape.width), persistent=False)
        # Q_e = [Q_b, Q_c]: K boundary queries, then M - K context queries.
        self.latent_queries = nn.Parameter(torch.randn(shape.latents, shape.width))
        self.proposal_queries = nn.Parameter(torch.randn(shape.proposals, shape.width))  # Q_d
        layer = PlainLayer if shape.compression in ("downsample", "none") else CoupledLayer
        self.encoder = nn.ModuleList(layer(shape) for _ in range(shape.encoder_layers))
        self.decoder = nn.ModuleList(CoupledLayer(shape) for _ in range(shape.decoder_layers))
        self.head = HEADS[shape.head](shape, len(preset.kinds))
        # Attention is blind to order, so without these no query could tell which feature ranks where.
        self.rank_codes = nn.Parameter(torch.randn(shape.window, shape.width)) if shape.rank_codes else None

    def rank(self, features: Tensor, coherence: Tensor) -> Ranked:
        """Equation 1: order the window by descending coherence score, giving [F_b, F_c]."""
        order = coherence.argsort(dim=1, descending=True, stable=True)
        features, columns = features.tensor_split([self.project.in_features], -1)
        projected, estimates = self.project(features), None
        if self.project_slow:
            projected = projected.where(
                Estimates.from_columns(columns).slow[..., None] == 0, self.project_slow(features)
            )
            estimates = Estimates.from_columns(columns.take_along_dim(order[..., None], 1))
        ranked = (projected + self.positions).take_along_dim(order[..., None], 1)
        return Ranked(ranked if self.rank_codes is None else ranked + self.rank_codes, order, coherence, estimates)

    def forward(self, features: Tensor, coherence: Tensor) -> Prediction:
        """`features` is [B, N, backbone width] and `coherence` [B, N], as logits."""
        ranked = self._ranked(features, coherence)
        latents, attention = self.compress(ranked)
        return Prediction([self.head(decoded, ranked) for decoded in self._decode(latents)], attention)

    def answer(self, features: Tensor, coherence: Tensor) -> Proposals:
        """`forward`'s last proposals alone, without the work that only the losses need."""
        ranked = self._ranked(features, coherence)
        latents, _ = self.compress(ranked, with_maps=False)
        *_, decoded = self._decode(latents)
        return self.head(decoded, ranked)

    def _ranked(self, features: Tensor, coherence: Tensor) -> Ranked:
        ranks = self.shape.compression in ("ranked", "concatenation")
        if not ranks or (self.shape.coherence != "learned" and not self.training):
            coherence = torch.zeros_like(coherence)  # equal scores leave the window in time order
        return self.rank(features, coherence.float())

    def _decode(self, latents: Tensor) -> Iterator[Tensor]:
        """Equation 3: the proposals [B, N_p, C] after each layer."""
        proposals = self.head.first_proposals(self.proposal_queries, latents)
        for layer in self.decoder:
            proposals, _ = layer(proposals, latents, with_map=False)
            yield proposals

    def compress(self, ranked: Ranked, with_maps: bool = True) -> tuple[Tensor, list[Tensor]]:
        """The encoder: latents [B, M, C], and each layer's cross-attention."""
        if self.shape.compression in ("downsample", "none"):
            kept = ranked.features[:, :: 2 if self.shape.compression == "downsample" else 1]
            return nn.Sequential(*self.encoder)(kept), []
        # With concatenation, the K boundary features pass by the encoder in place of the boundary queries.
        passed = self.shape.boundary_queries if self.shape.compression == "concatenation" else 0
        latents, maps = self.head.first_latents(self.latent_queries, ranked)[:, passed:], []
        for layer in self.encoder:  # equation 2
            latents, attention = layer(latents, ranked.features[:, passed:], with_maps)
            maps.append(attention)
        return torch.cat([ranked.features[:, :passed], latents], 1), maps
