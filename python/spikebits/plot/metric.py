"""The figure of a metric-space analysis."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arguments import Floats
from ..results import Information, MetricInformation
from .confusion import plot_confusion
from .cost_axis import CostAxis
from .panels import BLUE, GREY, VERMILION, new_axes, size_in_points, split_off_right

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CHANCE_COLOUR = "#00000022"
_PEAK_COLOUR = "#E69F0026"
_LEGEND_POINTS_PER_ROW = 13


def plot_metric_information(
    result: MetricInformation, ax: Axes | Iterable[Axes] | None = None
) -> Axes:
    """Draw information against q with its chance band, and the confusion matrix beside it.

    The x coordinate is q in 1/s, on a logarithmic scale with places for 0 and infinity.
    The top axis gives the temporal precision 2/q.

    Parameters
    ----------
    result : MetricInformation
        From `spikebits.metric_information`.
    ax : matplotlib.axes.Axes or a pair of them, optional
        One is split in two; a pair takes the curve and the matrix. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the curve.

    Examples
    --------
    >>> import spikebits as sb
    >>> result = sb.metric_information(sb.simulate.latency().sample(16, rng=0), rng=0)
    >>> sb.plot.plot_metric_information(result).get_ylabel()
    'Information (bits)'
    """
    curve_ax, matrix_ax = _two_axes(ax)
    _draw_curves(result, curve_ax)
    plot_confusion(result.confusion, result.classes, matrix_ax)
    if result.best_q is not None:
        best_q = f"{float(f'{result.best_q:.3g}'):g}/s" if result.best_q < math.inf else "∞"
        matrix_ax.set_title(f"{matrix_ax.get_title()} at q = {best_q}", fontsize="medium")
    return curve_ax


def _two_axes(ax: Axes | Iterable[Axes] | None) -> tuple[Axes, Axes]:
    from matplotlib.axes import Axes

    ax = new_axes(9, 4) if ax is None else ax
    if isinstance(ax, Axes):
        return ax, split_off_right(ax, 0.38)
    pair = list(ax) if isinstance(ax, Iterable) else []
    if len(pair) != 2 or not all(isinstance(one, Axes) for one in pair):
        raise TypeError("ax must be one Matplotlib Axes, or two: for the curve and the matrix")
    return pair[0], pair[1]


def _draw_curves(result: MetricInformation, ax: Axes) -> None:
    peak_range = None
    if result.q is None:
        x: Floats = np.arange(result.curve.size, dtype=float)
        ax.set(xlim=(-0.5, len(x) - 0.5), xlabel="Distance matrix")
        ax.set_xticks(x[:: math.ceil(len(x) / 8)] if len(x) > 1 else [])
    else:
        costs = CostAxis(result.q.ravel())
        costs.apply(ax)
        x = costs.position(result.q.ravel())
        if result.q_range is not None:
            peak_range = costs.position(np.array(result.q_range))
    best_x = x.reshape(result.curve.shape)[result.best_index]
    order = np.argsort(x)
    x = x[order]

    ax.axhline(0, color="black", linewidth=0.5)
    ax.plot(x, result.curve.ravel()[order], "o-", color=BLUE, ms=3.5, zorder=3, label="corrected")
    ax.plot(x, result.raw_curve.ravel()[order], ".--", color=GREY, lw=1, ms=4, label="plug-in")
    low, high = result.chance_band.reshape(2, -1)[:, order]
    if np.isfinite(high).any():
        band: dict[str, Any] = {"color": _CHANCE_COLOUR, "label": "plug-in by chance"}
        if x[0] < x[-1]:
            ax.fill_between(x, low, high, linewidth=0, **band)
        else:
            ax.vlines(x[0], low[0], high[0], linewidth=9, **band)
    if peak_range is not None and peak_range[0] < peak_range[1]:
        (left, right), top = peak_range, 1 - _legend_share(ax, entries=5)
        ax.axvspan(left, right, ymax=top, fc=_PEAK_COLOUR, zorder=0, label="as good as the peak")
    _draw_estimate(result, best_x, ax)

    ax.set_ylabel("Information (bits)")
    ax.set_title(headline(result), fontsize="medium")
    _legend_above_data(ax)


def _draw_estimate(result: MetricInformation, x: float, ax: Axes) -> None:
    label = "estimate"
    if result.confidence_interval and result.confidence:
        label += f", {100 * result.confidence:g}% interval"
        ax.plot([x, x], result.confidence_interval, "_-", color=VERMILION, ms=7, mew=1.5, zorder=4)
    if math.isfinite(result.bits):
        ax.plot(x, result.bits, "D", color=VERMILION, mec="white", ms=7, zorder=5, label=label)


def _legend_columns(ax: Axes) -> int:
    return 2 if size_in_points(ax)[0] > 210 else 1


def _legend_share(ax: Axes, entries: int) -> float:
    """Return the fraction of the height of `ax` that its legend takes."""
    rows = math.ceil(entries / _legend_columns(ax))
    return min(0.5, (rows + 0.5) * _LEGEND_POINTS_PER_ROW / size_in_points(ax)[1])


def _legend_above_data(ax: Axes) -> None:
    legend = ax.legend(
        loc="upper left",
        ncols=_legend_columns(ax),
        fontsize="small",
        frameon=False,
        columnspacing=1,
        labelspacing=0.25,
        handlelength=1.6,
        borderaxespad=0.2,
    )
    share = _legend_share(ax, len(legend.get_texts()))
    bottom, top = ax.get_ylim()
    ax.set_ylim(bottom, bottom + (top - bottom) / (1 - share))


def headline(result: Information) -> str:
    """Return the estimate, its interval and its p-value in a few words."""
    text = f"{result.bits:z.2f} bits" if result.status == "ok" else result.status
    if result.status == "ok" and result.confidence_interval:
        text += " ({:z.2f} to {:z.2f})".format(*result.confidence_interval)
    return text if result.p_value is None else f"{text}, p = {result.p_value:.3g}"
