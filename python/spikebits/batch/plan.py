"""What a run computes from each recording."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arguments import Window, real_array
from ..information.methods import METHODS, size_fault
from ..resampling import Classes
from ..trials import Trials
from ..trials.time_units import as_window
from .groups import Group, NamedUnits, chosen_groups

MAX_WINDOWS = 10_000
_DECIMALS = 12


@dataclass(frozen=True)
class Plan:
    """Everything but the data that determines the results.

    Attributes
    ----------
    methods : dict
        All the options of each method.
    seed : int
        Of the run.
    units : str, sequence or NamedUnits
        Which units are analysed together.
    windows : tuple
        Seconds. None is the whole trial.
    sliding : (float, float) or None
        The width and step, in seconds, of the windows that slide through each of `windows`.
    reading : dict
        Further options of `read`.
    """

    methods: Mapping[str, Mapping[str, Any]]
    seed: int
    units: Any = "each"
    windows: tuple[Window | None, ...] = (None,)
    sliding: tuple[float, float] | None = None
    reading: Mapping[str, Any] = field(default_factory=dict)

    def groups_of(self, trials: Trials) -> list[Group]:
        """Return the groups to analyse, refusing a recording that a method cannot use at all."""
        named = isinstance(self.units, NamedUnits)
        groups: list[Group] = (
            self.units.groups_of(trials) if named else chosen_groups(trials, self.units)
        )
        if any(METHODS[method].needs_labels for method in self.methods):
            if trials.labels is None:
                raise ValueError(
                    "the trials have no labels; name the column that holds them with label= "
                    "(--label), or add them with Trials.with_labels"
                )
            Classes.from_labels(trials.labels)
        sizes = sorted({len(group) for group in groups})
        for method, options in self.methods.items():
            faults = [size_fault(method, options, size) for size in sizes]
            if all(faults):
                advice = "'pairs', 'all' or groups" if sizes == [1] else "'each'"
                raise ValueError(f"{faults[0]}; set units= (--units) to {advice}")
        return groups

    def windows_of(self, trials: Trials) -> list[Window]:
        """Return the window of `trials`, or the sliding windows that fit in it."""
        if self.sliding is None:
            return [trials.window]
        (width, step), (start, stop) = self.sliding, trials.window
        steps = (stop - start - width) / step + 1e-9
        if steps < 0:
            raise ValueError(
                f"a sliding window of {width:g} s does not fit in ({start:g}, {stop:g}) s"
            )
        if steps >= MAX_WINDOWS:
            raise ValueError(f"a step of {step:g} s makes more than {MAX_WINDOWS:,} windows")
        # Rounded, so that the third window of 0.1 s is the one that would be typed.
        starts = [start + index * step for index in range(math.floor(steps) + 1)]
        return [
            (max(start, round(at, _DECIMALS) + 0.0), min(stop, round(at + width, _DECIMALS) + 0.0))
            for at in starts
        ]


def checked_windows(windows: Any) -> tuple[Window | None, ...]:
    """Return the distinct windows of None, one ``(start, stop)`` or a sequence of them."""
    if windows is None:
        return (None,)
    several = np.iterable(windows) and any(map(np.ndim, windows))
    return tuple(dict.fromkeys(map(as_window, windows if several else [windows])))


def checked_sliding(sliding: Any) -> tuple[float, float] | None:
    """Return the width and step of sliding windows."""
    if sliding is None:
        return None
    seconds = real_array(sliding, "sliding")
    if seconds.shape != (2,) or not (np.isfinite(seconds) & (seconds > 0)).all():
        raise ValueError(f"sliding must be a positive width and step in seconds, not {sliding!r}")
    return float(seconds[0]), float(seconds[1])
