"""Which word lengths the data support, and the line through them."""

from __future__ import annotations

import numpy as np

from ...arguments import Floats, Integers
from .entropy import Entropy
from .shuffle import NoiseBias

FEWEST_FITTED = 3
_FEWEST_REPEATS = 8
# Each gauge of bias must stay below this share of the information, or its share of the total.
_OF_INFORMATION = 0.05
_SHORTFALL_OF_TOTAL = 0.02
_DOUBT_OF_TOTAL = 0.035
# The largest shares of words seen only once.
_NOISE_SINGLES = 0.2
_TOTAL_SINGLES = 0.02


def supported(total: Entropy, noise: Entropy, bias: NoiseBias, starts: int | None) -> int:
    """Return how many of the lengths, from the shortest, have a bias that can be removed.

    `starts` is the number of words in a repeat, if the total entropy comes from the repeats.
    """
    if not total.plugin[0].any() and not noise.plugin[0].any():
        return len(total.bits)
    if noise.samples < _FEWEST_REPEATS:
        return 0
    information = total.bits - noise.bits - bias.shortfall
    good = (noise.singles <= _NOISE_SINGLES) & (total.singles <= _TOTAL_SINGLES)
    for gauge, of_total in [(bias.shortfall, _SHORTFALL_OF_TOTAL), (bias.doubt, _DOUBT_OF_TOTAL)]:
        good &= gauge <= np.maximum(_OF_INFORMATION * information, of_total * total.bits)
    if starts is not None:
        # A word can tell no more than which moment of the repeat it is, and nearing that limit
        # bends the line.
        good[1:] &= information[1:] <= np.log2(starts) / 2
    return len(good) if good.all() else int(good.argmin())


def doubt_in_bins(total: Entropy, noise: Entropy, bias: NoiseBias) -> float:
    """Return the doubt about the shortest words over their information, or a floor for that."""
    scale = max(total.bits[0] - noise.bits[0], total.bits[0] / 4)
    return float(bias.doubt[0] / (scale or 1))


def fitted_range(lengths: Integers, n_supported: int) -> slice:
    """Return the longer half of the supported lengths, or the longest alone if they are few."""
    if n_supported < FEWEST_FITTED:
        return slice(max(n_supported - 1, 0), max(n_supported, 1))
    half = int(np.searchsorted(lengths, lengths[n_supported - 1] / 2))
    return slice(min(half, n_supported - FEWEST_FITTED), n_supported)


def intercept_weights(lengths: Integers) -> Floats:
    """Return the weights that take entropies per word to entropy per bin at 1 / length = 0.

    The line is fitted by least squares. One length is taken as it is.
    """
    inverse = 1 / lengths
    if len(lengths) == 1:
        return inverse
    centred = inverse - inverse.mean()
    weights: Floats = (1 / len(lengths) - inverse.mean() * centred / (centred @ centred)) * inverse
    return weights
