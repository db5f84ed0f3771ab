"""One run of the command line: analyse, write the files, print the table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..information.methods import METHODS
from ..plot.gain import BASELINES
from ..plot.text import printable
from ..runtime import build_info
from ..trials import Trials
from .analysis import Outcome, run
from .csv_tables import curves_csv, results_csv
from .figure import figure_png
from .folder import OutputFolder, data_checksum
from .groups import Group, chosen_groups, grouped
from .printout import print_table

_FILES = ("results.csv", "curves.csv", "figure.png")


def analyze_and_report(
    trials: Trials,
    settings: Mapping[str, Mapping[str, Any]],
    *,
    source: Path | None,
    unit_names: Sequence[str] = (),
    grouping: str | None = None,
    group_names: Sequence[str] = (),
    true_bits: Mapping[Any, float] | None = None,
    seed: int,
    threads: int | None,
    out: Path | None,
    overwrite: bool,
) -> list[Outcome]:
    """Run the methods of `settings` on the recording from `source`, or a simulated one."""
    groups = _groups(trials, unit_names, grouping, group_names)
    true_bits, build = true_bits or {}, build_info()
    folder = None
    if out is not None:
        identity = {
            "version": build.version,
            "data": data_checksum(trials),
            "window": trials.window,
            "units": [group[0] if len(group) == 1 else group for group in groups],
            "seed": seed,
            "methods": list(settings),
            **_options(settings),
        }
        folder = OutputFolder(out, identity, overwrite, source)
        folder.check(_FILES)

    outcomes = run(trials, settings, groups, seed, threads, progress=None)

    written = []
    try:
        if folder is not None:
            figure = figure_png(trials, outcomes, true_bits)
            contents = results_csv(outcomes), curves_csv(outcomes), figure
            written = folder.write(dict(zip(_FILES, contents, strict=True)))
    finally:
        # After the files, so that a closed pipe cannot lose them; even if they fail.
        print(_description(trials, source), end="\n\n")
        print_table(outcomes, true_bits)
    print(f"\n{_key(outcomes)}")
    print(f"spikebits {build.version}, {build.instruction_set} kernels, seed {seed}")
    for file in written:
        print(f"Wrote {printable(file)}")
    if folder is None:
        print("Add --out DIR to save the table, the curves and a figure.")
    return outcomes


def _options(settings: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """Return each option's value, or its value by method where their defaults differ."""
    options = {}
    for option in dict.fromkeys(option for own in settings.values() for option in own):
        values = {method: own[option] for method, own in settings.items() if option in own}
        first, *others = values.values()
        options[option] = first if all(other == first for other in others) else values
    return options


def _groups(
    trials: Trials, unit_names: Sequence[str], grouping: str | None, group_names: Sequence[str]
) -> list[Group]:
    """Return the groups of `grouping` and then the named ones, all among the named units."""
    if unit_names:
        trials = trials.select(units=_ids_of(unit_names, trials))
    if not group_names:
        return grouped(trials.unit_ids.tolist(), grouping or "each")
    named = chosen_groups(trials, [_ids_of([name], trials) for name in group_names])
    regular = grouped(trials.unit_ids.tolist(), grouping) if grouping else []
    return list(dict.fromkeys(regular + named))


def _ids_of(names: Sequence[str], trials: Trials) -> list[Any]:
    """Match what was typed to ids, which may be numbers. Commas separate, unless in an id."""
    ids = {str(unit): unit for unit in trials.unit_ids.tolist()}
    parts = [part for name in names for part in ([name] if name in ids else name.split(","))]
    return [ids.get(part, part) for part in parts]


def _description(trials: Trials, source: Path | None) -> str:
    name = "Simulated recording" if source is None else printable(source.name)
    classes = 0 if trials.labels is None else len(np.unique(trials.labels))
    start, stop = trials.window
    return (
        f"{name}: {trials.n_units:,} unit{'s' * (trials.n_units != 1)}, {len(trials):,} trials, "
        f"{classes:,} classes, {trials.times.size:,} spikes in [{start:g}, {stop:g}) s"
    )


def _key(outcomes: Sequence[Outcome]) -> str:
    results = [outcome.result for outcome in outcomes if outcome.result is not None]
    key = "Bits are corrected for bias"
    if any(outcome.row.get("estimator") == "plugin" for outcome in outcomes):
        key = "Plug-in bits are biased upwards"
    if results and results[0].confidence:
        key += f", with a {100 * results[0].confidence:g}% interval"
    lines = [f"{key}." + " q is in 1/s." * any("best_q" in outcome.row for outcome in outcomes)]
    if any("precision" in outcome.row for outcome in outcomes):
        lines.append("Precision is 2/q, with the range that cannot be told from the best.")
    if any(np.isfinite(outcome.row.get("best_k", np.nan)) for outcome in outcomes):
        lines.append("k runs from 0, where units are pooled, to 2, where they are kept apart.")
    for method in dict.fromkeys(result.method for result in results):
        if METHODS[method].is_gain:
            baseline = BASELINES.get(method, "the baseline")
            lines.append(f"The gain from {method} is the bits that it adds to {baseline}.")
    return "\n".join(lines)
