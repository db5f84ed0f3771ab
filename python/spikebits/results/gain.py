"""The result of asking what timing, or unit identity, adds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..arguments import Floats
from .information import Information, or_nan

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class InformationGain(Information):
    """What timing adds to the count, or identity to the pooled train. Extends `Information`.

    `method` is ``"timing"`` or ``"identity"``. `bits`, `raw_bits` and the interval are
    those of the gain, and `p_value` is against there being none.

    Attributes
    ----------
    metric : str
        The distance used.
    total_bits : float
        Information at the best q and k, corrected as by `metric_information`.
    baseline_bits : float
        The same at q = 0 for timing, or at k = 0 for identity. `bits` is the difference.
    best_q, best_k : float or None
        Where the total peaks; q is in 1/s, and k is None for one unit.
    costs : ndarray
        The values of q for timing, or of k for identity, ascending.
    curve : ndarray
        At each of `costs`, the peak over the other cost of the information corrected for
        sampling bias, less that at cost 0.
    """

    metric: str
    total_bits: float
    baseline_bits: float
    best_q: float
    best_k: float | None
    costs: Floats
    curve: Floats

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the gain against q or k, with the estimate and its interval.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default a new figure.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> import spikebits as sb
        >>> ax = sb.timing_gain(sb.simulate.latency().sample(16, rng=0), rng=0).plot()
        """
        from ..plot.gain import plot_gain

        return plot_gain(self, ax)

    def _method_columns(self) -> dict[str, Any]:
        return {
            "metric": self.metric,
            "best_q": self.best_q,
            "best_k": or_nan(self.best_k),
            "total_bits": self.total_bits,
            "baseline_bits": self.baseline_bits,
        }

    def _method_summary(self) -> list[str]:
        if self.status == "undersampled":
            return []
        baseline = "counts" if self.method == "timing" else "the pooled train"
        return [
            f"{self.total_bits:z.3f} bits in all against {self.baseline_bits:z.3f} from {baseline}"
        ]

    def __str__(self) -> str:
        return f"gain from {self.method}: {super().__str__()}"
