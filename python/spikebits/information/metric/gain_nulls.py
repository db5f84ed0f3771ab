"""Data like the recording's, in which timing or unit identity says nothing more about the label."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...arguments import Integers
from ...resampling import shuffles_within
from ...trials import Trials
from ...trials.conversion import concatenated_ranges

# Fewer trials in a block would leave too many with their own units; more, too unequal counts.
_SMALLEST_BLOCK = 8


def count_strata(trials: Trials) -> Integers:
    """Return a number per trial, shared by those with the same count in every unit."""
    return np.unique(trials.counts(), axis=0, return_inverse=True)[1].ravel()


def swapped_trains(trials: Trials, rng: np.random.Generator) -> Iterator[Trials]:
    """Yield data in which each unit's trains change places with its others of equal count."""
    counts = trials.counts()
    strata = (counts * trials.n_units + np.arange(trials.n_units)).ravel()
    train = trials.train_of_spike()
    while True:
        yield trials.with_spikes(trials.times, shuffles_within(strata, 1, rng)[0, train])


def swapped_identities(trials: Trials, rng: np.random.Generator) -> Iterator[Trials]:
    """Yield data in which each pooled train takes its sequence of units from another trial.

    Pooled trains and each unit's total are kept. So are a unit's bursts, regularity and usual
    latency, which dealing out spikes one by one would destroy. Donors have about the same count;
    where it differs, units chosen at random move from the longer sequences to the shorter.
    """
    trial, unit = np.divmod(trials.train_of_spike(), trials.n_units)
    order = np.lexsort((rng.random(len(trial)), trials.times, trial))
    times, unit = trials.times[order], unit[order]
    counts = trials.counts().sum(axis=1)
    starts = np.cumsum(counts) - counts
    blocks = _blocks_of_similar_count(counts)
    while True:
        donor = shuffles_within(blocks, 1, rng)[0]
        kept = np.minimum(counts, counts[donor])
        rank = shuffles_within(trial, 1, rng)[0] - starts[trial]
        offered = concatenated_ranges(starts[donor], counts[donor])
        given = rank[offered] < np.repeat(kept, counts[donor])
        taken = rank < kept[trial]
        dealt = np.empty_like(unit)
        dealt[taken] = unit[offered[given]]
        dealt[~taken] = rng.permutation(unit[offered[~given]])
        yield trials.with_spikes(times, trial * trials.n_units + dealt)


def _blocks_of_similar_count(counts: Integers) -> Integers:
    _, of_trial, sizes = np.unique(counts, return_inverse=True, return_counts=True)
    blocks = np.empty(len(sizes), np.int64)
    block, filled, left = 0, 0, len(counts)
    for index, size in enumerate(sizes.tolist()):
        if min(filled, left) >= _SMALLEST_BLOCK:
            block, filled = block + 1, 0
        blocks[index] = block
        filled, left = filled + size, left - size
    return blocks[of_trial]
