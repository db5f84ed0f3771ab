"""Speed and bias of the discrete estimators. scikit-learn and ndd are timed if installed."""

import importlib.util

import numpy as np
from harness import duration, print_table, seconds

import spikebits as sb
from spikebits.shannon.estimators import ESTIMATORS


def peer(module, name, *arguments, **options):
    if importlib.util.find_spec(module.split(".")[0]) is None:
        return "not installed"
    function = getattr(importlib.import_module(module), name)
    return duration(seconds(lambda: function(*arguments, **options)))


def nsb_speed(rng):
    rows = []
    for rate in (0.02, 0.1, 0.5):
        words = (rng.random((10_000, 16)) < rate) @ 2 ** np.arange(16)
        counts = np.bincount(words, minlength=2**16)
        ours = seconds(lambda counts=counts: sb.entropy(counts, "nsb"), most=300)
        rows.append([rate, duration(ours), peer("ndd", "entropy", counts, k=2**16)])
    print_table(["NSB, 1e4 16-bit words: spikes per bin", "spikebits", "ndd"], rows)


def information_speed(rng):
    rows = []
    for symbols in (2, 16, 256, 10_000):
        x, y = rng.integers(0, symbols, (2, 1_000_000))
        ours = seconds(lambda x=x, y=y: sb.mutual_information(x, y))
        rows.append([symbols, duration(ours), peer("sklearn.metrics", "mutual_info_score", x, y)])
    print_table(["Information, 1e6 samples: symbols", "spikebits", "scikit-learn"], rows)


def bias(rng):
    zipf = 1 / np.arange(1, 101)
    zipf /= zipf.sum()
    truth = sb.entropy(zipf, "plugin").bits
    draws = [rng.multinomial(samples, zipf, 400) for samples in (30, 100, 1000)]
    small = rng.multinomial(8, [0.25] * 4, 100_000)
    rows = [
        [
            method,
            *(f"{sb.entropy(counts, method).bits.mean() - truth:+.2f}" for counts in draws),
            duration(seconds(lambda method=method: sb.entropy(small, method), most=3)),
        ]
        for method in ESTIMATORS
    ]
    print_table(["Bias, Zipf's law on 100", "N = 30", "100", "1,000", "1e5 small histograms"], rows)


if __name__ == "__main__":
    for table in (nsb_speed, information_speed, bias):
        table(np.random.default_rng(0))
