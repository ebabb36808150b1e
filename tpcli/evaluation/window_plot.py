"""One window as a model sees it: the paper's figure 6 above, and its figure 7 below."""

from io import BytesIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator

from tpcli.evaluation.inspection import View

SUFFIXES = (".png", ".svg", ".pdf")
MAPS_IN_A_ROW = 3


def plot_window(view: View, suffix: str) -> bytes:
    rows = -(-len(view.attention) // MAPS_IN_A_ROW)  # the Transformer baselines have no latents, and so no maps
    heights = [4.6, *([2.8 * rows] if rows else [])]
    figure = Figure((12, sum(heights)), dpi=110, layout="constrained")
    figure.suptitle(view.title.encode(errors="replace").decode(), parse_math=False)
    parts = figure.subfigures(len(heights), 1, height_ratios=heights, squeeze=False)[:, 0]
    strip, coherence, proposals = parts[0].subplots(3, 1, sharex=True, height_ratios=(1, 1.3, 1.3))
    _draw_pictures(strip, view)
    _draw_coherence(coherence, view)
    _draw_proposals(proposals, view)
    if rows:
        _draw_attention(parts[1], view, rows)
    figure.savefig(file := BytesIO(), format=suffix[1:].lower())
    return file.getvalue()


def _draw_pictures(axes: Axes, view: View) -> None:
    axes.set_axis_off()
    width = 1 / max(1, len(view.pictures))
    for number, (_, picture) in enumerate(view.pictures):
        inset = axes.inset_axes((number * width, 0, 0.98 * width, 1))
        inset.imshow(picture)
        inset.set_axis_off()


def _draw_coherence(axes: Axes, view: View) -> None:
    region = f"Boundary region: the top {len(view.boundary_region)}"
    axes.bar(view.boundary_region, 1.05, 1, color="orange", alpha=0.3, label=region)
    axes.plot(view.coherence, marker=".", label="Coherence score")
    axes.set(ylabel="Backbone", ylim=(0, 1.05), xlim=(-0.5, len(view.frames) - 0.5))
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderpad=0)


def _draw_proposals(axes: Axes, view: View) -> None:
    kept = view.scores >= view.threshold
    for own, colour, label in ((kept, "crimson", "Predicted boundary"), (~kept, "grey", "Other proposal")):
        axes.vlines(view.locations[own], 0, view.scores[own], colour)
        axes.plot(view.locations[own], view.scores[own], "o", color=colour, markersize=4, label=label)
    axes.axhline(view.threshold, color="black", linestyle=":", label=f"Threshold {view.threshold:g}")
    ticks = np.unique(np.linspace(0, len(view.frames) - 1, 11).astype(int))
    axes.set_xticks(ticks, [str(frame) for frame in view.frames[ticks]])
    axes.set(ylabel="Perceiver", ylim=(0, 1.05), xlabel="Frame")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, borderpad=0)


def _draw_attention(part: SubFigure, view: View, rows: int) -> None:
    columns, shape = min(MAPS_IN_A_ROW, len(view.attention)), view.preset.perceiver
    for layer, attention in enumerate(view.attention, 1):
        axes = part.add_subplot(rows, columns, layer)
        part.colorbar(axes.imshow(attention, aspect="auto", vmin=0, interpolation="nearest"), pad=0.01)
        if shape.compression == "ranked":  # the lines fence off boundary queries and the boundary region
            axes.axhline(shape.boundary_queries - 0.5, color="white", linewidth=0.8)
            axes.axvline(shape.boundary_queries - 0.5, color="white", linewidth=0.8)
        axes.set(title=f"Encoder layer {layer}: cross-attention", xlabel="Positions, as ranked", ylabel="Latent query")
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
