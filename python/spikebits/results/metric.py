"""The result of the metric-space method."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..arguments import Floats
from .information import Information, or_nan

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def precision_of(q: float) -> float:
    """Return 2 / q: the shift, in seconds, beyond which two spikes count as unrelated."""
    return 2 / q if q else math.inf


def format_seconds(seconds: float) -> str:
    """Write a duration to two digits, in s or ms."""
    if math.isinf(seconds):
        return "inf"
    rounded = float(f"{seconds:.2g}")
    return f"{rounded:g} s" if rounded >= 1 else f"{1e3 * rounded:g} ms"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MetricInformation(Information):
    """Information read by classifying trials by their distances. Extends `Information`.

    Curves have the shape ``([q], [k])``: a sequence adds an axis, and a scalar adds none.

    Attributes
    ----------
    metric : str
        The distance used.
    exponent : float
        The power by which distances to a class are averaged.
    q : ndarray or None
        The costs tried, in 1/s; None for precomputed distances given without q.
    k : ndarray or None
        The costs of changing a spike's unit; None for one unit.
    raw_curve : ndarray
        Plug-in information, in bits. `raw_bits` is its value at the best q.
    curve : ndarray
        Information corrected for bias at each q. `bits` lies below its peak, because it
        is also corrected for choosing the peak.
    chance_curve : ndarray
        The mean plug-in information of shuffled labels.
    chance_band : ndarray, shape (2, ...)
        The low and high limits on `raw_curve` that shuffled labels keep within, each at
        all q at once, 95% of the time.
    best_index : tuple of int
        Where `curve` peaks.
    best_q : float or None
        The q of the peak, in 1/s.
    q_range : (float, float) or None
        The lowest and highest q that cannot be told from the peak. None without
        significant information, or with one q.
    best_k, k_range
        The same for k; None for one unit.
    peak_at_edge : bool
        Whether a better q may lie outside the grid.
    confusion : ndarray, shape (classes, classes)
        Trials by true class (rows) and assigned class at the best q; ties are shared.
    """

    metric: str
    exponent: float
    q: Floats | None
    k: Floats | None
    raw_curve: Floats
    curve: Floats
    chance_curve: Floats
    chance_band: Floats
    best_index: tuple[int, ...]
    best_q: float | None
    best_k: float | None
    q_range: tuple[float, float] | None
    k_range: tuple[float, float] | None
    peak_at_edge: bool
    confusion: Floats

    @property
    def precision(self) -> float | None:
        """Temporal precision 2 / `best_q` in seconds: inf if counts do best, None if unknown."""
        return None if self.q_range is None or self.best_q is None else precision_of(self.best_q)

    @property
    def precision_range(self) -> tuple[float, float] | None:
        """`q_range` as seconds, finest first. It ends at inf if counts alone do as well."""
        if self.q_range is None:
            return None
        return precision_of(self.q_range[1]), precision_of(self.q_range[0])

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw information against q with its chance band, and the confusion matrix.

        Over a grid of both q and k, information is drawn as a heat map, or as a surface
        if `ax` is three-dimensional.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes of the curve.

        Examples
        --------
        >>> import spikebits as sb
        >>> trials = sb.simulate.latency().sample(16, rng=0)
        >>> ax = sb.metric_information(trials, rng=0).plot()
        """
        from ..plot.metric import plot_metric_information

        return plot_metric_information(self, ax)

    def _method_columns(self) -> dict[str, Any]:
        q_low, q_high = self.q_range or (math.nan, math.nan)
        k_low, k_high = self.k_range or (math.nan, math.nan)
        return {
            "metric": self.metric,
            "best_q": or_nan(self.best_q),
            "q_low": q_low,
            "q_high": q_high,
            "best_k": or_nan(self.best_k),
            "k_low": k_low,
            "k_high": k_high,
            "precision": or_nan(self.precision),
            "peak_at_edge": self.peak_at_edge,
        }

    def _method_summary(self) -> list[str]:
        if self.k is None:
            return self._timing_summary()
        return [*self._timing_summary(), f"{'best ' * (self.k.size > 1)}k = {self.best_k:g}"]

    def _timing_summary(self) -> list[str]:
        if self.q is None:
            return []
        if self.q.size == 1:
            return [f"q = {self.best_q:g}/s"]
        if self.precision is None or self.precision_range is None:
            return [f"best q = {self.best_q:g}/s", "no precision claimed"]
        finest, coarsest = map(format_seconds, self.precision_range)
        if self.best_q == 0:
            precision = "counts do best"
        elif math.isinf(self.precision_range[1]):
            precision = f"precision {format_seconds(self.precision)} (but counts do about as well)"
        else:
            precision = f"precision {format_seconds(self.precision)} ({finest} to {coarsest})"
        return [f"best q = {self.best_q:g}/s", precision]
