"""The figure of a metric-space analysis."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arguments import Floats
from ..results import MetricInformation
from .confusion import plot_confusion
from .cost_axis import CostAxis, UnitCostAxis, cost_name
from .estimate import draw_estimate, headline, legend_above_data, legend_share
from .panels import BLUE, GREY, new_axes, split_off_right
from .surface import draw_surface

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CHANCE_COLOUR = "#00000022"
_PEAK_COLOUR = "#E69F0026"


def plot_metric_information(
    result: MetricInformation, ax: Axes | Iterable[Axes] | None = None
) -> Axes:
    """Draw information against q with its chance band, and the confusion matrix beside it.

    The x coordinate is q in 1/s, on a logarithmic scale with places for 0 and infinity.
    The top axis gives the temporal precision 2/q, or the van Rossum time constant 1/q.
    With one q and several k, the curve is against k.

    Over several of both, information is a heat map with a row per k. It marks the peak, the
    ranges of q and k that cannot be told from it, and the cells within the chance band.
    On 3-D axes it is a surface.

    Parameters
    ----------
    result : MetricInformation
        From `spikebits.metric_information`.
    ax : matplotlib.axes.Axes or a pair of them, optional
        One is split in two; a pair takes the curve and the matrix. By default a new figure.
        Only a grid of q and k can take 3-D axes.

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
    curve_ax, matrix_ax = _two_axes(ax, allow_3d=_varies(result.q) and _varies(result.k))
    q, k = result.q, result.k
    if q is not None and k is not None and _varies(q) and _varies(k):
        draw_surface(result, q, k, curve_ax)
    else:
        _draw_curves(result, curve_ax)
    plot_confusion(result.confusion, result.classes, matrix_ax)
    best = []
    if result.best_q is not None:
        best.append(f"q = {cost_name(result.best_q)}" + "/s" * (result.best_q < math.inf))
    if result.best_k is not None:
        best.append(f"k = {cost_name(result.best_k)}")
    if best:
        matrix_ax.set_title(f"{matrix_ax.get_title()} at {', '.join(best)}", fontsize="medium")
    return curve_ax


def _varies(costs: Floats | None) -> bool:
    return costs is not None and bool(costs.min() < costs.max())


def _two_axes(ax: Axes | Iterable[Axes] | None, allow_3d: bool) -> tuple[Axes, Axes]:
    from matplotlib.axes import Axes

    ax = new_axes(9, 4) if ax is None else ax
    given = list(ax) if isinstance(ax, Iterable) else [ax]
    if len(given) != 1 + isinstance(ax, Iterable) or not all(isinstance(a, Axes) for a in given):
        raise TypeError("ax must be one Matplotlib Axes, or two: for the curve and the matrix")
    if given[0].name == "3d" and not allow_3d:
        raise ValueError("3-D axes need several values of both q and k; pass ordinary axes")
    return given[0], given[1] if given[1:] else split_off_right(given[0], 0.38)


def _x_axis(result: MetricInformation, ax: Axes) -> tuple[Floats, Floats | None]:
    """Set up the axis. Return the place of each point, and of the range around the peak."""
    size = result.curve.size
    axis: CostAxis | UnitCostAxis
    if result.k is not None and _varies(result.k):
        axis, near = UnitCostAxis(result.k), result.k_range
        costs = np.tile(result.k, size // result.k.size)
    elif result.q is not None:
        axis, near = CostAxis(result.q.ravel(), result.metric), result.q_range
        costs = np.repeat(result.q, size // result.q.size)
    else:
        x = np.arange(size, dtype=float)
        ax.set(xlim=(-0.5, size - 0.5), xlabel="Distance matrix")
        ax.set_xticks(x[:: math.ceil(size / 8)] if size > 1 else [])
        return x, None
    axis.apply(ax)
    return axis.position(costs), None if near is None else axis.position(np.array(near))


def _draw_curves(result: MetricInformation, ax: Axes) -> None:
    x, peak_range = _x_axis(result, ax)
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
        (left, right), top = peak_range, 1 - legend_share(ax, entries=5)
        ax.axvspan(left, right, ymax=top, fc=_PEAK_COLOUR, zorder=0, label="as good as the peak")
    draw_estimate(result, best_x, ax)

    ax.set_ylabel("Information (bits)")
    ax.set_title(headline(result), fontsize="medium")
    legend_above_data(ax)
