"""The tables of a run as CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..information.methods import METHODS
from .analysis import Outcome, column_order

_FORMULA_START = re.compile(r"[\t\r\n]|\s*[-+=@]")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def results_csv(outcomes: Sequence[Outcome]) -> bytes:
    """Return a row per unit and method."""
    rows = [outcome.row for outcome in outcomes]
    return _as_csv(rows, column_order(rows))


def curves_csv(outcomes: Sequence[Outcome]) -> bytes:
    """Return a row per unit, method and point of its curve."""
    # Many pairs make millions of rows, so they are not listed; first rows give the columns.
    columns = column_order(next(_curve_rows(outcome), {}) for outcome in outcomes)
    rows = (row for outcome in outcomes for row in _curve_rows(outcome))
    return _as_csv(rows, columns or ["unit", "method"])


def _curve_rows(outcome: Outcome) -> Iterator[dict[str, Any]]:
    if outcome.result is not None:
        curves = METHODS[outcome.method].curve_columns(outcome.result)
        identity = {"unit": outcome.unit, "method": outcome.method}
        for point in zip(*(np.ravel(curve).tolist() for curve in curves.values()), strict=True):
            yield identity | dict(zip(curves, point, strict=True))


def _as_csv(rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue().encode(errors="backslashreplace")


def _cell(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, str) and _FORMULA_START.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return str(value)
