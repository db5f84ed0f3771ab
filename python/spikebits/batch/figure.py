"""The figure of a run: an overview of its units, and panels for the most informative."""

from __future__ import annotations

import io
import math
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..plot import plot_metric_information, raster
from ..plot.metric import headline
from ..plot.panels import BLUE, GREY, VERMILION
from ..plot.text import LITERAL, name_ticks, short_names
from ..results import SIGNIFICANCE_LEVEL, Information, MetricInformation
from ..trials import Trials
from .analysis import Outcome

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PANELS = 4
_MOST_NAMED_UNITS = 70

# Inches. A layout engine would draw everything twice.
_WIDTH, _ROW_HEIGHT, _OVERVIEW_HEIGHT = 14.7, 4.5, 3.9
_TOP_MARGIN, _BOTTOM_MARGIN = 0.75, 1.25
_RASTER, _CURVE, _MATRIX, _OVERVIEW = (1.6, 3.5), (6.0, 3.9), (11.45, 2.5), (1.6, 12.35)


def figure_png(
    trials: Trials, outcomes: Sequence[Outcome], true_bits: Mapping[Any, float]
) -> bytes:
    """Return the figure as a PNG, drawn without a display."""
    import matplotlib.style

    image = io.BytesIO()
    with warnings.catch_warnings(), matplotlib.style.context("default"):
        # A label in a script that the font lacks is drawn as boxes; the tables have it right.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = draw_figure(trials, outcomes, true_bits)
        figure.savefig(image, format="png", pil_kwargs={"compress_level": 3})
    return image.getvalue()


def draw_figure(
    trials: Trials, outcomes: Sequence[Outcome], true_bits: Mapping[Any, float]
) -> Figure:
    """Draw a row of panels per result. Of many, draw the best few under an overview of all."""
    from matplotlib.figure import Figure

    results = [outcome.result for outcome in outcomes if outcome.result is not None]
    several_methods = len({result.method for result in results}) > 1
    has_overview = len(results) > MOST_PANELS
    if has_overview:
        results.sort(key=lambda result: math.inf if math.isnan(result.bits) else -result.bits)
    names = short_names([result.units[0] for result in results], longest=14)
    if several_methods:
        names = [f"{name} ({result.method})" for name, result in zip(names, results, strict=True)]

    shown = results[:MOST_PANELS]
    top = _ROW_HEIGHT * max(len(shown), 1)
    figure = Figure(figsize=(_WIDTH, top + _OVERVIEW_HEIGHT * has_overview), dpi=110)
    if not results:
        figure.text(0.5, 0.5, "No unit could be analysed", ha="center")
    if has_overview:
        _draw_overview(_panel(figure, _OVERVIEW, top, _OVERVIEW_HEIGHT), results, names)
    for row, result in enumerate(shown):
        bottom, unit = top - (row + 1) * _ROW_HEIGHT, result.units[0]
        ax = raster(trials, unit, _panel(figure, _RASTER, bottom))
        title = f"Unit {short_names([unit], longest=36)[0]}"
        title += f" ({result.method})" * several_methods
        if unit in true_bits:
            title += f" (true: {true_bits[unit]:.2f} bits)"
        if isinstance(result, MetricInformation):
            panels = [_panel(figure, column, bottom) for column in (_CURVE, _MATRIX)]
            plot_metric_information(result, panels)
        else:
            title += f": {headline(result)}"
        ax.set_title(title, fontweight="bold", y=1, **LITERAL)
    return figure


def _panel(
    figure: Figure, column: tuple[float, float], bottom: float, height: float = _ROW_HEIGHT
) -> Axes:
    left, width = column
    inches = [left, bottom + _BOTTOM_MARGIN, width, height - _BOTTOM_MARGIN - _TOP_MARGIN]
    return figure.add_axes(tuple(np.divide(inches, np.tile(figure.get_size_inches(), 2))))


def _draw_overview(ax: Axes, results: Sequence[Information], names: Sequence[str]) -> None:
    rank = np.arange(1, len(results) + 1)
    bits = np.array([result.bits for result in results])
    low, high = np.array([result.confidence_interval or (np.nan, np.nan) for result in results]).T
    significant = np.array([result.significant for result in results])
    named = len(results) <= _MOST_NAMED_UNITS
    tested = any(result.p_value is not None for result in results)

    ax.axhline(0, color="black", linewidth=0.5)
    groups = [
        (significant, VERMILION, f"p ≤ {SIGNIFICANCE_LEVEL}"),
        (~significant, GREY if tested else BLUE, "not significant" if tested else "not tested"),
    ]
    for own, colour, meaning in groups:
        if own.any():
            ax.vlines(rank[own], low[own], high[own], color=colour, lw=1, alpha=1 if named else 0.3)
            label = f"{meaning} ({own.sum():,})"
            ax.plot(rank[own], bits[own], "o", color=colour, ms=4 if named else 2, label=label)
    ax.legend(loc="upper right", frameon=False, fontsize="small", ncols=2)
    ax.set(xlim=(0.3, len(rank) + 0.7), ylabel="Information (bits)")
    if named:
        upright = sum(len(name) + 1 for name in names) > 110
        name_ticks(ax.xaxis, rank.tolist(), names, len(names), rotation=90 * upright, size="small")
    else:
        ax.set_xlabel("Rank")
    title = f"All {len(results):,} estimates; the {MOST_PANELS} highest are shown below"
    ax.set_title(title, fontweight="bold", y=1)
