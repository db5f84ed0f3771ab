"""The table of methods that `analyze` and the command line offer."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..results import Information, MetricInformation
from .metric import metric_information

_SET_BY_THE_RUN = ("trials", "labels", "rng", "threads", "progress")


@dataclass(frozen=True)
class Method:
    """A way to estimate information.

    Attributes
    ----------
    estimate : callable
        Takes ``trials``, ``rng``, ``threads`` and ``progress``. Its other parameters are
        the method's options.
    curve_columns : callable
        Gives the curves of a result as columns of equal length.
    is_gain : bool
        Whether ``bits`` is what one aspect of the responses adds, rather than their information.
    min_units : int
        The fewest units that the method has a meaning for.
    """

    estimate: Callable[..., Information]
    curve_columns: Callable[[Any], Mapping[str, Any]] = lambda result: {}
    is_gain: bool = False
    min_units: int = 1

    @property
    def defaults(self) -> dict[str, Any]:
        """The method's options, each with its default."""
        parameters = inspect.signature(self.estimate).parameters
        return {
            name: one.default for name, one in parameters.items() if name not in _SET_BY_THE_RUN
        }


def _metric_curves(result: MetricInformation) -> dict[str, Any]:
    return {
        "q": np.full(result.curve.shape, np.nan) if result.q is None else result.q,
        "bits": result.curve,
        "raw_bits": result.raw_curve,
        "chance_bits": result.chance_curve,
        "chance_low": result.chance_band[0],
        "chance_high": result.chance_band[1],
    }


METHODS: dict[str, Method] = {
    "metric": Method(metric_information, _metric_curves),
}


def settings_by_method(
    methods: str | Iterable[str], options: Mapping[str, Any]
) -> dict[str, dict[str, Any]]:
    """Return all the options of each chosen method: those given that it takes, and defaults."""
    names = list(methods) if np.iterable(methods) and not isinstance(methods, str) else [methods]
    if not names:
        raise ValueError(f"methods must name at least one of: {', '.join(METHODS)}")
    settings = {}
    for name in names:
        if not isinstance(name, str) or name not in METHODS:
            raise ValueError(f"there is no method {name!r}; choose from: {', '.join(METHODS)}")
        defaults = METHODS[name].defaults
        settings[name] = {option: options.get(option, value) for option, value in defaults.items()}
    taken = sorted({option for own in settings.values() for option in own})
    for option in options:
        if option not in taken:
            raise TypeError(
                f"no chosen method ({', '.join(settings)}) takes the option {option!r}; "
                f"the options are: {', '.join(taken)}"
            )
    return settings
