"""`read`, and the table of formats behind it."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from numpy.typing import ArrayLike

from ..runtime import TooLargeError
from ..trials import Trials
from ..trials.time_units import TimeUnit, as_window, ticks_per_second
from .options import ReadOptions
from .spike_rows import read_spike_rows
from .statoolkit import read_statoolkit

READERS: dict[str, Callable[[Path, ReadOptions], Trials]] = {
    ".csv": read_spike_rows,
    ".tsv": read_spike_rows,
    ".txt": read_spike_rows,
    ".stam": read_statoolkit,
    ".stad": read_statoolkit,
}


def read(
    path: str | os.PathLike[str],
    *,
    label: str | None = None,
    window: ArrayLike | None = None,
    time_unit: TimeUnit = None,
) -> Trials:
    r"""Read a recording.

    Parameters
    ----------
    path : str or path
        A ``.csv``, ``.tsv`` or ``.txt`` table with a row per spike and the columns
        ``trial``, ``label``, ``unit`` and ``time``, where a row with no time is a silent
        trial; or either file of a ``.stam``/``.stad`` pair of the Spike Train Analysis
        Toolkit. Files are UTF-8 text of at most 2 GB.
    label : str, optional
        The column that holds each trial's stimulus or condition, if not ``label``.
    window : (float, float), optional
        ``[start, stop)`` in seconds, whatever the unit of the file. By default it holds
        every spike of a table, or the time that all traces of a ``.stam`` file cover.
    time_unit : str or float, optional
        The unit of the file's times: ``"s"``, ``"ms"``, ``"us"``, ``"ns"`` or the length
        of a tick in seconds. It must agree with a unit that the file states. If neither
        states one, times are seconds, and times that look like milliseconds are refused.

    Returns
    -------
    Trials
        With times in seconds.

    Raises
    ------
    FileNotFoundError
        If the file, or the other file of its pair, does not exist.
    ValueError
        If the file is malformed, too large, or can be read in two ways.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import spikebits as sb
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "spikes.csv")
    ...     _ = path.write_text("trial,label,time (ms)\n1,salt,120\n1,salt,300\n2,water,\n")
    ...     trials = sb.read(path, window=(0, 0.5))
    >>> trials
    <Trials: 2 trials, 1 unit, 2 classes, 2 spikes in [0, 0.5) s>
    >>> trials[0]
    array([0.12, 0.3 ])
    """
    file = Path(path).expanduser()
    if not isinstance(label, str | None):
        raise TypeError(f"label must be the name of a column, not {label!r}")
    ticks_per_second(time_unit)  # refuse a bad option before a long read
    options = ReadOptions(label, None if window is None else as_window(window), time_unit)
    if not file.exists():
        raise FileNotFoundError(f"{file}: no such file")
    try:
        return _reader_for(file)(file, options)
    except TooLargeError as error:
        raise TooLargeError(f"{file.name or file}: {error}") from None
    except ValueError as error:
        raise ValueError(f"{file.name or file}: {error}") from None


def _reader_for(file: Path) -> Callable[[Path, ReadOptions], Trials]:
    suffixes = ", ".join(READERS)
    if file.is_dir():
        raise ValueError(f"this is a folder; name a file in it ({suffixes})")
    if file.suffix.lower() not in READERS:
        found = f"the suffix {file.suffix!r}" if file.suffix else "no suffix"
        raise ValueError(f"cannot read a file with {found}; the formats are {suffixes}")
    return READERS[file.suffix.lower()]
