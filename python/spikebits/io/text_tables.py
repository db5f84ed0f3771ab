"""A table of trials or events in a CSV, TSV or text file."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..trials.conversion import Columns
from .delimited import Source, parse_cells
from .identifiers import Column, interpret, with_blanks
from .layout import Layout, decimal_mark, find_any_layout
from .text import MISSING, is_number, load_text, quoted

MAX_TABLE_BYTES = 10**8


def read_table(path: str | os.PathLike[str]) -> Columns:
    """Return a table's columns by name.

    A column of numbers has NaN for a blank or ``NA``; one of text has None for a blank.
    Without a header, the columns are ``column1``, ``column2``, …, or ``time`` if there is one.
    """
    file = Path(path).expanduser()
    if not file.exists():
        raise FileNotFoundError(f"{file}: no such file")
    layout = find_any_layout(load_text(file, MAX_TABLE_BYTES))
    if not any(map(any, layout.sample)):
        raise ValueError("the table has no row")
    if not any(layout.names):
        numbered = [f"column{i + 1}" for i in range(len(layout.names))]
        layout = replace(layout, names=numbered if len(numbered) > 1 else ["time"])
    table = parse_cells(Source(file, layout))
    columns: Columns = {}
    for position, name in enumerate(layout.names):
        if name in columns:
            raise ValueError(f"two columns are named {quoted(name)}; rename one")
        if name and not name.startswith("Unnamed: "):
            columns[name] = _values(table.columns[position], layout, position)
    return columns


def _values(column: Column, layout: Layout, position: int) -> NDArray[Any]:
    texts = [text.replace("−", "-") for text in column.values]
    missing = np.array([text in MISSING for text in texts], bool)
    numeric = np.array([is_number(text.replace(",", ".")) for text in texts], bool)
    decimal = "."
    if numeric.any() and not column.rows_with(~numeric & ~missing).any():
        column = Column(column.codes, np.array(texts, object)).blanking(column.rows_with(missing))
        decimal = decimal_mark(layout, position)
    return with_blanks(interpret(column, decimal))
