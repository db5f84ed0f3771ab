"""Every chosen method on every chosen unit of a recording."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..information.methods import METHODS, settings_by_method
from ..results import Information
from ..runtime import Progress, start_job
from ..trials import Trials

if TYPE_CHECKING:
    import pandas as pd

    from ..arguments import Seed


@dataclass(frozen=True)
class Outcome:
    """What one method made of one unit: its table row, and its result unless it was skipped."""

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
    """Estimate the information that each unit carries about the labels.

    Parameters
    ----------
    trials : Trials
        With labels.
    methods : str or sequence of str
        ``"metric"`` runs `metric_information`.
    units : "each" or sequence of ids
        The units to analyse, each on its own.
    rng : int or numpy.random.Generator, optional
        The seed of the run. A unit's seed derives from it and the unit's id, so its row is
        the same whichever other units are analysed.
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
        A row per unit and method, in bits and seconds, with the columns of the results'
        ``to_frame``. A unit observed in too few trials has the status ``"skipped"``, NaN
        estimates and the reason in ``notes``.

    Examples
    --------
    >>> import spikebits as sb
    >>> table = sb.analyze(sb.simulate.recording(24, rng=0), units=["rate", "latency"], rng=0)
    >>> table[["unit", "method", "trials", "p_value"]]
          unit  method  trials  p_value
    0     rate  metric      96    0.001
    1  latency  metric      96    0.001
    """
    import pandas as pd

    settings = settings_by_method(methods, options)
    outcomes = run(trials, settings, chosen_units(trials, units), rng, threads, progress)
    rows = [outcome.row for outcome in outcomes]
    table = pd.DataFrame(rows, columns=column_order(rows))
    # Missing cells would leave a column of flags as objects, useless as a mask.
    flags = [name for name in table if table[name].dtype == object and _holds_flags(table[name])]
    return table.astype(dict.fromkeys(flags, "boolean"))


def _holds_flags(column: Iterable[Any]) -> bool:
    return any(isinstance(cell, bool | np.bool_) for cell in column)


def chosen_units(trials: Trials, units: str | Iterable[Any]) -> list[Any]:
    """Return the ids that `units` names."""
    if not isinstance(trials, Trials):
        raise TypeError("analyze needs labelled Trials; make them with Trials(trains, labels)")
    if isinstance(units, str):
        if units != "each":
            raise ValueError(f"units must be 'each' or a list of ids, such as [{units!r}]")
        return list(trials.unit_ids.tolist())
    ids = list(units) if isinstance(units, Iterable) else [units]
    if any(np.ndim(unit) for unit in ids):
        raise ValueError("units must be a flat list of ids; each unit is analysed on its own")
    return list(trials.select(units=ids).unit_ids.tolist())


def run(
    trials: Trials,
    settings: Mapping[str, Mapping[str, Any]],
    units: list[Any],
    rng: Seed,
    threads: int | None,
    progress: Progress,
) -> list[Outcome]:
    """Run each method of `settings`, with its options, on each unit."""
    labels = trials.labels
    if labels is None:
        raise ValueError(
            "the trials have no labels; name the column that holds them with label= (--label), "
            "or add them with Trials.with_labels"
        )
    if fault := _too_few_trials(labels):
        raise ValueError(f"the recording has {fault}")
    run_seed = np.random.default_rng(rng).integers(2**32, size=4).tolist()
    outcomes: list[Outcome] = []
    with start_job("Analysing", threads, progress) as job:
        for unit in units:
            alone = trials.select(units=[unit])
            fault = _too_few_trials(labels[alone.observed[:, 0]])
            for method, options in settings.items():
                step = job.step(len(outcomes), len(units) * len(settings))
                if fault:
                    outcomes.append(_skipped(alone, unit, method, f"observed in {fault}"))
                else:
                    result = METHODS[method].estimate(
                        alone,
                        rng=unit_generator(run_seed, unit),
                        threads=step.threads,
                        progress=step.report,
                        **options,
                    )
                    outcomes.append(Outcome(unit, method, result.to_row(), result))
                step.report(1)
    return outcomes


def unit_generator(run_seed: list[int], unit: Any) -> np.random.Generator:
    """Return random numbers that depend on nothing but the run's seed and the unit's id."""
    return np.random.default_rng([*run_seed, *str(unit).encode(errors="backslashreplace")])


def column_order(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """Return every column of the rows, with the status and the notes last."""
    names = dict.fromkeys(name for row in rows for name in row)
    return sorted(names, key=lambda name: name in ("status", "notes"))


def _too_few_trials(labels: NDArray[Any]) -> str | None:
    classes, sizes = np.unique(labels, return_counts=True)
    if len(classes) < 2:
        found = f"only one class, {classes.tolist()[0]!r}" if len(classes) else "no trial"
        return f"{found}; information needs at least two classes"
    if sizes.min() < 2:
        rarest = classes.tolist()[sizes.argmin()]
        return f"only one trial of class {rarest!r}; each class needs at least two trials"
    return None


def _skipped(alone: Trials, unit: Any, method: str, reason: str) -> Outcome:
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
        n_trials=int(alone.observed.sum()),
        units=(unit,),
        window=alone.window,
        notes=(reason,),
    )
    return Outcome(unit, method, blank.to_row() | {"status": "skipped"}, None)
