"""From the arguments of `metric_information` to classes and a source of distances."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from ..arguments import Floats, Window, real_array
from ..distances.matrix import Kernel, Side, require_one_unit, shift_costs
from ..resampling import Classes
from ..runtime import Job
from ..trials import Trials, TrialsLike, as_trials
from ..trials.conversion import as_identifiers
from .classifier import MAX_CLASSES, MAX_TRIALS, DistanceSource
from .costs import default_costs

_KERNELS: dict[str, Kernel] = {"spike": _core.spike_distances, "interval": _core.interval_distances}
METRICS = (*_KERNELS, "precomputed")


@dataclass(frozen=True)
class MetricProblem:
    """Labelled trials and their distances over a grid of the given shape."""

    classes: Classes
    source: DistanceSource
    shape: tuple[int, ...]
    q: Floats | None
    units: tuple[Any, ...] = ()
    window: Window | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for count, limit, name in [
            (len(self.classes.of_trial), MAX_TRIALS, "trials"),
            (len(self.classes.sizes), MAX_CLASSES, "classes"),
        ]:
            if count > limit:
                raise ValueError(f"the metric method takes up to {limit:,} {name}, not {count:,}")


def metric_problem(
    data: Any, q: ArrayLike | None, k: ArrayLike | None, metric: str, labels: ArrayLike | None
) -> MetricProblem:
    """Check the arguments and set up the distances, without computing any."""
    if metric not in METRICS:
        raise ValueError(f"metric must be one of {', '.join(METRICS)}, not {metric!r}")
    if k is not None:
        raise ValueError("k is the cost of changing a spike's unit, and there is only one unit")
    costs = None if q is None else shift_costs(q)
    if metric == "precomputed":
        return _from_distances(data, costs, labels)
    return _from_trials(data, costs, _KERNELS[metric], labels)


def _from_trials(
    data: TrialsLike, q: Floats | None, kernel: Kernel, labels: ArrayLike | None
) -> MetricProblem:
    trials = as_trials(data)
    if labels is not None:
        trials = trials.with_labels(labels)
    require_one_unit(trials, "metric_information")
    trials, notes = _observed(trials)
    classes = Classes.from_labels(trials.labels)
    costs = default_costs(trials) if q is None else q
    side = Side.of(trials)

    def rows(parameters: slice, first: int, last: int, job: Job) -> Floats:
        some = costs.ravel()[parameters]
        out = np.empty((len(some), last - first, len(trials)))
        whole = last - first == len(trials)
        kernel(side.between(first, last), None if whole else side, some, out, job)
        return out

    source = DistanceSource(costs.size, rows)
    units = tuple(trials.unit_ids.tolist())
    return MetricProblem(classes, source, costs.shape, costs, units, trials.window, notes)


def _observed(trials: Trials) -> tuple[Trials, tuple[str, ...]]:
    observed = trials.observed.all(axis=1)
    if observed.all():
        return trials, ()
    if not observed.any():
        raise ValueError("there is no trial in which every chosen unit was observed")
    note = f"{np.count_nonzero(~observed)} of {len(trials)} trials left out as not observed"
    return trials.select(trials=observed), (note,)


def _from_distances(data: ArrayLike, q: Floats | None, labels: ArrayLike | None) -> MetricProblem:
    distances = real_array(data, "precomputed distances")
    if distances.ndim not in (2, 3) or not distances.size or len(set(distances.shape[-2:])) > 1:
        raise ValueError(
            f"precomputed distances must have shape ([q], trials, trials), not {distances.shape}"
        )
    shape, n_trials = distances.shape[:-2], distances.shape[-1]
    if q is not None and q.shape != shape:
        raise ValueError(
            f"q has shape {q.shape}, but distances of shape {distances.shape} need {shape}"
        )
    if labels is None:
        raise ValueError("precomputed distances need labels=, with one per trial")
    classes = Classes.from_labels(as_identifiers(labels, n_trials, "labels", "trial"))

    stack = distances.reshape(-1, n_trials, n_trials)
    largest = stack.max(axis=(1, 2))
    # Correlation distances and the like dip below zero by rounding.
    if not (np.isfinite(largest).all() and (stack.min(axis=(1, 2)) >= -1e-9 * largest).all()):
        raise ValueError("precomputed distances must be finite and non-negative, with no NaN")
    if (np.diagonal(stack, axis1=1, axis2=2).max(axis=1) > 1e-6 * largest).any():
        raise ValueError(
            "precomputed distances must be 0 on the diagonal; these may be similarities instead"
        )
    # The classifier's notion of zero suits distances of about 1 or more.
    scale = np.array([2.0 ** min(max(-math.frexp(top)[1], 0), 1000) for top in largest])

    def rows(parameters: slice, first: int, last: int, job: Job) -> Floats:
        block = stack[parameters, first:last]
        return block * scale[parameters, None, None] if scale.max() > 1 else block

    return MetricProblem(classes, DistanceSource(len(stack), rows), shape, q)
