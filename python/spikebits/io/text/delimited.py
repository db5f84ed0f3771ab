"""The rows of a delimited file as arrays, through pandas' C parser."""

from __future__ import annotations

import codecs
import contextlib
import csv
import functools
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ...arguments import Booleans, Floats, Integers
from .headers import Roles
from .identifiers import BLANK, Column, recode
from .layout import SPACES, Layout, decimal_mark
from .plain import is_number, is_numeric, load_text, quoted, tidy

if TYPE_CHECKING:
    import pandas as pd

NO_ROWS = "there is a header but no row under it"
_CELLS_PER_CHUNK = 2**19
_MANY_VALUES = 256
_WORD = 8
_WIDEST_PACKED = 40


@dataclass(frozen=True)
class Source:
    """A file, for pandas to parse and for messages to point into."""

    path: Path
    layout: Layout

    @contextlib.contextmanager
    def body(self) -> Iterator[BinaryIO]:
        """Open the bytes below the header."""
        with self.path.open(encoding="utf-8", newline="") as text:
            offset = sum(len(line.encode()) for line in islice(text, self.layout.header_line))
        with self.path.open("rb") as stream:
            if offset or stream.read(3) != codecs.BOM_UTF8:
                stream.seek(offset)
            yield stream

    def error(self, record: int, message: str) -> ValueError:
        """Return an error that names the line on which a record starts."""
        lines_before = 0
        with self.body() as body, io.TextIOWrapper(body, "utf-8", "replace") as stream:
            # A quoted cell may span lines.
            reader = csv.reader(stream, delimiter=self.layout.separator, skipinitialspace=True)
            with contextlib.suppress(csv.Error):
                for _ in islice(reader, record):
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
            columns={
                i: Column(c.codes[kept], c.values).compacted() for i, c in self.columns.items()
            },
            measurements={i: values[kept] for i, values in self.measurements.items()},
            records=kept if self.records is None else self.records[kept],
        )


def parse_table(source: Source, roles: Roles, *, exact: bool = False) -> Table:
    """Parse every row, leaving out only comments and rows with nothing in a column of `roles`.

    With `exact`, every further column is kept as text, and times are read to the last digit.
    """
    layout = source.layout
    further = (i for i in range(len(layout.names)) if i not in roles and not exact)
    measured = [i for i in further if _is_measurement(layout, i)]
    table = _parse(source, roles.time, measured, exact)
    _refuse_swallowed_rows(table)
    table = table.without(_empty_or_comment(table, roles))
    _refuse_commented_spikes(table, roles)
    _refuse_shifted_cells(table, roles.time)
    return table


def parse_cells(source: Source, measured: Sequence[int] = ()) -> Table:
    """Parse all but the `measured` columns as text, leaving out comments and empty rows."""
    import pandas as pd

    table = _parse(source, None, list(measured), False)
    blanks = [column.codes == BLANK for column in table.columns.values()]
    dropped = np.all(blanks + [pd.isna(cells) for cells in table.measurements.values()], axis=0)
    if first := table.columns.get(0):
        dropped |= first.rows_with(np.array([t.startswith("# ") for t in first.values], bool))
    table = table.without(dropped)
    _refuse_swallowed_rows(table)
    _refuse_shifted_cells(table, None)
    return table


class _CellTooLongError(Exception):
    """A cell may not have fitted the bytes that its column's first rows suggested."""


def _parse(source: Source, time: int | None, measured: list[int], exact: bool) -> Table:
    # One column to spare: pandas can drop a row's surplus cells without a word.
    coded = sorted(set(range(len(source.layout.names) + 1)) - {time, *measured})
    try:
        try:
            dtypes = {i: _packed_type(source.layout, i) for i in coded}
            return _parse_as(source, time, measured, dtypes, exact)
        except _CellTooLongError:
            return _parse_as(source, time, measured, dict.fromkeys(coded, "O"), exact)
    except UnicodeDecodeError:
        load_text(source.path)  # names the line
        raise


def _packed_type(layout: Layout, column: int) -> str:
    """Ids held as bytes of fixed width are as quick as numbers, and 007 stays apart from 7."""
    longest = max((len(cell.encode()) for cell in set(layout.sampled(column))), default=0)
    width = (longest + 1) // _WORD * _WORD + _WORD
    return f"S{width}" if width <= _WIDEST_PACKED else "O"


def _parse_as(
    source: Source, time: int | None, measured: list[int], dtypes: dict[int, str], exact: bool
) -> Table:
    decimal = "." if time is None else decimal_mark(source.layout, time)
    times, time_is_na = [], []
    encoders = {i: _Encoder(dtype) for i, dtype in dtypes.items()}
    measurements: dict[int, list[NDArray[Any]]] = {i: [] for i in measured}
    for chunk in _chunks(source, dtypes, decimal, exact):
        if chunk.empty:
            continue
        if time is None:
            chunk_times, chunk_is_na = np.zeros(len(chunk)), np.zeros(len(chunk), bool)
        else:
            chunk_times, chunk_is_na = _times(chunk, time, decimal, source)
        times.append(chunk_times)
        time_is_na.append(chunk_is_na)
        for i, encoder in encoders.items():
            encoder.add(chunk[i].to_numpy())
        for i in measured:
            measurements[i].append(chunk[i].to_numpy())
    if not times:
        raise ValueError(NO_ROWS)
    return Table(
        source,
        decimal,
        np.concatenate(times),
        np.concatenate(time_is_na),
        {
            i: encoder.column()
            for i, encoder in encoders.items()
            if i < len(source.layout.names) or encoder.texts
        },
        {i: np.concatenate(measurements[i]) for i in measured},
    )


