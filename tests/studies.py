"""Small studies on disk, and runs of the command in other processes."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd


def write_session(path, n_units=3, seed=0, n_trials=24):
    """Unit 0 fires more in class b, from 0.2 to 0.3 s only. The others are untuned."""
    rng = np.random.default_rng(seed)
    rows = []
    for trial in range(n_trials):
        for unit in range(n_units):
            times = rng.uniform(0, 0.4, 1 + rng.poisson(2))
            if unit == 0 and trial % 2:
                times = np.append(times, rng.uniform(0.2, 0.3, 9))
            rows += [(trial, "ab"[trial % 2], unit, time) for time in times]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(rows, columns=["trial", "label", "unit", "time"]).to_csv(path, index=False)
    return path


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


def start(module, *arguments):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def journal_lines(folder):
    file = Path(folder, "journal.jsonl")
    return file.read_bytes().split(b"\n")[:-1] if file.exists() else []


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
