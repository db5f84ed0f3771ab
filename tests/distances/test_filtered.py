import math

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spikebits as sb


def squares(rows, columns, tau, mixing):
    pairs = [(constant, cosine) for constant in tau for cosine in mixing]
    found = oracles.matrices(
        lambda a, b, p: oracles.van_rossum_square(a, b, *p), rows, columns, pairs
    )
    return found.reshape(len(tau), len(mixing), len(rows), len(columns))


@given(
    population=oracles.populations(),
    tau=st.lists(
        st.sampled_from([0, math.inf, 1e-300]) | st.floats(1e-4, 10), min_size=1, max_size=3
    ),
    mixing=st.lists(st.floats(0, 1), min_size=1, max_size=3),
    threads=st.sampled_from([1, 2]),
)
def test_equals_the_double_sum(instruction_set, population, tau, mixing, threads):
    expected = squares(population, population, tau, mixing)
    found = sb.van_rossum(population, tau, mixing, threads=threads)
    np.testing.assert_allclose(found**2, expected, 0, 1e-9)
    found = sb.van_rossum(population[:1], tau, mixing, other=population, threads=threads)
    np.testing.assert_allclose(found**2, expected[:, :, :1], 0, 1e-9)


def test_equals_the_integral_of_the_filtered_difference():
    a, b, tau = np.array([0.1, 0.13, 0.4]), np.array([0.12, 0.5]), 0.05
    lags = [(np.arange(200_000) + 0.5)[:, None] / 1e5 - train for train in (a, b)]
    first, second = (np.where(lag > 0, np.exp(-lag / tau), 0).sum(axis=1) for lag in lags)
    expected = math.sqrt(2 / tau * np.sum((first - second) ** 2) / 1e5)
    assert sb.van_rossum([a, b], tau)[0, 1] == pytest.approx(expected, rel=1e-6)


def test_many_trials_far_from_time_zero(instruction_set):
    population = [
        [train + 5000 for train in trial] for trial in oracles.random_population(70, 2, 3)
    ]
    tau, mixing = [0.001, 0.1], [0.3]
    found = sb.van_rossum(population, tau, mixing, threads=1)
    np.testing.assert_allclose(found**2, squares(population, population, tau, mixing), 0, 1e-9)
    with sb.use_instruction_set(sb.build_info().instruction_sets[0]):
        np.testing.assert_array_equal(found, sb.van_rossum(population, tau, mixing, threads=2))


@pytest.mark.parametrize("tau", [0, 1e-3, 1, math.inf])
def test_one_spike_against_none_is_one(tau):
    assert sb.van_rossum([[0.3], []], tau)[0, 1] == 1
    assert sb.van_rossum([[[0.3], []], [[], []]], tau, 0.25)[0, 1] == 1


@pytest.mark.parametrize("spikes", [5, 5000])
def test_identical_trains_are_at_exactly_zero(spikes):
    response = oracles.random_population(1, 3, spikes)[0]
    assert not sb.van_rossum([response] * 3, [1e-4, 0.01, 1, 100], [0, 0.5, 1]).any()


def test_bad_parameters():
    with pytest.raises(ValueError, match="tau must be non-negative"):
        sb.van_rossum([[0.1]], -1)
    with pytest.raises(ValueError, match="mixing must be between 0 and 1"):
        sb.van_rossum([[0.1]], 1, 2)
