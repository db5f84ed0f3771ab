"""The rows of a delimited file as arrays, through pandas' C parser."""

from __future__ import annotations

import contextlib
import csv
import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..arguments import Booleans, Floats, Integers
from .headers import Roles
from .identifiers import BLANK, Column, recode
from .layout import SPACES, Layout, decimal_mark
from .text import is_number, quoted, tidy

if TYPE_CHECKING:
    import pandas as pd

_CELLS_PER_CHUNK = 2**19
_MANY_VALUES = 256


@dataclass(frozen=True)
class Source:
    """A file's text, for pandas to parse and for messages to point into."""

    content: bytes
    layout: Layout

    def body(self) -> io.BytesIO:
        """Open the text below the header, without copying it."""
        stream = io.BytesIO(self.content)
        for _ in range(self.layout.header_line):
            stream.readline()
        return stream

    def error(self, record: int, message: str) -> ValueError:
        """Return an error that names the line on which a record starts."""
        lines_before = record
        if b'"' in self.content:  # a quoted cell may span lines
            stream = io.TextIOWrapper(self.body(), "utf-8")
            reader = csv.reader(stream, delimiter=self.layout.separator, skipinitialspace=True)
            with contextlib.suppress(csv.Error):
                for _ in itertools.islice(reader, record):
                    lines_before = reader.line_num
        return ValueError(f"line {self.layout.header_line + 1 + lines_before}: {message}")


@dataclass(frozen=True)
class Table:
    """Rows of a file, with columns by position.

    `times` is NaN where the cell is blank or, as `time_is_na` marks, holds R's ``NA``.
    `measurements` are the further columns with too many values to keep as text.
    """

    source: Source
    decimal: str
    times: Floats
    time_is_na: Booleans
    columns: dict[int, Column]
    measurements: dict[int, NDArray[Any]]
    records: Integers | None = None

    @property
    def names(self) -> list[str]:
        """The header's name for each column."""
        return self.source.layout.names

    def error(self, row: int | np.integer[Any], message: str) -> ValueError:
        """Return an error that names a row's line."""
        return self.source.error(int(row if self.records is None else self.records[row]), message)

    def without(self, dropped: Booleans) -> Table:
        """Return the table less the marked rows."""
        if not dropped.any():
            return self
        kept = np.flatnonzero(~dropped)
        return replace(
            self,
            times=self.times[kept],
            time_is_na=self.time_is_na[kept],
            columns={i: Column(c.codes[kept], c.values) for i, c in self.columns.items()},
            measurements={i: values[kept] for i, values in self.measurements.items()},
            records=kept if self.records is None else self.records[kept],
        )


def parse_table(source: Source, roles: Roles) -> Table:
    """Parse every row, leaving out only comments and rows with nothing in a column of `roles`."""
    layout = source.layout
    decimal = decimal_mark(layout, roles.time)
    # One column to spare: pandas can drop a row's surplus cells without a word.
    width = len(layout.names) + 1
    measured = [i for i in range(width) if i not in roles and _is_measurement(layout, i)]
    coded = [i for i in range(width) if i != roles.time and i not in measured]
    times, time_is_na = [], []
    codes: dict[int, list[NDArray[Any]]] = {i: [] for i in coded}
    texts: dict[int, dict[str, int]] = {i: {} for i in coded}
    measurements: dict[int, list[NDArray[Any]]] = {i: [] for i in measured}
    for chunk in _chunks(source, width, coded, decimal):
        chunk_times, chunk_is_na = _times(chunk, roles.time, decimal, source)
        times.append(chunk_times)
        time_is_na.append(chunk_is_na)
        for i in coded:
            codes[i].append(_encode(chunk[i], texts[i]))
        for i in measured:
            measurements[i].append(chunk[i].to_numpy())
    table = Table(
        source,
        decimal,
        np.concatenate(times),
        np.concatenate(time_is_na),
        {i: Column(np.concatenate(codes[i]), np.array(list(texts[i]), object)) for i in coded},
        {i: np.concatenate(measurements[i]) for i in measured},
    )
    _refuse_swallowed_rows(table)
    table = table.without(_empty_or_comment(table, roles))
    _refuse_commented_spikes(table, roles)
    _refuse_shifted_cells(table, roles)
    return table


def _is_measurement(layout: Layout, column: int) -> bool:
    under_header = any(layout.names[column:])
    cells = set(layout.sampled(column)) - {"", "NA"}
    numeric = all(is_number(cell.replace(",", ".")) for cell in cells)
    return under_header and len(cells) > _MANY_VALUES and numeric


def _chunks(source: Source, width: int, coded: list[int], decimal: str) -> Iterator[pd.DataFrame]:
    import pandas as pd

    layout = source.layout
    separator = r"\s+" if layout.separator == SPACES else layout.separator
    blanks: dict[Any, list[str]] = {i: [""] for i in range(width) if i not in coded}
    try:
        with pd.read_csv(
            source.body(),
            sep=separator,
            decimal=decimal,
            engine="c",
            header=None,
            names=list(range(width)),
            index_col=False,
            dtype=dict.fromkeys(coded, object),  # "category" would read 007 as 7
            keep_default_na=False,
            na_values=blanks,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            chunksize=_CELLS_PER_CHUNK // width,
        ) as reader:
            yield from reader
    except pd.errors.ParserError as error:
        if found := re.search(r"fields in line (\d+)", str(error)):
            raise source.error(int(found[1]) - 1, _TOO_MANY_CELLS) from None
        if found := re.search(r"inside string starting at row (\d+)", str(error)):
            raise source.error(int(found[1]), _OPEN_QUOTE) from None
        raise


