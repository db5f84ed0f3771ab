"""The figure of information in counts or words."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..results import SIGNIFICANCE_LEVEL, DirectInformation
from .estimate import draw_estimate, headline, legend_above_data
from .panels import BLUE, GREY, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_direct_information(result: DirectInformation, ax: Axes | None = None) -> Axes:
    """Draw the plug-in value and the estimate at each bin width, over the range of chance.

    Parameters
    ----------
    result : DirectInformation
        From `spikebits.count_information` or `spikebits.direct_information`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import spikebits as sb
    >>> result = sb.direct_information(sb.simulate.latency().sample(32, rng=0), [0.1, 0.05])
    >>> sb.plot.plot_direct_information(result).get_xlabel()
    'Bin width (ms)'
    """
    ax = new_axes(5.5, 4) if ax is None else ax
    order = np.argsort(result.bin_width, axis=None)
    widths, raw, curve = (
        a.ravel()[order] for a in (1e3 * result.bin_width, result.raw_curve, result.curve)
    )
    ax.axhline(0, color="black", linewidth=0.5)
    ax.axhline(
        result.label_entropy, color=GREY, linewidth=0.8, linestyle=":", label="label entropy"
    )
    if result.status == "ok":
        chance = np.quantile(result.null, [SIGNIFICANCE_LEVEL, 1 - SIGNIFICANCE_LEVEL])
        ax.axhspan(*chance, color=GREY, alpha=0.2, linewidth=0, label="estimate by chance")
    ax.plot(widths, raw, "o--", color=GREY, ms=4, linewidth=1, label="plug-in")
    if len(widths) > 1:
        ax.plot(widths, curve, "o-", color=BLUE, ms=4, label="corrected")
    draw_estimate(result, 1e3 * result.best_bin_width, ax)
    ax.set(xscale="log", xlim=(widths[0] / 1.5, widths[-1] * 1.5), ylabel="Information (bits)")
    ticks = widths[:: -(-len(widths) // 8)]
    ax.set_xticks(ticks, [f"{float(f'{width:.3g}'):g}" for width in ticks])
    ax.set_xticks([], minor=True)
    ax.set_xlabel("Bin width (ms)" if result.method == "direct" else "Counting window (ms)")
    ax.set_title(headline(result), fontsize="medium")
    legend_above_data(ax)
    return ax
