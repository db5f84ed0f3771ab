"""False positives and power of `timing_gain` and `identity_gain`."""

import functools
import sys
from pathlib import Path

import numpy as np
from harness import print_table

import spikebits as sb

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from population_models import COUNTS_ONLY, SAME_TUNING, sample

DATA_SETS = 400
TRIALS_PER_CLASS = 20
OPTIONS = {"q": [0, 2, 8, 32, 128], "k": [0, 0.5, 1, 2], "permutations": 99, "threads": 1}


def row(test, name, draw):
    gains = [test(draw(seed), rng=DATA_SETS + seed, **OPTIONS) for seed in range(DATA_SETS)]
    low = np.array([gain.confidence_interval[0] for gain in gains])
    return [
        gains[0].method,
        name,
        f"{np.mean([gain.bits for gain in gains]):+.3f}",
        f"{np.mean([gain.significant for gain in gains]):.1%}",
        f"{np.mean(low > 0):.1%}",
    ]


if __name__ == "__main__":
    rows = []
    for test, nulls, codes in [
        (sb.timing_gain, COUNTS_ONLY, [sb.simulate.latency(), sb.simulate.phase()]),
        (sb.identity_gain, SAME_TUNING, [sb.simulate.labelled_line()]),
    ]:
        for name, response in nulls.items():
            rows.append(row(test, name, functools.partial(sample, response, TRIALS_PER_CLASS)))
        for model in codes:
            draw = functools.partial(lambda m, seed: m.sample(TRIALS_PER_CLASS, rng=seed), model)
            rows.append(row(test, f"**{model.name} model**", draw))
    print_table(["Test", "Data", "Mean gain", "p ≤ 0.05", "Interval above 0"], rows)
