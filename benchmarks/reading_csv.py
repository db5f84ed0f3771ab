"""Time `read` on a CSV table of spikes beside a bare ``pandas.read_csv``.

Usage: python benchmarks/reading_csv.py [SPIKES]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import spikebits as sb

TRIALS, UNITS = 200, 100


def seconds(work: Callable[[Path], object], path: Path) -> tuple[float, float]:
    """Return the least CPU and wall time of three runs."""
    runs = []
    for _ in range(3):
        cpu, wall = time.process_time(), time.perf_counter()
        work(path)
        runs.append((time.process_time() - cpu, time.perf_counter() - wall))
    return min(cpu for cpu, _ in runs), min(wall for _, wall in runs)


def main(spikes: int) -> None:
    """Print the times for rows in the two usual orders."""
    rng = np.random.default_rng(0)
    trial = rng.integers(TRIALS, size=spikes)
    table = pd.DataFrame(
        {
            "trial": trial,
            "label": pd.Categorical.from_codes(trial % 2, pd.Index(["left", "right"])),
            "unit": rng.integers(UNITS, size=spikes),
            "time": rng.uniform(0, 2, spikes).round(6),
        }
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "spikes.csv")
        for order in (["trial", "unit", "time"], ["trial", "time"]):
            table.sort_values(order).to_csv(path, index=False)
            bare, ours = seconds(pd.read_csv, path), seconds(sb.read, path)
            for clock, theirs, mine in zip(("CPU", "wall"), bare, ours, strict=True):
                print(
                    f"by {', '.join(order):18} {clock:4}  pandas {theirs:5.2f} s  "
                    f"spikebits {mine:5.2f} s  ratio {mine / theirs:.2f}"
                )


if __name__ == "__main__":
    main(int(float(sys.argv[1])) if sys.argv[1:] else 10**7)
