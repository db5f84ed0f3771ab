"""False positives and power of the surrogate test, and coverage of the synergy's interval."""

import argparse

import numpy as np

import spikebits as sb

TRIALS_PER_CLASS = 16


def poisson(seed):
    return sb.simulate.phase().sample(TRIALS_PER_CLASS, rng=seed)


def on_grid(seed):
    trials = poisson(seed)
    return trials.with_spikes(np.floor(trials.times * 1000) / 1000, trials.train_of_spike())


def regular(seed):
    """Every eighth spike of a Poisson unit that is eight times as fast."""
    fast, rng = (
        sb.simulate.phase(rate=160).sample(TRIALS_PER_CLASS, rng=seed),
        np.random.default_rng(seed),
    )
    return sb.Trials([train[rng.integers(8) :: 8] for train in fast], fast.labels, fast.window)


def bursty(seed):
    """Three spikes, 3 ms apart, for each of a Poisson unit that is a third as fast."""
    slow = sb.simulate.phase(rate=20 / 3).sample(TRIALS_PER_CLASS, rng=seed)
    trains = [np.add.outer(train, [0, 0.003, 0.006]).ravel() for train in slow]
    return sb.Trials(trains, slow.labels, slow.window)


DATA = {make.__name__: make for make in (poisson, on_grid, regular, bursty)}


def rejections(name, kinds, sets):
    for kind in kinds:
        width = 0.02 if kind == "jitter" else None
        options = {"width": width, "q": [0, 16, 64], "surrogates": 39, "threads": 1}
        results = [
            sb.surrogate_test(DATA[name](seed), kind, rng=10**6 + seed, **options)
            for seed in range(sets)
        ]
        share = np.mean([result.significant for result in results])
        difference = np.mean([result.difference for result in results])
        print(f"{name}, {kind}: p ≤ 0.05 in {share:.1%}, difference {difference:+.3f} bits")


def coverage(sets):
    model = sb.simulate.labelled_line()
    truth = model.bits - sum(model.unit_bits)
    options = {"q": 0, "k": [0, 1, 2], "permutations": 199, "threads": 1}
    results = [
        sb.redundancy(model.sample(64, rng=seed), rng=10**6 + seed, **options)
        for seed in range(sets)
    ]
    low, high = np.array([result.confidence_interval for result in results]).T
    synergy = [result.synergy for result in results]
    print(
        f"synergy {np.mean(synergy):.3f} (SD {np.std(synergy):.3f}), true {truth:.3f}, "
        f"coverage {np.mean((low <= truth) & (truth <= high)):.1%}, width {np.mean(high - low):.2f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=[*DATA, "synergy"])
    parser.add_argument("--sets", type=int, default=200)
    parser.add_argument("--kinds", nargs="+", default=["exchange", "poisson", "jitter"])
    arguments = parser.parse_args()
    if arguments.case == "synergy":
        coverage(arguments.sets)
    else:
        rejections(arguments.case, arguments.kinds, arguments.sets)
