"""Populations in which timing, or unit identity, is known to add nothing."""

import numpy as np

import spikebits as sb

DURATION = 0.5
RATES = np.array([10, 15, 20, 30])


def poisson(rate, rng):
    return rng.uniform(0, DURATION, rng.poisson(rate * DURATION))


def bursty(rate, rng):
    onsets = poisson(rate / 3, rng)
    return np.concatenate([[], *(t + 0.004 * np.arange(rng.integers(1, 6)) for t in onsets)])


def regular(rate, rng):
    return np.cumsum(rng.gamma(8, 1 / (8 * rate), 200)) - 1


def overdispersed(rate, rng):
    return poisson(rate * rng.gamma(4, 1 / 4), rng)


def rate_code(process, gains):
    return lambda label, rng: [process(gain * RATES[label], rng) for gain in gains]


def latency_twins(label, rng):
    return [np.array([0.1, 0.25, 0.4]) + 0.007 * label + rng.normal(0, 0.01, 3) for _ in "ab"]


def early_and_late(label, rng):
    return [poisson(RATES[label], rng) / 2, poisson(RATES[label] / 2, rng) / 2 + DURATION / 2]


SAME_TUNING = {
    "Poisson, rates 1:1": rate_code(poisson, [0.6, 0.6]),
    "Poisson, rates 5:1": rate_code(poisson, [1, 0.2]),
    "six Poisson units": rate_code(poisson, [0.05, 0.1, 0.1, 0.2, 0.2, 0.4]),
    "bursty, rates 2:1": rate_code(bursty, [1, 0.5]),
    "regular, rates 2:1": rate_code(regular, [0.6, 0.3]),
    "overdispersed, rates 2:1": rate_code(overdispersed, [1, 0.5]),
    "one early and one late unit": early_and_late,
    "twins with a latency code": latency_twins,
}
COUNTS_ONLY = {
    "Poisson": rate_code(poisson, [1]),
    "bursty": rate_code(bursty, [1]),
    "overdispersed": rate_code(overdispersed, [1]),
    "two Poisson units": rate_code(poisson, [1, 0.5]),
    "three bursty units": rate_code(bursty, [0.7, 0.5, 0.3]),
}


def sample(response, trials_per_class, seed):
    rng = np.random.default_rng(seed)
    labels = np.tile(range(len(RATES)), trials_per_class)
    return sb.Trials([response(label, rng) for label in labels], labels, (0, DURATION))
