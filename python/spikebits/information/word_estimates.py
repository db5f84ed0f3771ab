"""Information between labels and words: the default estimate, and the classic ones."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .. import _core
from ..arguments import Floats, Integers
from ..resampling import Classes, Members, shuffles_within
from ..runtime import Job
from ..shannon.estimators import estimate
from ..shannon.histograms import Histograms
from .correction import MIN_HEADROOM, rescale
from .vocabulary import Vocabulary, headroom

_LETTER_SHUFFLES = 20
# Whole words overrule merged ones when they lead by this many standard errors.
_CLEAR_LEAD = 3
# They must also be this far from chance, as a few repeated words can all fall in one class by luck.
_BEYOND_CHANCE = 6
_SLOTS_PER_CALL = 2**22
# Merging lets words be somewhat rarer than MIN_HEADROOM, before it loses too much.
_MIN_WORD_HEADROOM = 0.12


class Entropies(NamedTuple):
    """The entropy of all words, and its mean within classes, in bits."""

    total: float
    noise: float

    @property
    def information(self) -> float:
        """Their difference."""
        return self.total - self.noise


def classic_entropies(
    vocabulary: Vocabulary, classes: Classes, method: str, alphabet_size: float | None
) -> Entropies:
    """Apply one entropy estimator to all the words, and to those of each class."""
    n_words, n_classes = len(vocabulary.words), len(classes.sizes)
    cells, counts = np.unique(classes.of_trial * n_words + vocabulary.of_trial, return_counts=True)
    owner = np.append(cells // n_words, np.full(n_words, n_classes))
    word = np.append(cells % n_words, np.arange(n_words))
    counts = np.append(counts, vocabulary.frequencies)
    histograms = Histograms(owner, counts, np.ones(len(counts)), n_classes + 1)
    options = {
        "ma": {"groups": vocabulary.words.sum(axis=1)[word]},
        "miller-madow": {"count_unseen": alphabet_size is not None},
    }.get(method, {})
    if alphabet_size is None and method == "panzeri-treves":
        # Its Bayesian count looks for the words that a class has not shown yet.
        alphabet_size = math.inf
    bits = estimate(histograms, method, alphabet_size=alphabet_size, **options)
    return Entropies(float(bits[-1]), float(np.average(bits[:-1], weights=classes.sizes)))


def shuffle_corrected(
    vocabulary: Vocabulary,
    classes: Classes,
    method: str,
    alphabet_size: float | None,
    rng: np.random.Generator,
) -> Entropies:
    """Correct the noise entropy by its shortfall on words of independent letters.

    Shuffling each letter within classes keeps the bias of words, while the true entropy becomes
    the sum over letters, which is well sampled (Montemurro, Senatore & Panzeri 2007).
    """
    letters = vocabulary.words[vocabulary.of_trial]

    def noise(rows: Integers, alphabet: float | None) -> float:
        return classic_entropies(Vocabulary.of_rows(rows), classes, method, alphabet).noise

    def shuffled() -> Integers:
        donors = shuffles_within(classes.of_trial, letters.shape[1], rng)
        return np.take_along_axis(letters, donors.T, axis=0)

    independent = sum(noise(letter[:, None], None) for letter in letters.T)
    sampled = np.mean([noise(shuffled(), alphabet_size) for _ in range(_LETTER_SHUFFLES)])
    words = classic_entropies(vocabulary, classes, method, alphabet_size)
    return Entropies(words.total, float(words.noise + independent - sampled))


def _jackknife(symbols: Integers, members: Members, sizes: Integers, job: Job) -> Floats:
    """Return each resample's entropy within the classes of these sizes."""
    parts = np.array_split(members, -(-members.size // _SLOTS_PER_CALL))
    entropies = []
    for index, part in enumerate(parts):
        step = job.step(index, len(parts))
        owner, count, times = _core.class_histograms(
            symbols, part.astype(np.uint32), sizes.tolist(), step
        )
        bits = estimate(Histograms(owner, count, times, len(part) * len(sizes)), "jackknife")
        entropies.append(np.average(bits.reshape(len(part), -1), axis=1, weights=sizes))
    return np.concatenate(entropies)


def _rescaled_jackknife(
    symbols: Integers, classes: Classes, shuffled: Members, bootstraps: Members, job: Job
) -> Floats:
    """Return the estimate of each labelling, then of each bootstrap resample."""
    members, everything = np.vstack([shuffled, bootstraps]), classes.sizes.sum(keepdims=True)
    quiet = Job(job.threads)
    totals = _jackknife(symbols, np.vstack([shuffled[:1], bootstraps]), everything, quiet)
    totals = np.append(np.full(len(shuffled) - 1, totals[0]), totals)
    bits = totals - _jackknife(symbols, members, classes.sizes, job)
    perfect = float(estimate(Histograms.from_counts(classes.sizes[None]), "jackknife")[0])
    return rescale(bits, bits[: len(shuffled)].mean(), perfect) * (classes.entropy / perfect)


class DefaultEstimates(NamedTuple):
    """Bits under each labelling and each bootstrap, and whether the trials support them."""

    shuffled: Floats
    bootstrap: Floats
    supported: bool
    # The share of trials with a word of their own, whose information is partly out of sight.
    unseen: float


def default_estimates(
    vocabulary: Vocabulary, classes: Classes, shuffled: Members, bootstraps: Members, job: Job
) -> DefaultEstimates:
    """Merge similar words if need be, and rescale the jackknife between chance and perfection."""
    words_recur = headroom(vocabulary.frequencies, classes) >= _MIN_WORD_HEADROOM
    is_count = vocabulary.varying_letters <= 1
    symbols = vocabulary.of_trial
    if words_recur or is_count:
        symbols = vocabulary.merged(len(classes.sizes), job.part(0, 0))
    bits = _rescaled_jackknife(symbols, classes, shuffled, bootstraps, job.step(0, 2))
    if words_recur and symbols is not vocabulary.of_trial:
        # A code finer than Poisson noise can hide inside the merged words.
        whole = _rescaled_jackknife(
            vocabulary.of_trial, classes, shuffled, bootstraps, job.step(1, 2)
        )
        lead = whole - bits
        clear = lead > _CLEAR_LEAD * lead[: len(shuffled)].std() * (1 - whole / classes.entropy)
        clear &= whole > _BEYOND_CHANCE * whole[: len(shuffled)].std()
        clear[len(shuffled) :] = clear[0]
        bits = np.where(clear, whole, bits)
    job.report(1)
    frequencies = np.unique(symbols, return_counts=True)[1]
    return DefaultEstimates(
        bits[: len(shuffled)],
        bits[len(shuffled) :],
        (words_recur or is_count) and headroom(frequencies, classes) >= MIN_HEADROOM,
        0 if is_count else np.count_nonzero(vocabulary.frequencies == 1) / len(symbols),
    )
