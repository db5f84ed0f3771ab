"""The figure of a surrogate test."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..results import SurrogateTest
from .panels import GREY, VERMILION, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NARROWEST_BITS = 0.01


def plot_surrogate_test(result: SurrogateTest, ax: Axes | None = None) -> Axes:
    """Draw the values that the test compared: a histogram of the surrogates, and the data."""
    ax = new_axes(5.5, 3.8) if ax is None else ax
    corrected = result.status == "ok"
    data = result.bits if corrected else result.raw_bits
    others = result.surrogate_bits if corrected else result.surrogate_raw_bits
    margin = max(_NARROWEST_BITS - float(np.ptp(others)), 0) / 2
    span = (others.min() - margin, others.max() + margin)
    label = f"{len(others)} {result.surrogate} surrogates"
    ax.hist(others, "sqrt", range=span, color=GREY, alpha=0.5, label=label)
    ax.axvline(data, color=VERMILION, linewidth=2, label="Data")
    ax.set_xlabel("Information (bits)" if corrected else "Plug-in information (bits)")
    ax.set_ylabel("Surrogates")
    ax.locator_params(axis="y", integer=True)
    ax.margins(y=0.25)
    ax.set_title(f"Two-sided p = {result.p_value:.3g}", fontsize="medium")
    ax.legend(fontsize="small")
    return ax
