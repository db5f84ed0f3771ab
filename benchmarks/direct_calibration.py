"""Bias, interval coverage and false positives of `count_information` and `direct_information`."""

import numpy as np
from harness import print_table
from scipy.special import logsumexp

import spikebits as sb

DATA_SETS = 200
CLASSIC = ("miller-madow", "panzeri-treves", "jackknife")


def phases(bins, spikes, depth):
    angles = 2 * np.pi * ((np.arange(bins) + 0.5) / bins - np.arange(4)[:, None] / 4)
    return spikes / bins * (1 + depth * np.cos(angles))


# The mean Poisson count of each class (rows) and bin.
MODELS = {
    "counts, none": np.full((4, 1), 10.0),
    "counts, sparse": np.c_[[0.2, 0.5, 1, 2.5]],
    "counts, 5 to 15": np.c_[[5, 7.5, 10, 15]],
    "counts, 40 to 75": np.c_[[40, 50, 60, 75.0]],
    "counts, 2 classes": np.c_[[6, 11.0]],
    "counts, 12 classes": np.c_[np.linspace(2, 30, 12)],
    "2 bins, none": np.full((4, 2), 3.0),
    "2 bins": np.array([[2, 8], [4, 6], [6, 4], [8, 2.0]]),
    "4 bins": phases(4, 3, 0.9),
    "8 bins": phases(8, 2, 0.9),
}


def true_bits(means, rng):
    labels = rng.integers(len(means), size=400_000)
    likelihood = rng.poisson(means[labels]) @ np.log(means).T - means.sum(axis=1)
    posterior = likelihood[np.arange(len(labels)), labels] - logsumexp(likelihood, axis=1)
    return np.log2(len(means)) + posterior.mean() / np.log(2)


def sample(means, trials_per_class, rng):
    labels = np.tile(range(len(means)), trials_per_class)
    counts = rng.poisson(means[labels])
    trial, bin_ = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), means.shape[1])
    options = {"n_trials": len(labels), "labels": labels, "window": (0, means.shape[1])}
    return sb.Trials.from_spikes(bin_ + 0.5, trial, **options)


def row(name, trials_per_class):
    rng = np.random.default_rng(0)
    truth = max(true_bits(MODELS[name], rng), 0)
    data = [sample(MODELS[name], trials_per_class, rng) for _ in range(DATA_SETS)]
    results = [sb.direct_information(trials, 1, permutations=99, rng=rng) for trials in data]
    quick = {"permutations": 0, "confidence": None}
    classic = [
        np.mean([sb.direct_information(one, 1, method=method, **quick).bits for one in data[:40]])
        for method in CLASSIC
    ]
    given = [result for result in results if result.status == "ok"]
    low, high = np.transpose([result.confidence_interval for result in given])
    biases = [
        np.mean([result.raw_bits for result in results]),
        *classic,
        np.mean([r.bits for r in given]),
    ]
    return [
        name,
        trials_per_class,
        f"{truth:.2f}",
        *(f"{bits - truth:+.2f}" for bits in biases),
        f"{np.mean((low <= truth + 1e-9) & (truth <= high)):.0%}",
        f"{np.mean(high - low):.2f}",
        f"{np.mean([result.significant for result in results]):.0%}",
        f"{1 - len(given) / DATA_SETS:.0%}",
    ]


if __name__ == "__main__":
    header = ["Model", "Trials a class", "True bits", "plugin", *CLASSIC, "auto"]
    print_table(
        [*header, "Coverage", "Width", "p ≤ 0.05", "Undersampled"],
        [row(name, trials) for name in MODELS for trials in (20, 64)],
    )
