from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import spikebits as sb
from spikebits.surrogates import exchange, jitter, poisson


@st.composite
def recordings(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    shape = draw(st.integers(1, 6)), draw(st.integers(1, 3))
    counts = rng.poisson(draw(st.sampled_from([0, 1, 6])), shape)
    trains = [[rng.uniform(-0.1, 0.4, count) for count in row] for row in counts]
    if draw(st.booleans()):
        trains = [[np.floor(train * 1000) / 1000 for train in row] for row in trains]
    labels = rng.integers(0, 2, shape[0]) if draw(st.booleans()) else None
    return sb.Trials(trains, labels, (-0.1, 0.4), observed=rng.random(shape) < 0.8)


def pools(trials):
    """The spikes of each class and unit, and of each unobserved train."""
    found = Counter()
    for time, train in zip(trials.times, trials.train_of_spike(), strict=True):
        trial, unit = divmod(train, trials.n_units)
        label = None if trials.labels is None else trials.labels[trial]
        found[label, unit, None if trials.observed[trial, unit] else trial, time] += 1
    return found


@given(recordings())
def test_exchange_and_poisson_keep_what_they_promise(trials):
    exchanged = exchange(trials, rng=0)
    assert pools(exchanged) == pools(poisson(trials, rng=0)) == pools(trials)
    assert (exchanged.counts() == trials.counts()).all()


@given(recordings(), st.sampled_from([0.0125, 0.02, 0.03, 2.0]))
def test_jitter_keeps_the_counts_of_its_intervals_and_unobserved_trains(trials, width):
    moved = jitter(trials, width, rng=0)
    assert (moved.bin(width) == trials.bin(width)).all()
    unobserved = ~trials.observed.ravel()[trials.train_of_spike()]
    assert (moved.times[unobserved] == trials.times[unobserved]).all()


def test_every_exchange_is_equally_likely():
    trials, rng = sb.Trials([[0.1, 0.2], [0.3, 0.4]]), np.random.default_rng(0)
    seen = Counter(tuple(exchange(trials, rng=rng)[0]) for _ in range(600))
    assert len(seen) == 6
    assert stats.chisquare(list(seen.values())).pvalue > 0.01


def test_poisson_counts_have_a_fano_factor_of_one():
    counts = poisson(sb.simulate.latency().sample(1000, rng=0), rng=0).counts()
    assert counts.var() / counts.mean() == pytest.approx(1, abs=0.07)


def test_jitter_is_uniform_in_a_short_last_interval():
    trials = sb.Trials([[0.45]] * 2000, window=(0, 0.5))
    assert stats.kstest(jitter(trials, 0.2, rng=0).times, "uniform", (0.4, 0.1)).pvalue > 0.01


def test_jitter_keeps_a_window_that_was_not_stated():
    trials = sb.Trials([[-0.0312, 0.1234567, 0.4]])
    assert jitter(trials, 0.1, rng=0).window == trials.window


@pytest.mark.parametrize("rate", [1000, 30000, 24414.0625])
@pytest.mark.parametrize(
    "store",
    [lambda t: t, np.float32, lambda t: t.round(6), lambda t: (t + 5000) - 5000],
    ids=["exact", "single", "microseconds", "aligned"],
)
def test_jitter_stays_on_the_sampling_grid(rate, store):
    ticks = np.random.default_rng(0).integers(0, int(rate / 2), (100, 10))
    trials = sb.Trials(store((ticks + 0.5) / rate), window=(0, 0.5))
    moved = jitter(trials, 0.02, rng=0).times * rate - 0.5
    assert abs(moved - moved.round()).max() < 0.05
    assert len(np.unique(moved.round())) == pytest.approx(len(np.unique(ticks)), rel=0.06)


def test_jitter_reaches_every_tick_of_its_interval_alike():
    trials = sb.Trials([[0.011]] * 2000, window=(0, 0.02))
    ticks = jitter(trials, 0.005, resolution=0.001, rng=0).times * 1000
    values, counts = np.unique(ticks.round(6), return_counts=True)
    assert values.tolist() == [10, 11, 12, 13, 14]
    assert stats.chisquare(counts).pvalue > 0.01


def test_trials_cut_between_ticks_keep_their_own_grids():
    rng = np.random.default_rng(0)
    offsets = rng.uniform(0, 0.001, (30, 1))
    trials = sb.Trials(rng.integers(0, 499, (30, 10)) / 1000 + offsets, window=(0, 0.5))
    ticks = 1000 * (jitter(trials, 0.02, rng=0).times.reshape(30, 10) - offsets)
    assert abs(ticks - ticks.round()).max() < 1e-6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"width": 0}, "width must be"),
        ({"width": np.nan}, "width must be"),
        ({"width": 0.001}, "would move none"),
        ({"width": 0.1, "resolution": 0.0007}, "do not lie on a grid"),
    ],
)
def test_jitter_refuses(options, message):
    with pytest.raises(ValueError, match=message):
        jitter([[0.001, 0.002, 0.005]], **options)
