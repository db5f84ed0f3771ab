"""Information by the metric-space method."""

from __future__ import annotations

import math
import numbers
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import confidence_level, frozen, whole_number
from ..resampling import MAX_PERMUTATIONS
from ..results import SIGNIFICANCE_LEVEL, MetricInformation
from ..runtime import Progress, start_job
from ..trials import TrialsLike
from .classifier import classify
from .correction import MIN_SHUFFLES, PeakCorrection
from .costs import best_cost, near_peak, peaks_at_edge
from .interval import BOOTSTRAPS, confidence_interval, normal_quantile
from .metric_input import metric_problem

if TYPE_CHECKING:
    from ..arguments import Seed


def metric_information(
    trials: TrialsLike,
    q: ArrayLike | None = None,
    k: ArrayLike | None = None,
    *,
    metric: str = "spike",
    exponent: float = -2,
    permutations: int = 999,
    confidence: float | None = 0.95,
    labels: ArrayLike | None = None,
    rng: Seed = None,
    threads: int | None = None,
    progress: Progress = None,
) -> MetricInformation:
    """Estimate how many bits responses carry about their labels, and at what precision.

    Each trial is assigned to the class whose other trials are nearest, and information is
    that of the confusion matrix (Victor & Purpura 1997): a lower bound on what the
    responses carry. The estimate and its p-value allow for the limited number of trials
    and for having chosen the best q.

    Parameters
    ----------
    trials : Trials
        Labelled trials of one unit, with at least two classes of two trials. Trials that
        were not observed are left out. With ``metric="precomputed"``, distances of shape
        ``([q], trials, trials)``.
    q : float or sequence of float, optional
        Costs of moving a spike, in 1/s. By default 0 and 15 values that span the time
        scales of the window and the spikes.
    k : None
        The cost of changing a spike's unit, which one unit has no use for.
    metric : {"spike", "interval", "precomputed"}
        `victor_purpura`, `interval_distance`, or distances given in place of `trials`.
    exponent : float
        The distance to a class is ``mean(d ** exponent) ** (1 / exponent)``. Negative
        values favour the nearest trials; 0 is the geometric mean.
    permutations : int
        Relabellings for the p-value; 0 switches the test off, but not the correction. If
        there are no more than this, all are used and the p-value is exact.
    confidence : float or None
        The level of the interval; None switches it off.
    labels : sequence, optional
        One per trial, for plain trains or precomputed distances.
    rng : int or numpy.random.Generator, optional
        The seed. It gives the same result on any number of threads.
    threads, progress
        As for `victor_purpura`.

    Returns
    -------
    MetricInformation
        With ``bits``, ``confidence_interval``, ``p_value``, ``best_q``, ``precision`` in
        seconds, the curves over q and ``plot()``.

    Examples
    --------
    >>> import spikebits as sb
    >>> early = [[0.10 + 0.001 * i] for i in range(15)]
    >>> late = [[0.20 + 0.001 * i] for i in range(15)]
    >>> trials = sb.Trials(early + late, ["early"] * 15 + ["late"] * 15, window=(0, 0.5))
    >>> result = sb.metric_information(trials, q=[0, 10, 100], rng=0)
    >>> result.bits, result.p_value
    (1.0, 0.001)
    >>> result.raw_curve
    array([0., 1., 1.])
    """
    permutations = whole_number(permutations, "permutations", 0, MAX_PERMUTATIONS)
    confidence = confidence_level(confidence)
    if not isinstance(exponent, numbers.Real) or not math.isfinite(exponent):
        raise ValueError(f"exponent must be a finite number, such as -2, not {exponent!r}")
    problem = metric_problem(trials, q, k, metric, labels)
    classes, shape = problem.classes, problem.shape

    generator = np.random.default_rng(rng)
    wanted = max(permutations, MIN_SHUFFLES)
    shuffles = classes.permutations(wanted, generator)
    if permutations and classes.arrangements() <= wanted + 1:
        permutations = len(shuffles)
    bootstraps = classes.bootstraps(BOOTSTRAPS if confidence or permutations else 0, generator)
    members = np.vstack([classes.members, shuffles, bootstraps])
    with start_job("Metric information", threads, progress) as job:
        plug_in, confusions = classify(problem.source, classes, members, float(exponent), job)

    correction = PeakCorrection(plug_in[: 1 + len(shuffles)], classes.entropy)
    curve, bootstrap = correction.curves[0], correction.corrected(plug_in[1 + len(shuffles) :])
    costs = None if problem.q is None else problem.q.ravel()
    best = int(curve.argmax()) if costs is None else best_cost(costs, curve)
    undersampled = correction.is_undersampled(best)
    p_value = correction.p_value(permutations) if permutations else None
    informative = p_value is not None and p_value <= SIGNIFICANCE_LEVEL and not undersampled

    interval = None
    if confidence and not undersampled:
        interval = confidence_interval(correction, best, confusions[best], bootstrap, confidence)
    q_range = None
    if informative and costs is not None and costs.min() < costs.max():
        z = normal_quantile(confidence or 1 - SIGNIFICANCE_LEVEL)
        near = costs[near_peak(curve, best, bootstrap, classes.entropy / members.shape[1], z)]
        q_range = (float(near.min()), float(near.max()))
    at_edge = costs is not None and peaks_at_edge(costs, curve)

    notes = list(problem.notes)
    if undersampled:
        notes.append("shuffled labels look nearly as informative: record more trials of each class")
    elif at_edge and (informative or p_value is None):
        notes.append("the peak is at the edge of the q grid: widen the grid")

    return MetricInformation(
        method="metric",
        bits=math.nan if undersampled else float(correction.selected(curve[best])),
        raw_bits=float(plug_in[0, best]),
        confidence_interval=interval,
        confidence=confidence,
        p_value=p_value,
        permutations=permutations,
        status="undersampled" if undersampled else "ok",
        label_entropy=classes.entropy,
        classes=classes.names,
        n_trials=len(classes.of_trial),
        units=problem.units,
        window=problem.window,
        notes=tuple(notes),
        metric=metric,
        exponent=float(exponent),
        q=None if problem.q is None else frozen(problem.q),
        raw_curve=frozen(plug_in[0].reshape(shape).copy()),
        curve=frozen(curve.reshape(shape).copy()),
        chance_curve=frozen(correction.chance.reshape(shape)),
        chance_band=frozen(correction.chance_band(SIGNIFICANCE_LEVEL).reshape(2, *shape)),
        best_index=tuple(map(int, np.unravel_index(best, shape))),
        best_q=None if costs is None else float(costs[best]),
        q_range=q_range,
        peak_at_edge=at_edge,
        confusion=frozen(confusions[best].copy()),
    )
