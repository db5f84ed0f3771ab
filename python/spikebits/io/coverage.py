"""Which windows of a continuous recording were observed from end to end."""

from __future__ import annotations

import numpy as np

from ..arguments import Booleans, Floats

# Clocks and rounding in files disagree by less than this; it is far below any spike's width.
SLACK = 1e-6


def merged(intervals: Floats) -> Floats:
    """Return rows of ``(start, stop)`` in order, with those that touch joined."""
    rows = intervals[intervals[:, 0] <= intervals[:, 1]]
    if not len(rows):
        return rows
    rows = rows[np.argsort(rows[:, 0])]
    reach = np.maximum.accumulate(rows[:, 1])
    gap = rows[1:, 0] > reach[:-1] + SLACK
    return np.column_stack([rows[np.r_[True, gap], 0], reach[np.r_[gap, True]]])


def observed_until(intervals: Floats, times: Floats) -> Floats:
    """Return the end of the last stretch of observation to begin by each time."""
    rows = merged(intervals)
    ends = np.r_[-np.inf, rows[:, 1]]
    return np.asarray(ends[np.searchsorted(rows[:, 0], times + SLACK, "right")])


def covered(intervals: Floats, starts: Floats, stops: Floats) -> Booleans:
    """Mark the windows that lie wholly within the intervals."""
    return observed_until(intervals, starts) >= stops - SLACK


def touched(intervals: Floats, starts: Floats, stops: Floats) -> Booleans:
    """Mark the windows that overlap any of the intervals."""
    return observed_until(intervals, stops - 2 * SLACK) > starts + SLACK
