"""The table that the command line prints."""

from __future__ import annotations

import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from ..information.methods import METHODS
from ..plot.text import printable
from ..results import MetricInformation
from ..results.metric import format_seconds
from .analysis import Outcome

_ABSENT = "-"
_TEXT_COLUMNS = ("unit", "method", "precision", "notes")
_MOST_MEMBERS_NAMED = 8
_WIDE_ENOUGH = 100_000


def print_table(outcomes: Sequence[Outcome], true_bits: Mapping[Any, float]) -> None:
    """Print a line per unit and method, and below them the notes, each once and numbered."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    notes = list(dict.fromkeys(note for outcome in outcomes for note in _notes(outcome)))
    numbers = {note: number for number, note in enumerate(notes, 1)}
    lines = [_cells(outcome, true_bits, numbers) for outcome in outcomes]
    headings = [heading for heading in lines[0] if any(line[heading] for line in lines)]
    methods = {outcome.method for outcome in outcomes}
    if len(methods) == 1 and lines[0]["method"] in methods:
        headings.remove("method")

    table = Table(box=None, pad_edge=False, header_style="bold")
    for heading in headings:
        table.add_column(heading, justify="left" if heading in _TEXT_COLUMNS else "right")
    for line in lines:
        blank = {heading: _ABSENT for heading in headings if heading != "notes"}
        table.add_row(*(Text(line[heading] or blank.get(heading, "")) for heading in headings))
    # At its natural width no cell is cut or folded, whatever the width of the terminal.
    console = Console(file=sys.stdout, width=_WIDE_ENOUGH)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
    if notes:
        print("", *(f"[{numbers[note]}] {printable(note)}" for note in notes), sep="\n")


def _notes(outcome: Outcome) -> tuple[str, ...]:
    return (outcome.row["notes"],) if outcome.result is None else outcome.result.notes


def _cells(
    outcome: Outcome, true_bits: Mapping[Any, float], note_numbers: Mapping[str, int]
) -> dict[str, str]:
    row, is_gain = outcome.row, METHODS[outcome.method].is_gain
    interval = "{ci_low:z.2f} to {ci_high:z.2f}".format(**row)
    return {
        "unit": _unit(outcome),
        "method": outcome.method + " gain" * is_gain + " (bits/s)" * ("bits_per_second" in row),
        "true": _number(true_bits.get(outcome.unit), ".3f"),
        "bits": _number(row["bits"], "+z.3f" if is_gain else "z.3f") or row["status"],
        "interval": interval if math.isfinite(row["ci_low"]) else "",
        "p": _number(row["p_value"], ".3g"),
        "baseline": _number(row.get("baseline_bits"), "z.3f"),
        "total": _number(row.get("total_bits"), "z.3f"),
        "bits/spike": _number(row.get("bits_per_spike"), "z.2f"),
        "best q": _cost(row.get("best_q")),
        "best k": _cost(row.get("best_k")),
        "precision": _precision(outcome),
        "bin": format_seconds(row["bin_width"]) if "bin_width" in row else "",
        "dimension": _number(row.get("dimension"), "g"),
        "notes": ",".join(str(note_numbers[note]) for note in _notes(outcome)),
    }


def _unit(outcome: Outcome) -> str:
    name, size = printable(outcome.unit), outcome.row["n_units"]
    if size <= _MOST_MEMBERS_NAMED:
        return name
    return f"{name.partition('+')[0]}+...+{name.rpartition('+')[2]} ({size:,} units)"


def _number(value: float | None, style: str) -> str:
    return "" if value is None or math.isnan(value) else format(value, style)


def _cost(q: float | None) -> str:
    return _number(None if q is None else float(f"{q:.3g}"), "g")


def _precision(outcome: Outcome) -> str:
    result = outcome.result
    if not isinstance(result, MetricInformation):
        return ""
    if result.precision is None or result.precision_range is None:
        return _ABSENT
    best, finest, coarsest = (
        "counts" if math.isinf(seconds) else format_seconds(seconds)
        for seconds in (result.precision, *result.precision_range)
    )
    if finest == coarsest:
        return best
    if coarsest == "counts":
        return f"{best} ({finest} or coarser)"
    return f"{best} ({finest} to {coarsest})"
