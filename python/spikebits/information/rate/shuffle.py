"""The bias of the noise entropy, measured where the answer is known.

With each bin shuffled across repeats, the entropy of a word is the sum over its bins, which
few repeats suffice to estimate. What an estimator falls short of that sum is close to its
bias on the real words (Montemurro, Senatore and Panzeri 2007).
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ...arguments import Floats, Integers
from ...runtime import Job, require_memory
from ...words.prefixes import Prefixes
from .entropy import QUADRATIC, Entropy, WordEstimator, additive_terms, word_entropy


@dataclass(frozen=True)
class NoiseBias:
    """Bits per word at each length.

    `shortfall` is what the estimator misses, judged on shuffled repeats. `doubt` gauges the
    bias of the single bins themselves, which no shuffle reveals.
    """

    shortfall: Floats
    doubt: Floats


def noise_bias(
    letters: NDArray[Any],
    noise: Entropy,
    lengths: Integers,
    step: int,
    estimator: WordEstimator,
    generator: np.random.Generator,
    job: Job,
) -> NoiseBias:
    """Measure the bias of `noise` for trials × units × bins, at the starts that `Prefixes` uses."""
    trials, units, bins = letters.shape
    require_memory(2 * letters.nbytes, "the shuffled repeats", "use wider bins")
    terms = np.zeros((2, trials + 1))
    single = estimator if estimator.additive else QUADRATIC
    constant, terms[0, 1:] = additive_terms(single, np.arange(1, trials + 1), trials)
    # Letters seen once or twice stand for those too rare to have been seen.
    terms[1, 1:3] = np.array([1, 0.5]) / trials
    rolled, sums = _core.roll_columns(
        np.ascontiguousarray(letters).reshape(trials, -1),
        generator.integers(trials, size=units * bins),
        terms,
        job.part(0, 0.2),
    )
    sums[0] += constant
    by_bin = sums.reshape(2, units, bins).sum(1)

    longest = int(lengths[-1])
    by_place = [
        by_bin[:, place : bins - longest + place + 1 : step].mean(1) for place in range(longest)
    ]
    independent, doubt = np.cumsum(by_place, 0)[lengths - 1].T
    shuffled = Prefixes.of(rolled.reshape(letters.shape), longest, step, job.part(0.2, 0.2))
    measured = word_entropy(shuffled, lengths, estimator, job.part(0.2, 1), noise=True)
    # Repeats that never differ have no bias, only rounding.
    shortfall = np.where(independent > 1e-12, independent - measured.bits, 0.0)
    # Bias grows with the words seen once, and a refractory neuron has fewer than its shuffle.
    few = 10 / (trials * shuffled.text.starts)
    return NoiseBias(shortfall * (noise.singles + few) / (measured.singles + few), doubt)
