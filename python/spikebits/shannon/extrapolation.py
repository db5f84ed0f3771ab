"""Quadratic extrapolation in 1/N, from the exact mean over all halves and quarters."""

from __future__ import annotations

import numpy as np

from ..arguments import Floats
from .closed_forms import plugin
from .histograms import Histograms, rank_pairs

# Past this expected count, four moments give the mean of k ln k to 1e-10 of the count.
_SERIES_FROM = 2000
_BLOCK_CELLS = 2**18


def quadratic(histograms: Histograms) -> Floats:
    """Return nats at 1/N = 0 on the parabola through N, N // 2 and N // 4 samples.

    Two or three samples allow only a line.
    """
    samples, count, place = rank_pairs(histograms.samples[histograms.owner], histograms.count)
    whole = np.maximum(histograms.samples, 1)
    half, quarter = whole // 2, whole // 4
    at_half, at_quarter = (
        histograms.total(_mean_term(samples, count, np.maximum(samples // parts, 1))[place])
        for parts in (2, 4)
    )
    # Neville's scheme, in which a subset of no samples has no weight.
    upper = (whole * plugin(histograms) - half * at_half) / (whole - half)
    lower = (half * at_half - quarter * at_quarter) / np.maximum(half - quarter, 1)
    return np.where(histograms.seen > 1, (whole * upper - quarter * lower) / (whole - quarter), 0.0)


def _mean_term(samples: Floats, count: Floats, kept: Floats) -> Floats:
    """Return the mean of −p ln p for a symbol, over all subsets of `kept` samples."""
    mean = kept * count / samples
    variance = mean * (1 - count / samples) * (samples - kept) / np.maximum(samples - 1, 1)
    third = variance * (1 - 2 * count / samples) * (samples - 2 * kept) / np.maximum(samples - 2, 1)
    spread = variance / (2 * mean) - third / (6 * mean**2) + variance**2 / (4 * mean**3)
    terms: Floats = -(mean * np.log(count / samples) + spread) / kept

    reach = 8 * np.sqrt(variance) + 12
    first = np.maximum(np.maximum(kept + count - samples, 0), np.floor(mean - reach))
    last = np.minimum(np.minimum(count, kept), np.ceil(mean + reach))
    widths = np.where(mean < _SERIES_FROM, 2 ** np.ceil(np.log2(last - first + 2)), 0)
    for width in np.unique(widths[widths > 0]):
        rows = np.flatnonzero(widths == width)
        for block in np.array_split(rows, 1 + int(len(rows) * width) // _BLOCK_CELLS):
            total, n, size = samples[block, None], count[block, None], kept[block, None]
            k = first[block, None] + np.arange(width)
            # Hypergeometric weights by their ratios, which stay accurate for any total.
            ratio = (n - k) * (size - k) / ((k + 1) * (total - n - size + k + 1))
            weight = np.ones_like(k)
            np.cumprod(np.maximum(ratio[:, :-1], 0), axis=1, out=weight[:, 1:])
            values = -k / size * np.log(np.maximum(k, 1) / size)
            terms[block] = (weight * values).sum(axis=1) / weight.sum(axis=1)
    return terms


def mean_of_subsets(histograms: Histograms, parts: int) -> Floats:
    """Return the mean plug-in nats of all subsets that hold one in `parts` of the samples."""
    samples, count, place = rank_pairs(histograms.samples[histograms.owner], histograms.count)
    return histograms.total(_mean_term(samples, count, np.maximum(samples // parts, 1))[place])
