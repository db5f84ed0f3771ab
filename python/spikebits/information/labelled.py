"""What every estimator of information about labels takes from its trials."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..resampling import Classes
from ..trials import Trials, TrialsLike, as_trials
from ..trials.foreign import is_foreign


def observed_only(trials: Trials) -> tuple[Trials, tuple[str, ...]]:
    """Return the trials in which every unit was observed, and notes on all left out."""
    observed = trials.observed.all(axis=1)
    if observed.all():
        return trials, trials.notes
    if not observed.any():
        raise ValueError("there is no trial in which every chosen unit was observed")
    note = f"{np.count_nonzero(~observed)} of {len(trials)} trials left out as not observed"
    return trials.select(trials=observed), (*trials.notes, note)


def labelled_trials(
    data: TrialsLike, labels: ArrayLike | None
) -> tuple[Trials, Classes, tuple[str, ...]]:
    """Return the observed trials, their classes, and notes on any left out."""
    if is_foreign(data):  # their recorded spans are checked only when there are labels
        data, labels = Trials(data, labels), None
    trials = as_trials(data)
    trials, notes = observed_only(trials if labels is None else trials.with_labels(labels))
    classes = Classes.from_labels(trials.labels)
    return trials, classes, notes + _spelling_notes(classes)


def _spelling_notes(classes: Classes) -> tuple[str, ...]:
    """Point out labels that may be one class typed two ways; "a" and "A" can be two stimuli."""
    seen: dict[str, Any] = {}
    for name in classes.names:
        first = seen.setdefault(str(name).strip().casefold(), name)
        if first != name:
            return (
                f"labels {first!r} and {name!r} differ only in case or spaces, but are two classes",
            )
    return ()


def data_fields(classes: Classes, trials: Trials | None) -> dict[str, Any]:
    """Return the fields of an `Information` that describe its data."""
    return {
        "label_entropy": classes.entropy,
        "classes": classes.names,
        "n_trials": len(classes.of_trial),
        "units": () if trials is None else tuple(trials.unit_ids.tolist()),
        "window": None if trials is None else trials.window,
    }
