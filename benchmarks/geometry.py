"""Speed of `mds` and `representational_similarity` beside plain NumPy, on one thread."""

from functools import partial

import numpy as np
from harness import duration, poisson_trials, print_table, seconds
from scipy.stats import rankdata
from threadpoolctl import threadpool_limits

import spikebits as sb


def eigh_scaling(distances):
    gram = -0.5 * distances**2
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1)[:, None]
    values, vectors = np.linalg.eigh(gram)
    return vectors[:, :-3:-1] * np.sqrt(values[:-3:-1])


def scaling_with_spectrum(distances):
    return sb.mds(distances).eigenvalues


def indexing_null(first, second, permutations=999):
    """Rank and standardise once, then take one fancy index and one dot product per order."""
    upper = np.triu_indices(len(first), 1)
    x, y = (rankdata(matrix[upper]) for matrix in (first, second))
    x, y = ((v - v.mean()) / np.linalg.norm(v - v.mean()) for v in (x, y))
    square = np.zeros_like(second)
    square[upper] = y
    square += square.T
    weights = np.zeros_like(first)
    weights[upper] = x
    rng = np.random.default_rng(0)
    orders = (rng.permutation(len(first)) for _ in range(permutations))
    return np.array([np.vdot(weights, square[order].take(order, axis=1)) for order in orders])


def distances(points, seed=0):
    return sb.victor_purpura(poisson_trials(points, 10, seed=seed), 16)


def compare(theirs, *ours):
    reference = seconds(theirs, budget=1)
    times = [seconds(call, budget=1) for call in ours]
    return [duration(reference), *(f"{duration(t)} ({reference / t:.1f}x)" for t in times)]


def scaling_row(points):
    matrix = distances(points)
    np.testing.assert_allclose(abs(sb.mds(matrix).coordinates), abs(eigh_scaling(matrix)), 0, 1e-7)
    calls = (partial(call, matrix) for call in (eigh_scaling, sb.mds, scaling_with_spectrum))
    return [points, *compare(*calls)]


def similarity_row(points):
    pair = distances(points), distances(points, seed=1)
    ours = partial(sb.representational_similarity, *pair, rng=0, threads=1, progress=False)
    np.testing.assert_allclose(ours().null[:9], indexing_null(*pair, 9), 0, 1e-12)
    return [points, *compare(partial(indexing_null, *pair), ours)]


if __name__ == "__main__":
    with threadpool_limits(1):
        header = ["Trials", "NumPy eigh", "mds", "mds with every eigenvalue"]
        print_table(header, map(scaling_row, [100, 500, 2000]))
        header = ["Trials", "NumPy, 999 permutations", "representational_similarity"]
        print_table(header, map(similarity_row, [30, 200, 1000]))
