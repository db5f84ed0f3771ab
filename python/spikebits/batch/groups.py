"""Which units are analysed together."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from ..trials import Trials

Group: TypeAlias = tuple[Any, ...]

GROUPINGS = ("each", "pairs", "all")
MAX_PAIRS = 50_000


def chosen_groups(trials: Trials, units: str | Iterable[Any]) -> list[Group]:
    """Return the groups that `units` names, each sorted by id. A lone unit is a group of one."""
    if not isinstance(trials, Trials):
        raise TypeError("analyze needs labelled Trials; make them with Trials(trains, labels)")
    ids = trials.unit_ids.tolist()
    if isinstance(units, str):
        return grouped(ids, units)
    known = {unit: unit for unit in ids}
    groups = [_members(entry, known, trials) for entry in _listed(units)]
    if not groups:
        raise ValueError("units must name at least one unit or group")
    group, times = Counter(groups).most_common(1)[0]
    if times > 1:
        raise ValueError(
            f"units must name each unit or group once, but {group_name(group)} repeats"
        )
    return groups


def grouped(ids: list[Any], grouping: str) -> list[Group]:
    """Return each of the units, every pair of them, or all together."""
    if grouping == "each":
        return [(unit,) for unit in ids]
    if grouping == "all":
        return [tuple(sorted(ids))]
    if grouping != "pairs":
        raise ValueError(
            f"units must be 'each', 'pairs', 'all' or a list of ids, such as [{grouping!r}]"
        )
    if len(ids) < 2:
        raise ValueError("pairs need at least two units, but there is only one")
    if (pairs := math.comb(len(ids), 2)) > MAX_PAIRS:
        raise ValueError(
            f"{len(ids):,} units make {pairs:,} pairs, and the limit is {MAX_PAIRS:,}; "
            "select fewer units (--unit), or list the pairs wanted (--group)"
        )
    return list(itertools.combinations(sorted(ids), 2))


def group_name(group: Group) -> Any:
    """Return the `unit` cell of a group's rows."""
    return group[0] if len(group) == 1 else "+".join(map(str, group))


def group_generator(run_seed: list[int], group: Group) -> np.random.Generator:
    """Return random numbers that depend on nothing but the run's seed and the group's ids."""
    # No byte is 256, so the group (3, 7) cannot share a seed with a unit 37 or "3+7".
    parts = [[256, *str(unit).encode(errors="backslashreplace")] for unit in group]
    return np.random.default_rng([*run_seed, *itertools.islice(itertools.chain(*parts), 1, None)])


def _listed(entry: Any) -> list[Any]:
    if isinstance(entry, np.ndarray):
        entry = entry.tolist()
    return list(entry) if np.iterable(entry) and not isinstance(entry, str | bytes) else [entry]


def _members(entry: Any, known: dict[Any, Any], trials: Trials) -> Group:
    members = _listed(entry)
    if any(np.iterable(unit) and not isinstance(unit, str | bytes) for unit in members):
        raise ValueError(f"a group must be a flat list of ids, not {entry!r}")
    if not members or len({unit for unit in members if unit in known}) < len(members):
        # It says which id is unknown or repeated.
        trials.select(units=members)
    return tuple(sorted(known[unit] for unit in members))
