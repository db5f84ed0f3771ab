"""Word counting beside its peers, and the information rate: 1e7 bins, one thread, CPU time."""

import numpy as np
from harness import cpu_seconds, duration, print_table

import spikebits as sb

BINS = 10**7


def shift_and_unique(letters, length):
    codes = np.zeros(len(letters) - length + 1, np.uint32 if length <= 32 else np.uint64)
    for offset in range(length):
        codes <<= 1
        codes |= letters[offset : offset + len(codes)]
    return np.unique(codes, return_counts=True)


def counting_row(letters, length):
    import pyinform

    # Each peer gets the type that it prefers, and spikebits gets the same array.
    letters = letters.astype(np.int32 if length <= 16 else np.uint8)
    ours = cpu_seconds(lambda: sb.count_words(letters, length, threads=1))
    if length > 64:
        return [duration(ours), "", "", ""]
    name, peer = (
        ("pyinform", pyinform.block_entropy) if length <= 16 else ("NumPy", shift_and_unique)
    )
    theirs = cpu_seconds(lambda: peer(letters, length))
    return [duration(ours), name, duration(theirs), f"{theirs / ours:.1f}×"]


def counting():
    rows = []
    for density in (0.02, 0.5):
        letters = np.random.default_rng(0).random(BINS) < density
        rows += [[density, n, *counting_row(letters, n)] for n in (8, 12, 16, 32, 64, 128)]
    print_table(["spikes per bin", "length", "spikebits", "peer", "its time", "ratio"], rows)


def rate_row(raster, longest):
    def rate(confidence):
        options = {"lengths": range(1, longest + 1), "confidence": confidence, "threads": 1}
        return cpu_seconds(lambda: sb.information_rate(raster, 0.005, rng=0, **options))

    one = cpu_seconds(lambda: sb.count_words(raster, longest, threads=1))
    return [duration(one), *(f"{duration(t)} ({t / one:.1f}×)" for t in (rate(None), rate(0.95)))]


def rates():
    rows = []
    for density in (0.02, 0.14):
        raster = np.random.default_rng(0).random((100, 1, BINS // 100)) < density
        rows += [[density, longest, *rate_row(raster, longest)] for longest in (16, 32, 64)]
    print_table(["spikes per bin", "longest", "one count", "all lengths", "with interval"], rows)


if __name__ == "__main__":
    counting()
    rates()
