"""The command on a whole study, beside a one-thread loop over the same calls.

The target on two cores is at most 0.65 of the loop's time, reading and report included.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil

import spikebits as sb

METHODS = ("count", "metric", "binless")
WINDOW = (0, 0.5)
TRIALS_PER_CLASS = 50
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def write_recording(file, n_units, tuned, seed):
    codes = [sb.simulate.rate(), sb.simulate.latency(), sb.simulate.phase()]
    models = {
        unit: codes[unit % 3] if unit < tuned * n_units else sb.simulate.null()
        for unit in range(n_units)
    }
    trials = sb.simulate.recording(TRIALS_PER_CLASS, models=models, rng=seed)
    trial, unit = divmod(trials.train_of_spike(), n_units)
    spikes = {"trial": trial, "label": trials.labels[trial], "unit": unit, "time": trials.times}
    pd.DataFrame(spikes).to_csv(file, index=False, float_format="%.6f")


def loop(files):
    """Print the seconds that the calls alone take."""
    seconds = 0
    for file in files:
        trials = sb.read(file, window=WINDOW)
        start = time.perf_counter()
        for unit in trials.unit_ids:
            chosen = trials.select(units=[unit])
            for method in METHODS:
                getattr(sb, f"{method}_information")(chosen, permutations=999, rng=0, threads=1)
        seconds += time.perf_counter() - start
    print(seconds)


def run_command(files, out):
    """Return the seconds taken, the CPU seconds, and the main process's peak memory in MB."""
    options = ["--method", ",".join(METHODS), "--window", *map(str, WINDOW), "--out", out]
    command = [sys.executable, "-m", "spikebits", "analyze", *files, *options]
    start, cpu, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)
    assert process.returncode == 0
    return time.perf_counter() - start, sum(os.times()[2:4]) - cpu, peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--units", type=int, default=1000, help="in each file")
    parser.add_argument("--files", type=int, default=1)
    parser.add_argument("--tuned", type=float, default=0.25, help="the share of tuned units")
    parser.add_argument("--no-loop", action="store_true", help="time only the command")
    parser.add_argument("--loop", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.loop:
        return loop(options.loop)
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"session{index}.csv") for index in range(options.files)]
        for seed, file in enumerate(files):
            write_recording(file, options.units, options.tuned, seed)
        print(f"{sb.build_info()}; {options.files} × {options.units:,} units × 200 trials")
        seconds, cpu, peak = run_command(files, Path(folder, "out"))
        refined = sb.load_results(Path(folder, "out")).table["p_refined"].count()
        print(
            f"command {seconds:.1f} s ({cpu:.1f} s of CPU), {peak:.0f} MB, {refined} rows refined"
        )
        if not options.no_loop:
            command, cpu = [sys.executable, __file__, "--loop", *files], sum(os.times()[2:4])
            looped = float(subprocess.check_output(command, env=os.environ | ONE_THREAD))
            cpu = sum(os.times()[2:4]) - cpu
            print(f"loop    {looped:.1f} s ({cpu:.1f} s of CPU); ratio {seconds / looped:.2f}")
    return None


if __name__ == "__main__":
    main()
