"""Transfer entropy against lag, and between all pairs of units."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .panels import BLUE, GREY, VERMILION, new_axes, size_in_points
from .text import name_ticks, short_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ..results.transfer import TransferEntropy, TransferEntropyMatrix

_LABEL = "Transfer entropy (bits per bin)"
_POINTS_PER_NAME = 13


def plot_transfer_entropy(result: TransferEntropy, ax: Axes | None = None) -> Axes:
    """Draw both curves, and the estimate with its interval at the best lag."""
    from matplotlib.ticker import MaxNLocator

    ax = new_axes(5, 3.5) if ax is None else ax
    order = np.argsort(result.lag, axis=None)
    lags = result.lag.ravel()[order]
    ax.axhline(0, color=GREY, linewidth=0.5)
    ax.plot(lags, result.raw_curve.ravel()[order], ".--", color=GREY, label="Plug-in")
    if result.status == "ok":
        if result.method != "plugin":
            ax.plot(lags, result.curve.ravel()[order], ".-", color=BLUE, label="Corrected")
        ax.plot(result.best_lag, result.bits, "o", color=VERMILION, label="Estimate")
        if result.confidence_interval:
            ax.vlines(result.best_lag, *result.confidence_interval, color=VERMILION)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="Lag (bins)", ylabel=_LABEL)
    ax.set_title(str(result).replace(" at lag", "\nat lag"), fontsize="medium")
    ax.legend(frameon=False, fontsize="small")
    return ax


def plot_transfer_matrix(result: TransferEntropyMatrix, ax: Axes | None = None) -> Axes:
    """Draw a heat map of sources by targets; pairs without an estimate are grey."""
    from matplotlib import colormaps

    ax = new_axes(5.2, 4.3) if ax is None else ax
    colours = colormaps["Blues"].with_extremes(bad="#cccccc")
    darkest = np.nanmax(result.bits, initial=0) or 1
    image = ax.imshow(result.bits, cmap=colours, vmin=0, vmax=darkest, interpolation="nearest")
    ax.figure.colorbar(image, cax=ax.inset_axes((1.04, 0, 0.04, 1)), label=_LABEL)
    names = short_names(result.unit_ids.tolist())
    most = max(2, int(min(size_in_points(ax)) / _POINTS_PER_NAME))
    upright = max(map(len, names)) <= 2
    name_ticks(ax.xaxis, range(len(names)), names, most, rotation=0 if upright else 90)
    name_ticks(ax.yaxis, range(len(names)), names, most)
    ax.tick_params(labelsize="small", length=2)
    ax.set(xlabel="Target unit", ylabel="Source unit")
    return ax
