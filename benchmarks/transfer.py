"""Transfer entropy beside pyinform: agreement, and CPU time on one thread.

pyinform's time for all pairs is that of a sample of the pairs, scaled up.
"""

from functools import partial

import numpy as np
import pyinform
from harness import cpu_seconds, duration, print_table

import spikebits as sb

UNITS, BINS = 50, 1_000_000
SAMPLED_PAIRS = [(0, 1), (7, 3), (20, 49), (48, 11)]
# pyinform tabulates every possible state, which rules out long histories of many letters.
WORKLOADS = {
    "binary, 0.2% spikes": (lambda rng: rng.random(BINS) < 0.002, (1, 8)),
    "binary, 2% spikes": (lambda rng: rng.random(BINS) < 0.02, (1, 4, 8)),
    "binary, 50% spikes": (lambda rng: rng.random(BINS) < 0.5, (1, 4, 8)),
    "counts, mean 0.1": (lambda rng: rng.poisson(0.1, BINS), (1, 4, 8)),
    "counts, mean 1": (lambda rng: rng.poisson(1, BINS), (1, 2, 4)),
}


def compare(recording, history):
    options = {"target_history": history, "threads": 1, "progress": False}
    pair = partial(sb.transfer_entropy, recording[0], recording[1], **options)
    matrix = partial(sb.transfer_entropy_matrix, recording, **options)
    peers = [
        partial(pyinform.transfer_entropy, recording[source], recording[target], history)
        for source, target in SAMPLED_PAIRS
    ]
    expected = [peer() for peer in peers]
    ours = [pair().raw_bits, *matrix().raw_bits[*np.transpose(SAMPLED_PAIRS)]]
    np.testing.assert_allclose(ours, [expected[0], *expected], rtol=0, atol=1e-11)

    peer_times = [cpu_seconds(peer, most=3) for peer in peers]
    cases = [
        (cpu_seconds(pair, most=10), peer_times[0]),
        (cpu_seconds(matrix, most=2), np.mean(peer_times) * UNITS * (UNITS - 1)),
    ]
    return [cell for own, peer in cases for cell in (duration(own), f"{peer / own:.1f}×")]


def main():
    rng = np.random.default_rng(0)
    rows = []
    for name, (draw, histories) in WORKLOADS.items():
        # pyinform's own type, which spares it a conversion.
        recording = np.array([draw(rng) for _ in range(UNITS)], np.int32)
        rows += [[name, history, *compare(recording, history)] for history in histories]
    header = ["Trains", "Target history", "Pair", "Speed-up", "All pairs", "Speed-up"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
