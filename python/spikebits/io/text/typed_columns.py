"""The cells of a table of trials to columns of numbers or text."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...trials.conversion import Columns
from .delimited import Table
from .identifiers import Column, interpret, with_blanks
from .layout import decimal_mark
from .plain import MISSING, is_numeric, quoted


def typed_columns(table: Table) -> Columns:
    """Return the named columns that were parsed as text."""
    columns: Columns = {}
    for position, name in enumerate(table.names):
        if name in columns:
            raise ValueError(f"two columns are named {quoted(name)}; rename one")
        if position in table.columns and name and not name.startswith("Unnamed: "):
            columns[name] = _values(table, position)
    return columns


def _values(table: Table, position: int) -> NDArray[Any]:
    column = table.columns[position]
    texts = [text.replace("−", "-") for text in column.values]
    missing = np.array([text in MISSING for text in texts], bool)
    numeric = np.array(list(map(is_numeric, texts)), bool)
    if not numeric.any() or not (numeric | missing).all():
        return with_blanks(interpret(column, "."))
    column = Column(column.codes, np.array(texts, object)).blanking(column.rows_with(missing))
    return with_blanks(interpret(column, decimal_mark(table.source.layout, position)))
