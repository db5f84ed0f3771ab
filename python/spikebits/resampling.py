"""Classes of trials, and their permutations and bootstrap resamples.

A resample is a row of trial numbers that fills the classes in turn: the first ``sizes[0]``
entries are the members of class 0, and so on.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .arguments import Floats, Integers
from .runtime import require_memory

Members: TypeAlias = NDArray[np.unsignedinteger[Any]]

MAX_PERMUTATIONS = 1_000_000
# Statistics this close, in bits, are equal but for rounding.
TIE_TOLERANCE = 1e-10
_ENOUGH_EXCEEDANCES = 20


@dataclass(frozen=True)
class Classes:
    """The distinct labels, the class of each trial, and the size of each class."""

    names: tuple[Any, ...]
    of_trial: Integers
    sizes: Integers

    @classmethod
    def from_labels(cls, labels: NDArray[Any] | None) -> Classes:
        """Group trials by label, refusing labels that no information can be estimated about."""
        if labels is None:
            raise ValueError("information needs labels, one per trial: Trials(trains, labels)")
        names, of_trial, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        if len(names) < 2:
            found = f"only one class, {names[0].item()!r}" if len(names) else "no trials"
            raise ValueError(f"the labels hold {found}; information needs at least two classes")
        if sizes.min() < 2:
            lone = names[sizes < 2].tolist()
            more = f" (as have {len(lone) - 1} more)" if len(lone) > 1 else ""
            raise ValueError(
                f"class {lone[0]!r} has only one trial{more}; each class needs at least two. "
                "Leave it out, or choose labels that repeat"
            )
        return cls(tuple(names.tolist()), of_trial, sizes)

    @property
    def entropy(self) -> float:
        """The entropy of the labels, in bits."""
        shares = self.sizes / self.sizes.sum()
        return float(-shares @ np.log2(shares))

    @property
    def members(self) -> Members:
        """The resample that is the data themselves."""
        n_trials = len(self.of_trial)
        kind = np.uint16 if n_trials <= 2**16 else np.uint32
        return np.argsort(self.of_trial, kind="stable").astype(kind)

    def arrangements(self) -> float:
        """Return the number of distinct ways to deal the labels, or inf if past any limit."""
        if len(self.of_trial) > math.isqrt(4 * MAX_PERMUTATIONS):
            return math.inf
        sizes = self.sizes.tolist()
        return math.prod(map(math.comb, itertools.accumulate(sizes), sizes))

    def permutations(self, count: int, rng: np.random.Generator) -> Members:
        """Draw `count` relabellings, or list all the others if there are no more than that."""
        members = self.members
        if self.arrangements() <= count + 1:
            return np.array(list(_deals(members.tolist(), self.sizes.tolist()))[1:], members.dtype)
        require_memory(8 * count * len(members), "the permutations", "ask for fewer")
        drawn = np.tile(members, (count, 1))
        return rng.permuted(drawn, axis=1, out=drawn)

    def permutations_within(
        self, strata: Integers, count: int, rng: np.random.Generator
    ) -> Members:
        """Draw `count` relabellings that exchange labels only among trials of one stratum."""
        members = self.members
        return shuffles_within(strata, count, rng)[:, members].astype(members.dtype)

    def bootstraps(self, count: int, rng: np.random.Generator) -> Members:
        """Resample within classes, keeping two distinct trials in each: one to leave out."""
        starts = np.cumsum(self.sizes) - self.sizes
        sizes = np.repeat(self.sizes, self.sizes)
        slots = (rng.random((count, len(sizes))) * sizes).astype(np.int64)
        uniform = np.minimum.reduceat(slots, starts, 1) == np.maximum.reduceat(slots, starts, 1)
        slots[:, starts] = (slots[:, starts] + uniform) % self.sizes
        return self.members[slots + np.repeat(starts, self.sizes)]


def _deals(trials: Sequence[int], sizes: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """Yield every division of `trials` into classes, starting with their present order."""
    if len(sizes) == 1:
        yield tuple(trials)
        return
    for first in itertools.combinations(trials, sizes[0]):
        for rest in _deals([trial for trial in trials if trial not in first], sizes[1:]):
            yield first + rest


def shuffles_within(strata: Integers, count: int, rng: np.random.Generator) -> Integers:
    """Draw `count` permutations of the positions, each keeping every one in its stratum."""
    require_memory(40 * count * len(strata), "the permutations", "ask for fewer")
    order = np.argsort(strata, kind="stable")
    shuffles = np.empty((count, len(strata)), np.int64)
    shuffles[:, order] = np.argsort(strata + rng.random(shuffles.shape) / 2, axis=1)
    return shuffles


def sequential_p_value(observed: float, null: Iterable[float]) -> tuple[float, int]:
    """Return a p-value and the null values used, stopping once it is plainly large.

    The stopping rule is that of Besag & Clifford (1991), which keeps the p-value valid.
    """
    drawn = reached = 0
    for drawn, value in enumerate(null, 1):
        reached += value >= observed - TIE_TOLERANCE
        if reached == _ENOUGH_EXCEEDANCES:
            return reached / drawn, drawn
    return (1 + reached) / (1 + drawn), drawn


def p_value(observed: float, null: Floats) -> float:
    """Return the share of the null values, with the observed one, that are at least as large."""
    return float(1 + np.count_nonzero(null >= observed - TIE_TOLERANCE)) / (1 + len(null))