def _is_measurement(layout: Layout, column: int) -> bool:
    under_header = any(layout.names[column:])
    cells = set(layout.sampled(column)) - {"", "NA"}
    numeric = all(is_numeric(cell) for cell in cells)
    return under_header and len(cells) > _MANY_VALUES and numeric


def _pads_quotes(source: Source) -> bool:
    """Tell whether the file has both quotes and spaces; skipping spaces slows pandas down."""
    quotes = spaces = False
    with source.body() as stream:
        while block := stream.read(2**18):
            if b"\0" in block:
                load_text(source.path)  # refuses it
            quotes, spaces = quotes or b'"' in block, spaces or b" " in block
    return quotes and spaces


def _chunks(
    source: Source, dtypes: dict[int, str], decimal: str, exact: bool
) -> Iterator[pd.DataFrame]:
    import pandas as pd

    layout = source.layout
    width = len(layout.names) + 1
    blanks: dict[Any, list[str]] = {i: [""] for i in range(width) if i not in dtypes}
    rounds_well = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
    extra: dict[str, Any] = {"float_precision": "round_trip"} if exact and not rounds_well else {}
    try:
        with (
            source.body() as body,
            pd.read_csv(
                body,
                sep=r"\s+" if layout.separator == SPACES else layout.separator,
                decimal=decimal,
                engine="c",
                header=None,
                names=list(range(width)),
                index_col=False,
                dtype=dtypes,
                keep_default_na=False,
                na_values=blanks,
                skip_blank_lines=False,
                skipinitialspace=_pads_quotes(source),
                low_memory=False,
                chunksize=max(_CELLS_PER_CHUNK // width, 1000),
                **extra,
            ) as reader,
        ):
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


class _Encoder:
    """Builds a `Column` from its cells, chunk by chunk."""

    def __init__(self, dtype: str) -> None:
        self.texts: dict[str, int] = {}
        self._dtype = dtype
        self._code_of_cell: dict[str | bytes, int] = {}
        self._chunks: list[NDArray[Any]] = []

    def add(self, cells: NDArray[Any]) -> None:
        cells = np.ascontiguousarray(cells, self._dtype)
        words = (cells if self._dtype == "O" else cells.view(np.uint64)).reshape(len(cells), -1).T
        # Ids come in runs, and comparing neighbours is cheaper than hashing every cell.
        changes = np.ones(len(cells), bool)
        changes[1:] = functools.reduce(np.logical_or, (word[1:] != word[:-1] for word in words))
        if 2 * np.count_nonzero(changes) > len(cells):
            self._chunks.append(self._codes(cells, words))
        else:
            starts = np.flatnonzero(changes)
            codes = self._codes(cells[starts], words[:, starts])
            self._chunks.append(np.repeat(codes, np.diff(starts, append=len(cells))))

    def column(self) -> Column:
        return Column(np.concatenate(self._chunks), np.array(list(self.texts), object))

    def _codes(self, cells: NDArray[Any], words: NDArray[Any]) -> NDArray[Any]:
        import pandas as pd

        codes, distinct = pd.factorize(words[0], size_hint=_MANY_VALUES * 8)
        if len(words) > 1:
            for word in words[1:]:
                codes, distinct = pd.factorize(codes * len(cells) + pd.factorize(word)[0])
            found = np.empty(len(distinct), cells.dtype)
            found[codes] = cells
        else:
            found = distinct.view(cells.dtype)
        known = self._code_of_cell
        return recode(codes, [known[c] if c in known else self._learn(c) for c in found.tolist()])

    def _learn(self, cell: str | bytes) -> int:
        if isinstance(cell, bytes) and len(cell) == np.dtype(self._dtype).itemsize:
            raise _CellTooLongError
        text = tidy(re.sub(r"\r\n?", "\n", cell.decode() if isinstance(cell, bytes) else cell))
        self._code_of_cell[cell] = self.texts.setdefault(text, len(self.texts)) if text else BLANK
        return self._code_of_cell[cell]


def _opens_comment(cell: object) -> bool:
    return (cell if isinstance(cell, bytes) else str(cell).encode()).lstrip().startswith(b"# ")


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
            elif text and not _opens_comment(chunk.iloc[row, 0]):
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
            [
                "\n" in text and text.count(separator) >= separators_per_row
                for text in column.values
            ],
            bool,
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


def _refuse_shifted_cells(table: Table, time: int | None) -> None:
    last = max(i for i, name in enumerate(table.names) if name)
    for position, column in table.columns.items():
        if position > last and column.values.size and (column.codes != BLANK).any():
            raise table.error((column.codes != BLANK).argmax(), _TOO_MANY_CELLS)
    if table.source.layout.separator == SPACES and last != time:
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
