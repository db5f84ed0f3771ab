"""The figures of entropy and information rates from compression."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..results.compression import (
    CompressionRate,
    ContextTreeInformationRate,
    CrossEntropyRate,
    EntropyRate,
)
from .panels import BLUE, GREY, VERMILION, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 400
_VISIBLE_SHARE = 1e-3


def plot_entropy_rate(result: EntropyRate, ax: Axes | None = None) -> Axes:
    """Draw the lengths of the contexts, or the Lempel–Ziv estimate as the data grow."""
    ax = _titled(ax, result, f"{result.bits:.4f} bits/symbol")
    if result.context_lengths is not None:
        shares = result.context_lengths
        shown = shares[: int(np.flatnonzero(shares >= _VISIBLE_SHARE * shares.max())[-1]) + 3]
        ax.stairs(shown, np.arange(len(shown) + 1) - 0.5, fill=True, color=BLUE)
        ax.locator_params(axis="x", integer=True)
        ax.set(xlabel="Context length (symbols)", ylabel="Share of symbols")
    elif result.phrase_ends is not None:
        phrases = np.unique(np.geomspace(1, len(result.phrase_ends), _MOST_POINTS).astype(int))
        ends = result.phrase_ends[phrases - 1]
        ax.plot(ends, phrases * np.log2(ends) / ends, color=BLUE)
        ax.set(xscale="log", xlabel="Symbols parsed", ylabel="Entropy rate (bits/symbol)")
        ax.set_ylim(bottom=0)
    return ax


def plot_cross_entropy_rate(result: CrossEntropyRate, ax: Axes | None = None) -> Axes:
    """Draw the mean cost as the sequence is coded, and the sequence's own entropy rate."""
    ax = _titled(ax, result, f"Excess {result.excess:z.4f} bits/symbol")
    ax.plot(result.symbols_coded, result.running_bits, color=VERMILION, label="With the model")
    ax.axhline(result.entropy, color=BLUE, linestyle="--", label="Own entropy rate")
    ax.set(xlabel="Symbols coded", ylabel="Mean cost (bits/symbol)")
    ax.set_ylim(bottom=0)
    ax.legend(fontsize="small")
    return ax


def plot_context_tree_information_rate(
    result: ContextTreeInformationRate, ax: Axes | None = None
) -> Axes:
    """Draw the noise entropy through the stimulus, with its mean and the total entropy."""
    ax = _titled(ax, result, f"{result.bits_per_second:z.2f} bits/s")
    bins = len(result.noise_by_bin)
    edges = np.unique(np.linspace(0, bins, _MOST_POINTS + 1).astype(int))
    means = np.add.reduceat(result.noise_by_bin, edges[:-1]) / np.diff(edges)
    ax.stairs(means, edges * result.bin_width, color=GREY, alpha=0.6, label="Noise")
    ax.axhline(result.noise_entropy, color=BLUE, label="Mean noise")
    ax.axhline(result.total_entropy, color=VERMILION, label="Total")
    ax.set(xlabel="Time from the first bin (s)", ylabel="Entropy (bits/s)")
    ax.margins(x=0, y=0.2)
    ax.legend(fontsize="small", ncols=3, loc="upper center")
    return ax


def _titled(ax: Axes | None, result: CompressionRate, title: str) -> Axes:
    ax = new_axes(5.5, 3.8) if ax is None else ax
    ax.set_title(title if result.status == "ok" else "Undersampled", fontsize="medium")
    return ax
