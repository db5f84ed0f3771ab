"""The figure of a gain from timing or from unit identity."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..results import InformationGain
from .cost_axis import CostAxis, UnitCostAxis
from .estimate import draw_estimate, headline, legend_above_data
from .panels import BLUE, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BASELINES = {"timing": "the counts", "identity": "the pooled train"}


def plot_gain(result: InformationGain, ax: Axes | None = None) -> Axes:
    """Draw what timing adds against q, or what identity adds against k.

    Parameters
    ----------
    result : InformationGain
        From `spikebits.timing_gain` or `spikebits.identity_gain`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import spikebits as sb
    >>> result = sb.timing_gain(sb.simulate.latency().sample(16, rng=0), rng=0)
    >>> sb.plot.plot_gain(result).get_ylabel()
    'Gain over the counts (bits)'
    """
    ax = new_axes(5.5, 4) if ax is None else ax
    is_timing = result.method == "timing"
    axis = CostAxis(result.costs, result.metric) if is_timing else UnitCostAxis(result.costs)
    axis.apply(ax)
    ax.axhline(0, color="black", linewidth=0.5)
    x = axis.position(result.costs)
    ax.plot(x, result.curve, "o-", color=BLUE, ms=3.5, zorder=3, label="corrected")
    best = result.best_q if is_timing else result.best_k
    draw_estimate(result, float(axis.position(np.nan if best is None else best)), ax)
    ax.set_ylabel(f"Gain over {BASELINES[result.method]} (bits)")
    ax.set_title(f"Gain from {result.method}: {headline(result)}", fontsize="medium")
    legend_above_data(ax)
    return ax