_TOO_MANY_CELLS = (
    "the row has more cells than the header has names. A label that holds the separator needs "
    "quotes, and decimal commas need semicolons between columns"
)
_OPEN_QUOTE = "a quotation mark opens a cell and does not close it"


def _encode(cells: pd.Series[Any], known: dict[str, int]) -> NDArray[Any]:
    """Return the position of each cell's text in `known`, adding those that are new."""
    import pandas as pd

    values = cells.to_numpy()
    # Ids come in runs, and comparing neighbours is cheaper than hashing every cell.
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    codes, distinct = pd.factorize(values[starts])
    texts = map(tidy, distinct.tolist())
    new_codes = [known.setdefault(text, len(known)) if text else BLANK for text in texts]
    return np.repeat(recode(codes, new_codes), np.diff(starts, append=len(values)))


def _times(
    chunk: pd.DataFrame, column: int, decimal: str, source: Source
) -> tuple[Floats, Booleans]:
    cells = chunk[column]
    is_na = np.zeros(len(cells), bool)
    if cells.dtype.kind in "iuf":
        times = cells.to_numpy(np.float64)
    else:
        times = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells.to_numpy(object, na_value="")):
            text = str(cell).strip()
            plain = text.replace("−", "-").replace(decimal, ".")
            if is_number(plain) and (decimal == "." or "." not in text):
                times[row] = float(plain)
            elif text == "NA":
                is_na[row] = True
            elif text and not str(chunk.iloc[row, 0]).startswith("# "):
                message = _why_not_a_time(text, source.layout.names[column], decimal)
                raise source.error(chunk.index[row], message)
    if np.isinf(times).any():
        row = int(np.isinf(times).argmax())
        raise source.error(chunk.index[row], f"the time '{times[row]}' is not finite")
    return times, is_na


def _why_not_a_time(text: str, header: str, decimal: str) -> str:
    if text == header:
        return "the header appears again; remove it, and see that trial ids stay distinct"
    if re.fullmatch(r"[-+]?\d[\d.,' \xa0\u202f]*", text):
        return (
            f"the time {quoted(text)} is not one number with {decimal!r} as its decimal mark; "
            "use one mark throughout, no thousands separators and a row per spike"
        )
    return f"the time {quoted(text)} is not a number; leave it blank for a silent trial"


def _refuse_swallowed_rows(table: Table) -> None:
    """Two stray quotation marks turn all the rows between them into one cell."""
    separator = table.source.layout.separator
    separators_per_row = sum(map(bool, table.names)) - 1
    for column in table.columns.values():
        swallowing = np.array(
            ["\n" in text and text.count(separator) >= separators_per_row for text in column.values]
        )
        if swallowing.any():
            raise table.error(column.rows_with(swallowing).argmax(), _OPEN_QUOTE)


def _empty_or_comment(table: Table, roles: Roles) -> Booleans:
    dropped = np.isnan(table.times) & ~table.time_is_na
    rows = np.flatnonzero(dropped)
    filled = np.zeros(len(rows), int)
    for position, column in table.columns.items():
        if position in roles:
            filled += column.codes[rows] != BLANK
    dropped[rows] = filled == 0
    if 0 in table.columns:
        first = table.columns[0]
        # "#1" may be an id, so it takes a space or an otherwise empty row to make a comment.
        for prefix, allowed in (("# ", True), ("#", filled == 1)):
            marked = np.array([text.startswith(prefix) for text in first.values] + [False])
            dropped[rows] |= marked[first.codes[rows]] & allowed
    return dropped


def _refuse_commented_spikes(table: Table, roles: Roles) -> None:
    """Do not take a spike that was commented out for one of a new trial, "#3"."""
    first = table.columns.get(0)
    if first is None:
        return
    plain = {text for text in first.values if not text.startswith("#")}
    numbered = roles.label != 0 and any(map(is_number, plain))
    marked = np.array(
        [text not in plain and (numbered or text.lstrip("# ") in plain) for text in first.values],
        dtype=bool,
    )
    if marked.any() and (rows := first.rows_with(marked)).any():
        raise table.error(
            rows.argmax(), "the row could be data or a comment; remove the row, or its #"
        )


def _refuse_shifted_cells(table: Table, roles: Roles) -> None:
    last = max(i for i, name in enumerate(table.names) if name)
    for position, column in table.columns.items():
        if position > last and (column.codes != BLANK).any():
            raise table.error((column.codes != BLANK).argmax(), _TOO_MANY_CELLS)
    if table.source.layout.separator == SPACES and last != roles.time:
        import pandas as pd

        if last in table.columns:
            short = table.columns[last].codes == BLANK
        else:
            short = pd.isna(table.measurements[last])
        if (short := short & ~np.isnan(table.times)).any():
            raise table.error(
                short.argmax(),
                "the row is short of a cell, and spaces do not show which; use commas or tabs",
            )
