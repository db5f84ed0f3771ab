"""Bias, interval coverage and false positives of `metric_information` on simulated neurons."""

import sys
from pathlib import Path

import numpy as np
from harness import print_table

import spikebits as sb

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from oracles import fresh_trial_information

DATA_SETS = 400
Q = [0, *np.geomspace(1, 4000, 15)]


def row(model, trials_per_class):
    truth = fresh_trial_information(model, trials_per_class, Q, 300).max() if model.bits else 0
    results = [
        sb.metric_information(model.sample(trials_per_class, rng=seed), Q, rng=seed + DATA_SETS)
        for seed in range(DATA_SETS)
    ]
    low, high = np.transpose([result.confidence_interval for result in results])
    return [
        model.name,
        trials_per_class,
        f"{model.bits:.2f}",
        f"{truth:.2f}",
        f"{np.mean([result.raw_curve.max() for result in results]) - truth:+.3f}",
        f"{np.mean([result.bits for result in results]) - truth:+.3f}",
        f"{np.mean((low <= truth) & (truth <= high)):.1%}",
        f"{np.mean(high - low):.2f}",
        f"{np.mean([result.significant for result in results]):.1%}",
    ]


if __name__ == "__main__":
    models = [sb.simulate.null(), sb.simulate.rate(), sb.simulate.latency(), sb.simulate.phase()]
    header = ["Model", "Trials a class", "True bits", "Classifier's bits", "Plug-in bias", "Bias"]
    print_table(
        [*header, "Coverage", "Width", "p ≤ 0.05"],
        [row(model, trials) for model in models for trials in (16, 48)],
    )
