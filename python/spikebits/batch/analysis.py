"""Every chosen method on every chosen unit or group of a recording."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..information.methods import METHODS, settings_by_method, size_fault
from ..resampling import Classes
from ..results import Information
from ..runtime import Job, Progress, start_job
from ..trials import Trials
from .groups import Group, chosen_groups, group_generator, group_name
from .pool import map_on_threads

if TYPE_CHECKING:
    import pandas as pd

    from ..arguments import Seed

# Small tasks spend much of their time between kernels, so whole tasks share the threads better.
# Large ones would multiply the memory in use, and a few would leave threads idle.
_MOST_TRIALS_POOLED, _FEWEST_GROUPS_PER_THREAD = 400, 4


@dataclass(frozen=True)
class Outcome:
    """What one method made of one group: its table row, and its result unless it was skipped."""

    unit: Any
    method: str
    row: dict[str, Any]
    result: Information | None


def analyze(
    trials: Trials,
    methods: str | Iterable[str] = ("metric",),
    units: str | Iterable[Any] = "each",
    *,
    rng: Seed = None,
    threads: int | None = None,
    progress: Progress = None,
    **options: Any,
) -> pd.DataFrame:
    """Estimate the information that units, pairs or groups carry about the labels.

    Parameters
    ----------
    trials : Trials
        With labels, unless the only method is ``"rate"``.
    methods : str or sequence of str
        ``"count"``, ``"direct"``, ``"metric"`` and ``"binless"`` run the ``_information`` of that
        name, ``"rate"`` `information_rate`, ``"timing"`` `timing_gain` and ``"identity"``
        `identity_gain`.
    units : {"each", "pairs", "all"} or sequence
        Each unit on its own, every pair (up to 50,000), or all units together. In a sequence,
        an id is a unit on its own and a sequence of ids is a group: ``[3, 7, (3, 7)]``. A
        group uses the trials in which all its members were observed.
    rng : int or numpy.random.Generator, optional
        The seed of the run. A row's seed derives from it and the ids of the row's units, so
        the row is the same in whatever order they are given and whatever else is analysed.
    threads : int, optional
        By default OpenMP's setting. Results do not depend on it.
    progress : bool or callable, optional
        Whether to show a bar, or a function to call with the fraction done. By default a
        bar appears in a terminal or notebook once the work drags on.
    **options
        Such as ``q`` (1/s) or ``permutations``. Each goes to the methods that take it; one
        that none takes is an error.

    Returns
    -------
    pandas.DataFrame
        A row per unit or group and method, in bits and seconds, with ``n_units`` and the
        columns of the results' ``to_frame``. A group's ``unit`` reads like ``"3+7"``. A row
        with too few observed trials, or the wrong number of units for its method, has the
        status ``"skipped"``, NaN estimates and the reason in ``notes``.

    Examples
    --------
    >>> import spikebits as sb
    >>> table = sb.analyze(sb.simulate.recording(24, rng=0), units=["rate", "latency"], rng=0)
    >>> table[["unit", "method", "trials", "p_value"]]
          unit  method  trials  p_value
    0     rate  metric      96    0.001
    1  latency  metric      96    0.001
    >>> pair = sb.simulate.labelled_line().sample(24, rng=0)
    >>> table = sb.analyze(pair, ["metric", "identity"], units="all", q=[0, 8], rng=0)
    >>> table[["unit", "n_units", "method", "p_value"]]
      unit  n_units    method  p_value
    0  0+1        2    metric    0.001
    1  0+1        2  identity    0.005
    """
    import pandas as pd

    settings = settings_by_method(methods, options)
    outcomes = run(trials, settings, chosen_groups(trials, units), rng, threads, progress)
    rows = [outcome.row for outcome in outcomes]
    table = pd.DataFrame(rows, columns=column_order(rows))
    # Missing cells would leave a column of flags as objects, useless as a mask.
    flags = [name for name in table if table[name].dtype == object and _holds_flags(table[name])]
    return table.astype(dict.fromkeys(flags, "boolean"))


def _holds_flags(column: Iterable[Any]) -> bool:
    return any(isinstance(cell, bool | np.bool_) for cell in column)


def run(
    trials: Trials,
    settings: Mapping[str, Mapping[str, Any]],
    groups: Sequence[Group],
    rng: Seed,
    threads: int | None,
    progress: Progress,
) -> list[Outcome]:
    """Run each method of `settings`, with its options, on each group."""
    if any(METHODS[method].needs_labels for method in settings):
        if trials.labels is None:
            raise ValueError(
                "the trials have no labels; name the column that holds them with label= (--label), "
                "or add them with Trials.with_labels"
            )
        Classes.from_labels(trials.labels)
    sizes = sorted({len(group) for group in groups})
    for method, options in settings.items():
        faults = [size_fault(method, options, size) for size in sizes]
        if all(faults):
            advice = "'pairs', 'all' or groups" if sizes == [1] else "'each'"
            raise ValueError(f"{faults[0]}; set units= (--units) to {advice}")
    run_seed = np.random.default_rng(rng).integers(2**32, size=4).tolist()

    def analyse(group: Group, job: Job) -> list[Outcome]:
        return list(_outcomes(trials.select(units=list(group)), settings, run_seed, job))

    with start_job("Analysing", threads, progress) as job:
        many = job.threads > 1 and len(groups) >= _FEWEST_GROUPS_PER_THREAD * job.threads
        if many and len(trials) <= _MOST_TRIALS_POOLED:
            by_group = map_on_threads(analyse, groups, job)
        else:
            by_group = [analyse(group, job.step(i, len(groups))) for i, group in enumerate(groups)]
    return [outcome for outcomes in by_group for outcome in outcomes]


def _outcomes(
    chosen: Trials, settings: Mapping[str, Mapping[str, Any]], run_seed: list[int], job: Job
) -> Iterator[Outcome]:
    group = tuple(chosen.unit_ids.tolist())
    name = group_name(group)
    for index, (method, options) in enumerate(settings.items()):
        step, result = job.step(index, len(settings)), None
        if fault := size_fault(method, options, len(group)) or _trials_fault(chosen, method):
            row = _skipped_row(chosen, method, fault)
        else:
            result = METHODS[method].estimate(
                chosen,
                rng=group_generator(run_seed, group),
                threads=step.threads,
                progress=step.report,
                **options,
            )
            row = result.to_row()
        step.report(1)
        yield Outcome(name, method, {"unit": name, "n_units": len(group)} | row, result)


def column_order(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """Return every column of the rows, with the status and the notes last."""
    names = dict.fromkeys(name for row in rows for name in row)
    return sorted(names, key=lambda name: name in ("status", "notes"))


def _trials_fault(chosen: Trials, method: str) -> str | None:
    observed = chosen.observed.all(axis=1)
    seen = "observed" if chosen.n_units == 1 else "observed together"
    if not observed.any():
        return f"{seen} in no trial"
    labels = None if chosen.labels is None else chosen.labels[observed]
    if not METHODS[method].needs_labels and (labels is None or len(np.unique(labels)) == 1):
        return None if observed.sum() > 1 else f"{seen} in only one trial, and a rate needs repeats"
    try:
        Classes.from_labels(labels)
    except ValueError as fault:
        return f"{seen} in too few trials: {fault}"
    return None


def _skipped_row(chosen: Trials, method: str, reason: str) -> dict[str, Any]:
    blank = Information(
        method=method,
        bits=math.nan,
        raw_bits=math.nan,
        confidence_interval=None,
        confidence=None,
        p_value=None,
        permutations=0,
        status="undersampled",
        label_entropy=math.nan,
        classes=(),
        n_trials=int(chosen.observed.all(axis=1).sum()),
        units=tuple(chosen.unit_ids.tolist()),
        window=chosen.window,
        notes=(reason,),
    )
    return blank.to_row() | {"status": "skipped"}
