"""How a delimited file is laid out, judged from its first lines."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .headers import role_of
from .text import is_number, quoted, tidy

MAX_COLUMNS = 1000
MAX_TITLE_LINES = 200
SPACES = " "

_SEPARATORS = [",", "\t", ";", "|", SPACES]
_HEAD_CHARACTERS = 2**17
_SAMPLE_ROWS = 2000
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Layout:
    """A table's separator and header, and its first rows.

    `names` has an entry for every column, blank for an unnamed one.
    """

    separator: str
    header_line: int
    body_offset: int
    names: list[str]
    sample: list[list[str]]

    def sampled(self, column: int) -> list[str]:
        """Return a column's cell in each of the first rows."""
        return [_cell(row, column) for row in self.sample]


class _Header(NamedTuple):
    row: int
    separator: str
    names: list[str]
    known_names: int
    time: int


def find_layout(text: str) -> Layout:
    """Find the header below any title rows, and the separator that it uses."""
    lines = text[:_HEAD_CHARACTERS].split("\n")
    if len(text) > _HEAD_CHARACTERS:
        lines.pop()
    header = _find_header(lines)
    if header is None:
        first = text[:_HEAD_CHARACTERS].strip().partition("\n")[0]
        if not first:
            raise ValueError("the file is empty")
        raise ValueError(
            f"no header with a 'time' column is in the first {MAX_TITLE_LINES} lines; the file "
            f"starts with {quoted(first)}. It needs a row per spike, under a header such as "
            "trial,label,unit,time"
        )
    body = lines[header.row + 1 :][:_SAMPLE_ROWS]
    sample = [[] if line.startswith("# ") else _split(line, header.separator) for line in body]
    names = header.names
    if _has_row_names(header, body, sample):
        names = ["", *names]
    _refuse_rows_above(header, lines, sample)
    width = max([len(names), *map(len, sample)])
    if width > MAX_COLUMNS:
        raise ValueError(f"there are {width:,} columns and the limit is {MAX_COLUMNS:,}")
    offset = sum(len(line) + 1 for line in lines[: header.row + 1])
    names = names + [""] * (width - len(names))
    return Layout(header.separator, header.row + 1, offset, names, sample)


def decimal_mark(layout: Layout, column: int) -> str:
    """Return the decimal mark of a column, refusing one that could be grouping thousands."""
    cells = layout.sampled(column)
    numbers = [cell for cell in cells if _is_numeric(cell)]
    commas, points = ([cell for cell in numbers if mark in cell] for mark in ",.")
    mark, marked = (",", commas) if len(commas) > len(points) else (".", points)
    if not marked:
        return "," if layout.separator == ";" else "."
    if layout.separator == ";":
        # Semicolons come from locales where 1.234 follows 999.
        could_group = mark == "." and any(c.isdigit() and len(c) == 3 for c in numbers)
    else:
        could_group = mark == ","
    if could_group and all(map(_GROUPED.fullmatch, marked)):
        line = layout.header_line + 1 + cells.index(marked[0])
        raise ValueError(
            f"line {line}: the time {marked[0]!r} could have a decimal mark or a thousands "
            "separator; save the file with commas between columns, decimal points and no grouping"
        )
    return mark


def _find_header(lines: list[str]) -> _Header | None:
    best = None
    for header in _candidates(lines):
        if best is None or _rank(header) > _rank(best):
            best = header
        elif _rank(header) == _rank(best) and header.row > best.row:
            # A title can read like a header, but has no spikes under it.
            between = (_split(line, best.separator) for line in lines[best.row : header.row])
            time = best.time
            if not any(_is_numeric(_cell(row, time)) for row in between):
                best = header
    return best


def _rank(header: _Header) -> tuple[bool, int]:
    """Put real separators first, as any sentence splits at spaces."""
    return header.separator != SPACES and header.known_names > 1, header.known_names


def _candidates(lines: list[str]) -> Iterator[_Header]:
    for index, line in enumerate(lines[:MAX_TITLE_LINES]):
        for separator in _SEPARATORS:
            bare = re.sub(r"^[#%]+ +(?=\w)|^#(?=\w)", "", line)
            if separator == SPACES:
                bare = re.sub(r" +(?=[(\[])", "", bare)
            names = _split(bare, separator)
            # A line that another separator splits is not one long name.
            if len(names) == 1 and (separator != "\t" or re.search("[,;|]", line)):
                continue
            roles = [role_of(name) for name in names]
            if "time" in roles and (separator != SPACES or _spaced_rows_follow(lines, index)):
                yield _Header(
                    index, separator, names, len(set(roles) - {None}), roles.index("time")
                )


def _spaced_rows_follow(lines: list[str], index: int) -> bool:
    rows = (line.split() for line in lines[index + 1 : index + 20])
    return any(len(row) > 1 and any(map(_is_numeric, row)) for row in rows)


def _split(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        line = line.replace("\t", " ").strip()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return list(map(tidy, cells))


def _cell(row: list[str], column: int) -> str:
    return row[column] if column < len(row) else ""


def _is_numeric(cell: str) -> bool:
    return is_number(cell.replace(",", "."))


def _has_row_names(header: _Header, body: list[str], sample: list[list[str]]) -> bool:
    """Recognise R's write.table, which quotes a name for each row and gives them no header."""
    rows = [(line, row) for line, row in zip(body, sample, strict=True) if any(row)]
    return (
        all(line.startswith('"') and len(row) == len(header.names) + 1 for line, row in rows)
        and any(row[-1] for _, row in rows)
        and len({row[0] for _, row in rows if row[0].isdigit()}) == len(rows)
    )


def _refuse_rows_above(header: _Header, lines: list[str], sample: list[list[str]]) -> None:
    """Do not take spikes for a title, as after sorting a sheet together with its header."""
    shapes = {
        tuple(map(_is_numeric, row)) for row in sample if _is_numeric(_cell(row, header.time))
    }
    for number, line in enumerate(lines[: header.row], 1):
        shape = tuple(map(_is_numeric, _split(line, header.separator)))
        if shape in shapes and not line.startswith("#"):
            raise ValueError(
                f"line {number} looks like a spike but is above the header on line "
                f"{header.row + 1}; move the header up, or start that line with #"
            )
