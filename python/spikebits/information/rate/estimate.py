"""`information_rate`: the direct method on repeats of one stimulus."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ...arguments import Floats, Integers, Window, confidence_level, frozen, whole_number
from ...results.rate import InformationRate
from ...runtime import Job, Progress, start_job
from ...shannon.estimators import estimator_name
from ...trials import Trials, TrialsLike
from ...words.prefixes import Prefixes
from .entropy import PARTS, QUADRATIC, Entropy, WordEstimator, word_entropy
from .fit import FEWEST_FITTED, doubt_in_bins, fitted_range, intercept_weights, supported
from .interval import half_width
from .responses import Binned, Responses
from .shuffle import NoiseBias, noise_bias

if TYPE_CHECKING:
    from ...arguments import Seed

MAX_LENGTH = 1024
_DEFAULT_LONGEST = 32
_DEFAULT_WIDTHS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1)
_LENGTHS_WANTED = 4
_DOUBT_WANTED = 0.02
# The interval allows for the shuffle to misjudge the bias by this share, and for this many times
# the doubt about single bins. Both were set on simulations.
_SHORTFALL_ALLOWANCE = 1 / 3
_DOUBT_ALLOWANCE = 1.5


def information_rate(
    repeats: TrialsLike,
    bin_width: float | None = None,
    *,
    unique: TrialsLike | None = None,
    lengths: ArrayLike | None = None,
    step: int = 1,
    method: str | None = None,
    estimator_options: dict[str, Any] | None = None,
    shuffle: bool | None = None,
    cap: int | None = None,
    confidence: float | None = 0.95,
    rng: Seed = None,
    threads: int | None = None,
    progress: Progress = None,
) -> InformationRate:
    """Estimate the bits per second that spikes carry about a repeated stimulus.

    This is the direct method of Strong et al. (1998): the entropy of all words, less the
    entropy across repeats at a fixed time. Both are extrapolated to unlimited data, and
    then to unlimited word length over the lengths that the data support.

    Parameters
    ----------
    repeats : Trials, sequence of trains, or array of int or bool
        Responses to the same stimulus. A table of whole numbers is a raster of repeats ×
        bins or repeats × units × bins. Several units form one word. Trials with different
        labels are different stimuli, which are joined end to end.
    bin_width : float, optional
        Seconds; required for a raster. By default, the finest of 1, 2, 5, … 100 ms at
        which the repeats support words of four bins and leave little bias in single bins.
    unique : like `repeats`, optional
        Responses to stimuli that were not repeated, for the total entropy.
    lengths : int or sequence of int, optional
        Bins in a word, up to 1,024. The range fitted is chosen among a sequence, by default
        1 to 32 or to a tenth of the trial. One length is not extrapolated.
    step : int
        Bins from the start of one word to the next; the length gives disjoint words.
    method : str, optional
        An estimator of `entropy`; by default ``"quadratic"``, the extrapolation in data
        size. A named method at one length is reported even if undersampled, with a note.
    estimator_options : dict, optional
        Further options of that estimator, such as ``alphabet_size``.
    shuffle : bool, optional
        Add to the noise entropy what the estimator misses when each bin is shuffled across
        repeats. By default it is on, except for a named method at one length.
    cap : int, optional
        Count at most this many spikes in a bin.
    confidence : float or None
        The level of the interval; None skips it.
    rng : int or numpy.random.Generator, optional
        The seed of the shuffle.
    threads : int, optional
        By default, OpenMP's setting.
    progress : bool or callable, optional
        Show a bar, or call this with the fraction done.

    Returns
    -------
    InformationRate
        ``.bits_per_second``, ``.bits_per_spike``, ``.total_entropy`` and ``.noise_entropy``
        (bits/s), ``.efficiency``, ``.confidence_interval``, ``.status`` and ``.plot()``.

    Examples
    --------
    >>> import spikebits as sb
    >>> model = sb.simulate.frozen_noise()
    >>> result = sb.information_rate(model.sample(100, rng=0), 0.005, rng=0)
    >>> abs(result.bits_per_second / model.bits_per_second - 1) < 0.03
    True
    """
    confidence = confidence_level(confidence)
    step = whole_number(step, "step", 1, 2**31 - 1)
    asked = _as_lengths(lengths)
    name = "quadratic" if method is None else estimator_name(method)
    estimator = WordEstimator(name, dict(estimator_options or {}))
    insisted = method is not None and asked is not None and len(asked) == 1
    shuffle = not insisted if shuffle is None else shuffle
    generator = np.random.default_rng(rng)
    responses = Responses.of_repeats(repeats)
    others = None if unique is None else Responses.of(unique, "unique")
    with start_job("Information rate", threads, progress) as job:
        if bin_width is None and isinstance(responses.data, Trials):
            bin_width = _default_width(
                responses, responses.data.window, others, cap, generator, job.part(0, 0)
            )
        binned = responses.bin(bin_width, cap, job.part(0, 0))
        other = None if others is None else others.bin(bin_width, cap, job.part(0, 0))
        words = _Words.of(binned, other, asked, step, estimator, generator, job.part(0, 0.8))
        n_supported = words.n_supported
        usable = n_supported > 0 or insisted

        fitted = fitted_range(words.lengths, n_supported)
        weights = intercept_weights(words.lengths[fitted]) / binned.width
        noise_bits = words.noise.bits + bool(shuffle) * words.bias.shortfall
        total, noise = (float(weights @ bits[fitted]) for bits in (words.total.bits, noise_bits))
        raw = weights @ (words.total.plugin[0] - words.noise.plugin[0])[fitted]
        interval = None
        if confidence is not None and usable:
            margin = words.margin(fitted, weights, estimator, confidence, job.part(0.8, 1))
            share = _SHORTFALL_ALLOWANCE + (not shuffle)
            margin += math.hypot(
                share * float(weights @ words.bias.shortfall[fitted]),
                _DOUBT_ALLOWANCE * float(weights @ words.bias.doubt[fitted]),
            )
            interval = (total - noise - margin, total - noise + margin)
        job.report(1.0)

    def per_second(bits: Floats) -> Floats:
        return frozen(bits / (words.lengths * binned.width))

    n_trials = len(binned.letters)
    return InformationRate(
        method="rate",
        estimator=name,
        bits=total - noise if usable else math.nan,
        raw_bits=float(raw),
        total_entropy=total if usable else math.nan,
        noise_entropy=noise if usable else math.nan,
        confidence_interval=interval,
        confidence=confidence,
        status="ok" if usable else "undersampled",
        n_trials=n_trials,
        units=binned.units,
        window=binned.window,
        bin_width=binned.width,
        firing_rate=binned.firing_rate,
        lengths=frozen(words.lengths),
        fitted_lengths=tuple(words.lengths[fitted].tolist()) if usable else (),
        total_curve=per_second(words.total.bits),
        noise_curve=per_second(noise_bits),
        total_by_size=per_second(words.total.plugin),
        noise_by_size=per_second(words.noise.plugin),
        data_fractions=frozen(np.maximum(n_trials // np.array(PARTS), 1) / n_trials),
        notes=responses.notes + _notes(words.lengths, n_supported, binned, other),
    )


@dataclass(frozen=True)
class _Words:
    """The words of the repeats and of any unique data, and their entropies."""

    lengths: Integers
    repeats: Prefixes
    unique: Prefixes | None
    total: Entropy
    noise: Entropy
    bias: NoiseBias

    @classmethod
    def of(
        cls,
        binned: Binned,
        other: Binned | None,
        lengths: Integers | None,
        step: int,
        estimator: WordEstimator,
        generator: np.random.Generator,
        job: Job,
    ) -> _Words:
        if other is not None and len(other.units) != len(binned.units):
            raise ValueError(
                f"unique has {len(other.units)} unit(s), but repeats has {len(binned.units)}"
            )
        bins = _bins(binned, other)
        lengths = _default_lengths(bins) if lengths is None else lengths
        longest = int(lengths[-1])
        if longest > bins:
            raise ValueError(f"lengths reach {longest} bins, but a trial has only {bins}")
        repeats = Prefixes.of(binned.letters, longest, step, job.part(0, 0))
        unique = (
            None if other is None else Prefixes.of(other.letters, longest, step, job.part(0, 0))
        )
        total = word_entropy(unique or repeats, lengths, estimator, job.step(0, 3), noise=False)
        noise = word_entropy(repeats, lengths, estimator, job.step(1, 3), noise=True)
        bias = noise_bias(
            binned.letters, noise, lengths, step, estimator, generator, job.step(2, 3)
        )
        return cls(lengths, repeats, unique, total, noise, bias)

    @property
    def n_supported(self) -> int:
        starts = None if self.unique else self.repeats.text.starts
        return supported(self.total, self.noise, self.bias, starts)

    def margin(
        self, fitted: slice, weights: Floats, estimator: WordEstimator, confidence: float, job: Job
    ) -> float:
        """Return the half-width of the interval that sampling alone would give."""
        by_length = np.bincount(self.lengths[fitted] - 1, weights).astype(float)
        return half_width(self.repeats, self.unique, by_length, estimator, confidence, job)


def _as_lengths(lengths: ArrayLike | None) -> Integers | None:
    if lengths is None:
        return None
    if np.ndim(lengths) > 1 or not np.size(lengths):
        raise ValueError("lengths must be a number of bins or a flat, non-empty sequence of them")
    values = np.atleast_1d(lengths).tolist()
    return np.unique([whole_number(value, "lengths", 1, MAX_LENGTH) for value in values])


def _bins(binned: Binned, other: Binned | None) -> int:
    return int(min(binned.letters.shape[2], (other or binned).letters.shape[2]))


def _default_lengths(bins: int) -> Integers:
    """Words of all lengths begin at the same bins, so long ones would waste a short trial."""
    longest = max(min(bins // 10, _DEFAULT_LONGEST), min(bins // 4, _LENGTHS_WANTED), 1)
    return np.arange(1, longest + 1)


def _default_width(
    responses: Responses,
    window: Window,
    others: Responses | None,
    cap: int | None,
    generator: np.random.Generator,
    job: Job,
) -> float | None:
    """Return the finest width that supports enough lengths, or else the one that supports most."""
    if others is not None and not isinstance(others.data, Trials):
        return None
    duration = window[1] - window[0]
    reach: dict[float, tuple[int, float]] = {}
    for width in [width for width in _DEFAULT_WIDTHS if 10 * width <= duration] or [duration / 10]:
        binned = responses.bin(width, cap, job)
        other = None if others is None else others.bin(width, cap, job)
        lengths = _default_lengths(_bins(binned, other))[:_LENGTHS_WANTED]
        words = _Words.of(binned, other, lengths, 1, QUADRATIC, generator, job)
        doubt = doubt_in_bins(words.total, words.noise, words.bias)
        if words.n_supported == _LENGTHS_WANTED and doubt <= _DOUBT_WANTED:
            return width
        reach[width] = (words.n_supported, -doubt)
    return max(reach, key=reach.__getitem__)


def _notes(
    lengths: Integers, n_supported: int, binned: Binned, other: Binned | None
) -> tuple[str, ...]:
    if n_supported >= min(FEWEST_FITTED, len(lengths)) and len(lengths) != 2:
        return ()
    remedies = ["more repeats" if other is None else "more repeats or unique data"]
    if lengths[0] > 1:
        remedies.append("shorter words")
    if len(binned.units) > 1:
        remedies.append("fewer units")
    remedies.append("cap=1" if binned.letters.max() > 1 else "wider bins")
    advice = f"{', '.join(remedies[:-1])} or {remedies[-1]} would help"
    if not n_supported:
        return (
            f"{len(binned.letters)} repeats are too few for words of {lengths[0]} bin(s): {advice}",
        )
    reason = "too few lengths" if n_supported == len(lengths) else advice
    return (f"not extrapolated beyond words of {lengths[n_supported - 1]} bin(s): {reason}",)
