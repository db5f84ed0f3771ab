"""Bias, error, interval coverage and false positives of `binless_information`."""

import sys

import numpy as np
from harness import print_table

import spikebits as sb

DATA_SETS = int(sys.argv[1]) if len(sys.argv) > 1 else 200
# Each model, and the step in seconds to which its spike times are rounded down.
MODELS = {
    "null": (sb.simulate.null(), None),
    "null, sparse, 1 ms grid": (sb.simulate.null(rate=1), 1e-3),
    "rate": (sb.simulate.rate(), None),
    "rate, sparse": (sb.simulate.rate(rates=(0.4, 1, 2, 5)), None),
    "latency": (sb.simulate.latency(), None),
    "latency, 1 ms grid": (sb.simulate.latency(), 1e-3),
    "latency, perfect": (sb.simulate.latency(jitter=0.001), 1e-3),
    "phase": (sb.simulate.phase(), None),
    "labelled line": (sb.simulate.labelled_line(), None),
}


def sample(model, step, trials_per_class, rng):
    trials = model.sample(trials_per_class, rng=rng)
    if step is None:
        return trials
    return trials.with_spikes(np.floor(trials.times / step) * step, trials.train_of_spike())


def errors(estimates, truth):
    error = np.subtract(estimates, truth)
    return f"{error.mean():+z.2f} ({np.sqrt(np.mean(error**2)):.2f})"


def row(name, trials_per_class, **options):
    (model, step), rng = MODELS[name], np.random.default_rng(0)
    data = (sample(model, step, trials_per_class, rng) for _ in range(DATA_SETS))
    results = [sb.binless_information(one, permutations=99, rng=rng, **options) for one in data]
    low, high = np.transpose([result.confidence_interval for result in results])
    return [
        name,
        trials_per_class,
        f"{model.bits:.2f}",
        errors([result.raw_curve[1] for result in results], model.bits),
        errors([result.bits for result in results], model.bits),
        errors([result.count_bits for result in results], model.count_bits),
        f"{np.mean((low <= model.bits + 1e-4) & (model.bits - 1e-4 <= high)):.0%}",
        f"{np.mean(high - low):.2f}",
        f"{np.mean([result.significant for result in results]):.0%}",
    ]


if __name__ == "__main__":
    header = ["Model", "Trials a class", "True bits", "Classic, dimension 2", "`bits`"]
    print_table(
        [*header, "`count_bits`", "Coverage", "Width", "p ≤ 0.05"],
        [row(name, trials) for name in MODELS for trials in (20, 64, 256)],
    )
