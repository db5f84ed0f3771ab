"""The information rate of responses to a repeated stimulus, from context trees."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arguments import Floats, confidence_level, frozen
from ..results.compression import ContextTreeInformationRate
from ..runtime import Job, Progress, start_job
from ..trials import TrialsLike
from ..trials.binning import as_width
from . import bootstrap, trees
from .sequences import Rows, as_rows, number_symbols

if TYPE_CHECKING:
    from ..arguments import Seed

_NOTABLE_SHARE_OF_TOTAL = 0.01


def context_tree_information_rate(
    repeats: ArrayLike | TrialsLike,
    bin_width: float,
    *,
    unique: ArrayLike | TrialsLike | None = None,
    depth: int = trees.DEFAULT_DEPTH,
    confidence: float | None = 0.95,
    block_length: int | None = None,
    rng: Seed = None,
    threads: int | None = None,
    progress: Progress = None,
) -> ContextTreeInformationRate:
    """Estimate the information rate about a repeated stimulus, without a word length.

    It is the total entropy rate, from a context tree along each repeat, less the noise
    entropy rate, from a tree across the repeats in each bin (Shlens et al. 2007). The
    noise entropy is scaled up by as much as it falls short in repeats shifted at random.

    Parameters
    ----------
    repeats : Trials, trains or array of int or bool
        One unit's responses to the same stimulus: spike times, or counts as repeats × bins.
    bin_width : float
        Seconds.
    unique : Trials, trains or array, optional
        Responses to stimuli of the same kind that never repeat. They then give the total
        entropy, from one tree.
    depth : int
        The longest context, in bins; at most 10,000.
    confidence : float or None
        The level of the interval, from a block bootstrap over time; None for no interval.
    block_length : int, optional
        The least number of bins that the bootstrap keeps together. By default the square
        root of their number; it should exceed the stimulus's correlation time.
    rng : int or numpy.random.Generator, optional
        Seeds the shifts and the bootstrap.
    threads : int, optional
        The most threads to use. The result does not depend on it.
    progress : bool or callable, optional
        Whether to show a bar, or a function to call with the fraction done.

    Returns
    -------
    ContextTreeInformationRate
        With ``bits_per_second``, ``bits_per_spike``, and ``total_entropy``,
        ``noise_entropy`` and ``confidence_interval`` in bits per second.

    Examples
    --------
    >>> import numpy as np
    >>> import spikebits as sb
    >>> rng = np.random.default_rng(0)
    >>> chance = rng.permutation(np.repeat([0.5, 0.02], [500, 1500]))
    >>> raster = rng.random((100, 2000)) < chance
    >>> result = sb.context_tree_information_rate(raster, 0.005, rng=0)
    >>> abs(result.bits_per_second - 45.63) < 2
    True
    """
    width = as_width(bin_width, "bin_width")
    depth, confidence = trees.tree_depth(depth), confidence_level(confidence)
    block_length, generator = bootstrap.block_size(block_length), np.random.default_rng(rng)
    sources = [as_rows(repeats, "repeats", width)]
    firing_rate = float(_checked_counts(sources[0]).mean(dtype=float)) / width
    if unique is not None:
        sources.append(as_rows(unique, "unique", width))
    sources, alphabet = number_symbols(sources)
    raster = sources[0].symbols.reshape(len(sources[0]), -1)
    shifted = _shifted(raster, generator)

    with start_job("Information rate", threads, progress) as job:
        steps = len(sources) + 2
        noise = trees.noise_entropies(raster, alphabet, depth, job.step(0, steps)) / width
        unlocked = trees.noise_entropies(shifted, alphabet, depth, job.step(1, steps)) / width
        total = own_total = _total_by_bin(raster, alphabet, depth, job.step(2, steps)) / width
        if unique is not None:
            total = trees.fit(sources[1], alphabet, depth, job.step(3, steps)).surprises / width

    # Shifted repeats are all noise, and keep their total entropy: the two should be equal.
    chance = float(own_total.mean() - unlocked.mean())
    relative_bias = chance / float(unlocked.mean()) if unlocked.any() else 0.0
    # Too much noise there may come of correlations that the stimulus made, which do not bias
    # `noise`. So it is not corrected for, and only widens the interval.
    corrected = noise * (1 + max(relative_bias, 0))
    missed = max(-relative_bias, 0) * float(noise.mean())
    estimate = float(total.mean() - corrected.mean())

    undersampled = trees.too_few(min(*raster.shape, total.size), _common_symbols(raster))
    interval = None
    if confidence is not None and not undersampled:
        terms = [total - corrected] if unique is None else [total, -corrected]
        if relative_bias > 0:
            terms.append(unlocked * corrected.mean() / unlocked.mean())
        errors = np.sum([bootstrap.mean_errors(t, block_length, generator) for t in terms], 0)
        low, high = bootstrap.interval(estimate, errors, confidence)
        interval = (low, high + missed)
    note = (
        "the spikes are correlated beyond what this many repeats resolve, "
        f"so up to about {missed:.3g} bits/s may be missed"
    )
    return ContextTreeInformationRate(
        bits=math.nan if undersampled else estimate * width,
        raw_bits=float(total.mean() - noise.mean()) * width,
        confidence_interval=interval,
        confidence=confidence,
        status="undersampled" if undersampled else "ok",
        bin_width=width,
        depth=depth,
        alphabet_size=alphabet,
        total_entropy=float(total.mean()),
        noise_entropy=float(corrected.mean()),
        chance=chance,
        noise_by_bin=frozen(corrected),
        firing_rate=firing_rate,
        n_repeats=len(raster),
        notes=(note,) * (missed > _NOTABLE_SHARE_OF_TOTAL * float(total.mean())),
    )


def _checked_counts(rows: Rows) -> NDArray[Any]:
    if len(rows) < 2:
        raise ValueError("repeats must hold at least 2 responses to the stimulus, one to a row")
    if np.ptp(np.diff(rows.offsets)):
        raise ValueError("repeats must have equally many bins; for spike times pass Trials")
    if rows.symbols.min() < 0:
        raise ValueError("repeats must hold spike counts, but has negative values")
    return rows.symbols


def _total_by_bin(raster: NDArray[Any], alphabet: int, depth: int, job: Job) -> Floats:
    # One tree for all repeats would learn the stimulus by heart.
    fit = trees.fit(Rows.from_raster(raster), alphabet, depth, job, pooled=False)
    by_bin: Floats = fit.surprises.reshape(raster.shape).mean(0)
    return by_bin


def _shifted(raster: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
    shifts = rng.integers(raster.shape[1], size=len(raster))
    return np.stack([np.roll(row, shift) for row, shift in zip(raster, shifts, strict=True)])


def _common_symbols(raster: NDArray[Any]) -> int:
    """Count symbols by their entropy, so that one rare burst does not call for more repeats."""
    counts = np.bincount(raster.ravel())
    shares = counts[counts > 0] / raster.size
    return math.ceil(math.exp(-shares @ np.log(shares)) - 1e-9)
