"""The confidence interval of a classifier's information; docs/metric-information.md derives it."""

from __future__ import annotations

import math

import numpy as np

from ..arguments import Floats
from .correction import PeakCorrection

BOOTSTRAPS = 96

# Dense towards both ends, where information changes fastest relative to its error.
_FIDELITY = (1 - np.cos(np.linspace(0, np.pi, 257))) / 2
# The bootstrap says nothing about variance until it exceeds that of this many misplaced trials.
_UNSEEN_ERRORS = 3
# The bootstrap adds the noise of a second sample to that of the first.
_NULL_VARIANCE_IN_BOOTSTRAP = 2
# In sparse tables the bias is up to about twice its first-order term.
_SPARSE_BIAS_FACTOR = 2


def normal_quantile(confidence: float) -> float:
    """Return the half-width of a two-sided normal interval, in standard errors."""
    from statistics import NormalDist

    return NormalDist().inv_cdf((1 + confidence) / 2)


def _reference_channels(shares: Floats) -> tuple[Floats, Floats]:
    """Return bits, and variance per trial, of decoders that either know the class or guess."""
    fidelity = _FIDELITY[:-1, None]
    correct = fidelity + (1 - fidelity) * shares
    if_correct, if_wrong = np.log2(correct / shares), np.log2(1 - fidelity)
    bits = (correct * if_correct + (1 - correct) * if_wrong) @ shares
    variance = (correct * (1 - correct) * (if_correct - if_wrong) ** 2) @ shares
    return np.append(bits, -shares @ np.log2(shares)), np.append(variance, 0)


def _own_bias(confusion: Floats) -> float:
    """Return a generous Miller–Madow bias of this one table, in bits."""
    cells = np.count_nonzero(confusion) - len(confusion) - np.count_nonzero(confusion.any(0)) + 1
    return float(_SPARSE_BIAS_FACTOR * max(int(cells), 0) / (2 * confusion.sum() * math.log(2)))


def _unseen_error(confusion: Floats) -> float:
    return float(_UNSEEN_ERRORS * math.log2(2 * len(confusion)) / confusion.sum())


def _first_crossing(candidates: Floats, excess: Floats) -> float:
    """Return the first candidate at which `excess` falls to zero, by interpolation."""
    inside = int(np.argmax(excess <= 0))
    if inside == 0:
        return float(candidates[0])
    return float(np.interp(0, excess[[inside, inside - 1]], candidates[[inside, inside - 1]]))


def confidence_interval(
    correction: PeakCorrection, best: int, confusion: Floats, bootstrap: Floats, confidence: float
) -> tuple[float, float]:
    """Return the true values that the estimate is within reach of, each by its own error.

    `bootstrap` holds the corrected curves of the bootstrap resamples.
    """
    ceiling, n_trials = correction.label_entropy, confusion.sum()
    estimates = correction.selected(correction.peaks)
    bits, null = estimates[0], estimates[1:]
    candidates, variance = _reference_channels(confusion.sum(axis=1) / n_trials)
    variance = variance / n_trials
    noise_share = 1 - candidates / ceiling

    centre = max(bits, 0)
    centre_noise_share = 1 - centre / ceiling
    measured = correction.selected(bootstrap[:, best]).var(ddof=1)
    measured -= _NULL_VARIANCE_IN_BOOTSTRAP * null.var() * centre_noise_share**2
    unseen = _unseen_error(confusion) ** 2
    scale = (max(measured, 0) + unseen) / (np.interp(centre, candidates, variance) + unseen)

    z = normal_quantile(confidence)
    sampling = z * np.sqrt(scale * variance)
    overshoot = np.hypot(sampling, np.quantile(null, (1 + confidence) / 2) * noise_share)
    undershoot = np.hypot(sampling, z * null.std() * noise_share)
    # Errors confined to a few classes leave less bias than shuffling suggests.
    removed = _own_bias(confusion) + correction.selection_bias * centre_noise_share
    generous = max(centre, correction.plug_in[0, best] - removed)

    low = _first_crossing(candidates, bits - candidates - overshoot)
    high = _first_crossing(candidates[::-1], (candidates - generous - undershoot)[::-1])
    return float(min(low, bits)), float(max(high, bits))


def gain_interval(
    gain: float, paired: Floats, correction: PeakCorrection, confusion: Floats, confidence: float
) -> tuple[float, float]:
    """Return the interval of a difference between two peaks, from its `paired` bootstrap."""
    error = max(float(paired.std(ddof=1)), _unseen_error(confusion) / 2)
    reach = normal_quantile(confidence) * error
    low = max(gain - reach, min(gain, 0))
    return low, max(gain, min(max(gain, 0) + reach, correction.label_entropy))
