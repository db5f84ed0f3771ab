"""Axes to draw on, and the colours that the figures share."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# After Okabe and Ito's palette, which readers with colour-blindness can tell apart.
CLASS_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555")
BLUE, VERMILION = CLASS_COLOURS[:2]
GREY = "#666666"


def new_axes(width: float, height: float) -> Axes:
    """Return the axes of a new pyplot figure of this size in inches."""
    import matplotlib.pyplot as plt

    return plt.figure(figsize=(width, height), layout="constrained").add_subplot()


def split_off_right(ax: Axes, share: float) -> Axes:
    """Narrow `ax`, and return new axes in the right-hand `share` of the room that it had."""
    figure, cell = ax.figure, ax.get_subplotspec()
    if cell is not None:
        laid_out = ax.figure.figure.get_constrained_layout()
        grid = cell.subgridspec(
            1, 2, width_ratios=(1 - share, share), wspace=0.05 if laid_out else 0.4
        )
        ax.set_subplotspec(grid[0])
        beside = figure.add_subplot(grid[1])
    else:
        left, bottom, width, height = ax.get_position().bounds
        ax.set_position((left, bottom, 0.85 * (1 - share) * width, height))
        beside = figure.add_axes(
            (left + (1 - 0.85 * share) * width, bottom, 0.85 * share * width, height)
        )
    if ax in figure.axes:
        figure.sca(ax)
    return beside


def size_in_points(ax: Axes) -> tuple[float, float]:
    """Return the width and height of `ax`."""
    scale = 72 / ax.figure.dpi
    return ax.bbox.width * scale, ax.bbox.height * scale
