"""The figure of binless information."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..results import SIGNIFICANCE_LEVEL, BinlessInformation
from .estimate import draw_estimate, headline, legend_above_data
from .panels import BLUE, GREY, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_binless_information(result: BinlessInformation, ax: Axes | None = None) -> Axes:
    """Draw the estimate and the classic value at each dimension, over the range of chance.

    Parameters
    ----------
    result : BinlessInformation
        From `spikebits.binless_information` or `spikebits.signal_information`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import spikebits as sb
    >>> result = sb.binless_information(sb.simulate.phase().sample(32, rng=0), rng=0)
    >>> sb.plot.plot_binless_information(result).get_xlabel()
    'Embedding dimension'
    """
    ax = new_axes(5.5, 4) if ax is None else ax
    order = np.argsort(result.dimension, axis=None)
    dimensions, raw, curve = (
        a.ravel()[order] for a in (result.dimension, result.raw_curve, result.curve)
    )
    ax.axhline(0, color="black", linewidth=0.5)
    ax.axhline(
        result.label_entropy, color=GREY, linewidth=0.8, linestyle=":", label="label entropy"
    )
    if result.status == "ok" and result.null.size:
        chance = np.quantile(result.null, [SIGNIFICANCE_LEVEL, 1 - SIGNIFICANCE_LEVEL])
        ax.axhspan(*chance, color=GREY, alpha=0.2, linewidth=0, label="estimate by chance")
    if result.status == "ok" and result.warp:
        ax.axhline(result.count_bits, color=BLUE, linewidth=0.8, linestyle="-.", label="counts")
    ax.plot(dimensions, raw, "o--", color=GREY, ms=4, linewidth=1, label="classic")
    ax.plot(dimensions, curve, "o-", color=BLUE, ms=4, label="corrected")
    draw_estimate(result, result.best_dimension, ax)
    ax.set_xticks(dimensions[:: -(-len(dimensions) // 12)])
    ax.set(xlim=(dimensions[0] - 0.5, dimensions[-1] + 0.5))
    ax.set(xlabel="Embedding dimension", ylabel="Information (bits)")
    ax.set_title(headline(result), fontsize="medium")
    legend_above_data(ax)
    return ax
