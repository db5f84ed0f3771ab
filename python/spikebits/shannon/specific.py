"""Information about, or in, each symbol on its own."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import Floats, frozen
from ..results.estimate import SpecificInformation
from .joint import Bins, Joint, paired_samples, per_group, symbol_codes
from .symbols import Binning, combine


def specific_surprise(
    x: ArrayLike, y: ArrayLike | None = None, *, bins: Bins = None, binning: Binning = "equal-count"
) -> SpecificInformation:
    """Return for each x how far it moves the distribution of y: KL(p(y|x) ‖ p(y)).

    With the arguments swapped, this is the information gain of each response.

    Parameters
    ----------
    x, y : array_like
        Paired samples of the stimulus and the response, or `x` alone as one table of counts
        or probabilities with a row per stimulus.
    bins, binning
        As for `mutual_information`.

    Returns
    -------
    SpecificInformation
        Plug-in values in bits, whose weighted mean is the plug-in information.

    Examples
    --------
    >>> import spikebits as sb
    >>> sb.specific_surprise([[2, 1], [0, 1]]).bits.round(3).tolist()
    [0.082, 1.0]
    """
    table = _Table(x, y, bins, binning)
    return table.result("specific surprise", 0, np.log2(table.p / table.of(0) / table.of(1)))


def specific_information(
    x: ArrayLike, y: ArrayLike | None = None, *, bins: Bins = None, binning: Binning = "equal-count"
) -> SpecificInformation:
    """Return for each y how much it lowers the entropy of x: H(X) − H(X|y), possibly negative.

    Parameters
    ----------
    x, y : array_like
        Paired samples of the stimulus and the response, or `x` alone as one table of counts
        or probabilities with a row per stimulus.
    bins, binning
        As for `mutual_information`.

    Returns
    -------
    SpecificInformation
        Plug-in values in bits, whose weighted mean is the plug-in information.

    Examples
    --------
    >>> import spikebits as sb
    >>> sb.specific_information([[2, 1], [0, 1]]).bits.round(3).tolist()
    [0.811, -0.189]
    """
    table = _Table(x, y, bins, binning)
    return table.result("specific information", 1, table.entropy_drop())


def stimulus_specific_information(
    x: ArrayLike, y: ArrayLike | None = None, *, bins: Bins = None, binning: Binning = "equal-count"
) -> SpecificInformation:
    """Return for each x the mean specific information of the responses to it (Butts 2003).

    Parameters
    ----------
    x, y : array_like
        Paired samples of the stimulus and the response, or `x` alone as one table of counts
        or probabilities with a row per stimulus.
    bins, binning
        As for `mutual_information`.

    Returns
    -------
    SpecificInformation
        Plug-in values in bits, whose weighted mean is the plug-in information.

    Examples
    --------
    >>> import spikebits as sb
    >>> sb.stimulus_specific_information([[2, 1], [0, 1]]).bits.round(3).tolist()
    [0.478, -0.189]
    """
    table = _Table(x, y, bins, binning)
    per_response = table.mean(1, table.entropy_drop())
    return table.result("stimulus-specific information", 0, per_response[table.codes[1]])


class _Table:
    """The occupied cells of one joint distribution, and the symbols of each axis."""

    def __init__(self, x: ArrayLike, y: ArrayLike | None, bins: Bins, binning: str) -> None:
        if y is None:
            joint = Joint.read({"x": x, "y": y}, None, bins, binning)
            if joint.batch:
                raise ValueError("x alone must be one table of counts, with two axes")
            self.symbols = [np.arange(levels) for levels in joint.levels or ()]
        else:
            samples = paired_samples({"x": x, "y": y}, None, bins, binning)
            dense = {name: combine([symbol_codes(samples[name], name, False)]) for name in samples}
            joint = Joint.from_samples(dense, False)
            self.symbols = [
                samples[name].T[per_group(codes, np.arange(len(codes)))]
                for name, codes in dense.items()
            ]
        self.codes = joint.codes
        self.p = joint.count / joint.count.sum()

    def sum(self, axis: int, values: Floats) -> Floats:
        return np.bincount(self.codes[axis], values, len(self.symbols[axis])).astype(np.float64)

    def of(self, axis: int) -> Floats:
        """Return per cell the probability of its symbol on `axis`."""
        return self.sum(axis, self.p)[self.codes[axis]]

    def mean(self, axis: int, values: Floats) -> Floats:
        """Return the mean of a value per cell given each symbol; NaN if it never occurs."""
        margin = self.sum(axis, self.p)
        return self.sum(axis, self.p * values) / np.where(margin > 0, margin, np.nan)

    def entropy_drop(self) -> Floats:
        """Return per cell H(X) + log p(x|y), whose mean given y is H(X) − H(X|y)."""
        return np.asarray(np.log2(self.p / self.of(1)) - self.p @ np.log2(self.of(0)))

    def result(self, measure: str, axis: int, values: Floats) -> SpecificInformation:
        return SpecificInformation(
            measure=measure,
            symbols=frozen(self.symbols[axis]),
            probability=frozen(self.sum(axis, self.p)),
            bits=frozen(self.mean(axis, values)),
        )
