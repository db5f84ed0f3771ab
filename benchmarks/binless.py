"""The speed of `binless_information` on one thread, beside STAToolkit's in textbook tables."""

import numpy as np
from harness import cpu_seconds, duration, poisson_trials, print_table, textbook

import spikebits as sb

# STAToolkit's estimate of 10,000 trials of 10 spikes at dimension 2, in tables of 20 by 20 spikes.
TOOLKIT_TABLES = 1_505_000
QUICK = {"permutations": 0, "confidence": None}


def regular_trials(n_trials, spikes):
    rng = np.random.default_rng(0)
    return sb.Trials(list(rng.random((n_trials, spikes))), np.arange(n_trials) % 4, window=(0, 1))


def estimate_seconds(trials, *dimension, **options):
    return cpu_seconds(
        lambda: sb.binless_information(trials, *dimension, rng=0, threads=1, **options)
    )


if __name__ == "__main__":
    small, large = regular_trials(200, 20), regular_trials(10_000, 10)
    toolkit = TOOLKIT_TABLES * cpu_seconds(lambda: textbook(small, 10)) / (200 * 199 / 2)
    once = {
        "classic": estimate_seconds(large, 2, method="plugin", **QUICK),
        "default and classic": estimate_seconds(large, 2, **QUICK),
    }
    print_table(
        ["10,000 trials × 10 spikes", "Time", f"Against STAToolkit's {duration(toolkit)}"],
        [[name, duration(time), f"{toolkit / time:.0f}×"] for name, time in once.items()],
    )
    others = {
        "200 trials, every default": estimate_seconds(poisson_trials(200, 10, classes=4)),
        "10,000 Poisson trials, one estimate": estimate_seconds(
            poisson_trials(10_000, 10, classes=4), 2, **QUICK
        ),
        "100,000 trials, 90% silent, one estimate": estimate_seconds(
            poisson_trials(100_000, 0.1, classes=4), 2, **QUICK
        ),
    }
    print_table(["Work", "Time"], [[name, duration(time)] for name, time in others.items()])
