"""Figures of discrete estimates."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..results.estimate import Estimate, SpecificInformation
from .panels import BLUE, GREY, VERMILION, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_TICKS = 12


def plot_estimate(result: Estimate, ax: Axes | None = None) -> Axes:
    """Draw each estimate with its interval or standard error, and the plug-in value."""
    bits = np.ravel(result.bits)
    ax = ax or new_axes(6 if len(bits) > 1 else 3.6, 3.6)
    position, label, reach = np.arange(len(bits)), result.method, None
    if result.confidence_interval and result.confidence:
        reach = np.ravel(result.confidence_interval[1]) - bits
        label += f", {100 * result.confidence:g}% interval"
    elif result.standard_error is not None:
        reach = np.ravel(result.standard_error)
        label += " ± standard error"
    ax.errorbar(position, bits, reach, fmt="o", color=BLUE, label=label)
    if result.method != "plugin" and "neighbors" not in result.options:
        ax.plot(position, np.ravel(result.raw_bits), "x", color=VERMILION, label="plug-in")
    if result.chance_bits is not None:
        ax.plot(position, np.ravel(result.chance_bits), "+", color=GREY, label="plug-in, shuffled")
    if len(bits) > 1:
        ax.set_xlabel("Position in the batch")
        ax.locator_params(axis="x", integer=True)
    else:
        ax.set_xticks([])
    return _finish(ax, result.measure)


def plot_specific_information(result: SpecificInformation, ax: Axes | None = None) -> Axes:
    """Draw a bar per symbol, and the mutual information that they average to."""
    ax = ax or new_axes(6, 3.6)
    position = np.arange(len(result.bits))
    ax.bar(position, result.bits, color=BLUE)
    ax.axhline(result.mean_bits, color=VERMILION, linestyle="--", label="mutual information")
    ticks = position[:: -(-len(position) // _MOST_TICKS)]
    ax.set_xticks(ticks, map(str, result.symbols[ticks].tolist()), parse_math=False)
    ax.set_xlabel("Symbol")
    return _finish(ax, result.measure)


def _finish(ax: Axes, measure: str) -> Axes:
    ax.axhline(0, color=GREY, linewidth=0.5)
    ax.set_ylabel(f"{measure[0].upper()}{measure[1:]} (bits)")
    ax.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1))
    return ax
