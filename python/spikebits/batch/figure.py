"""The figure of a run: an overview of its units, and panels for the most informative."""

from __future__ import annotations

import io
import math
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..information.methods import METHODS
from ..plot import plot_metric_information, raster
from ..plot.panels import BLUE, GREY, VERMILION
from ..plot.text import LITERAL, name_ticks, printable, short_names
from ..results import SIGNIFICANCE_LEVEL, Information, MetricInformation
from ..trials import Trials
from .analysis import Outcome
from .groups import group_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PANELS = 4
_MOST_NAMED_UNITS = 70

# Inches. A layout engine would draw everything twice.
_WIDTH, _ROW_HEIGHT, _OVERVIEW_HEIGHT = 14.7, 4.5, 3.9
_TOP_MARGIN, _BOTTOM_MARGIN = 0.75, 1.25
_RASTER, _CURVE, _MATRIX, _OVERVIEW = (1.6, 3.5), (6.0, 3.9), (11.45, 2.5), (1.6, 12.35)
_CURVE_AND_MATRIX = (6.0, 7.95)
# These leave room for the legend of a group's raster, and for the colour bar of its surface.
_GROUP_RASTER, _SURFACE = (1.6, 2.6), (6.0, 3.5)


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
    # Gains and information are not on one scale, so each method is ranked on its own.
    by_method: dict[str, list[Information]] = {}
    for result in results:
        by_method.setdefault(result.method, []).append(result)
    overviews, shown, share = [], results, max(1, MOST_PANELS // max(len(by_method), 1))
    if len(results) > MOST_PANELS:
        ranked = [sorted(own, key=_highest_first) for own in by_method.values()]
        overviews = [own for own in ranked if len(own) > share]
        shown = [result for own in ranked for result in own[:share]]

    top = _ROW_HEIGHT * max(len(shown), 1)
    figure = Figure(figsize=(_WIDTH, top + _OVERVIEW_HEIGHT * len(overviews)), dpi=110)
    if not results:
        figure.text(0.5, 0.5, "No unit could be analysed", ha="center")
    for row, own in enumerate(overviews, 1):
        bottom = top + (len(overviews) - row) * _OVERVIEW_HEIGHT
        _draw_overview(_panel(figure, _OVERVIEW, bottom, _OVERVIEW_HEIGHT), own, share)
    for row, result in enumerate(shown, 1):
        title = _title(result) + f" ({result.method})" * (len(by_method) > 1)
        if (name := group_name(result.units)) in true_bits:
            title += f" (true: {true_bits[name]:.2f} bits)"
        _draw_row(figure, top - row * _ROW_HEIGHT, trials, result, title)
    return figure


def _highest_first(result: Information) -> float:
    return math.inf if math.isnan(result.bits) else -result.bits


def _tick_names(results: Sequence[Information]) -> list[str]:
    """Shorten the ids rather than the groups' names, so that a pair still reads as one."""
    ids = list(dict.fromkeys(unit for result in results for unit in result.units))
    alone = all(len(result.units) == 1 for result in results)
    short = dict(zip(ids, short_names(ids, longest=14 if alone else 7), strict=True))
    names = [[short[unit] for unit in result.units] for result in results]
    return ["+".join(own if len(own) <= 4 else [own[0], "…", own[-1]]) for own in names]


def _title(result: Information) -> str:
    if len(result.units) == 1:
        return f"Unit {short_names(result.units, longest=36)[0]}"
    name = printable(group_name(result.units))
    return f"Units {name}" if len(name) <= 28 else f"{len(result.units):,} units"


def _draw_row(
    figure: Figure, bottom: float, trials: Trials, result: Information, title: str
) -> None:
    used = trials.select(units=list(result.units))
    alone = used.n_units == 1
    if not alone:
        used = used.select(trials=used.observed.all(axis=1))
    ax = raster(used, ax=_panel(figure, _RASTER if alone else _GROUP_RASTER, bottom))
    if isinstance(result, MetricInformation):
        columns = _CURVE if alone else _SURFACE, _MATRIX
        plot_metric_information(result, [_panel(figure, column, bottom) for column in columns])
    else:
        result.plot(_panel(figure, _CURVE_AND_MATRIX, bottom))
    ax.set_title(title, fontweight="bold", y=1, **LITERAL)


def _panel(
    figure: Figure, column: tuple[float, float], bottom: float, height: float = _ROW_HEIGHT
) -> Axes:
    left, width = column
    inches = [left, bottom + _BOTTOM_MARGIN, width, height - _BOTTOM_MARGIN - _TOP_MARGIN]
    return figure.add_axes(tuple(np.divide(inches, np.tile(figure.get_size_inches(), 2))))


def _draw_overview(ax: Axes, results: Sequence[Information], shown: int) -> None:
    method = results[0].method
    quantity = f"Gain from {method}" if METHODS[method].is_gain else "Information"
    unit = "bits" if METHODS[method].needs_labels else "bits/s"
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
    ax.set(xlim=(0.3, len(rank) + 0.7), ylabel=f"{quantity} ({unit})")
    if named:
        names = _tick_names(results)
        upright = sum(len(name) + 1 for name in names) > 110
        name_ticks(ax.xaxis, rank.tolist(), names, len(names), rotation=90 * upright, size="small")
    else:
        ax.set_xlabel("Rank")
    highest = "highest is" if shown == 1 else f"{shown} highest are"
    title = f"All {len(results):,} {method} estimates; the {highest} shown below"
    ax.set_title(title, fontweight="bold", y=1)
