import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spikebits as sb

train = st.lists(st.integers(-10, 30).map(lambda tick: tick / 10), max_size=6)
recordings = st.integers(2, 3).flatmap(
    lambda units: st.lists(st.lists(train, min_size=units, max_size=units), min_size=1, max_size=5)
)


def as_lists(trials):
    return [[train.tolist() for train in trial] for trial in trials]


@given(recordings)
def test_keeps_every_spike_in_the_window_sorted(nested):
    expected = [[sorted(t for t in train if 0 <= t < 2) for train in trial] for trial in nested]
    trials = sb.Trials(nested, window=(0, 2))
    assert as_lists(trials) == expected
    assert trials.counts().tolist() == [[len(train) for train in trial] for trial in expected]
    assert as_lists(sb.Trials(nested).select(window=(0, 2))) == expected
    assert as_lists(trials.select(units=[1, 0], trials=[-1])) == [expected[-1][1::-1]]


@given(recordings)
def test_flat_spikes_in_any_order_give_the_same_trials(nested):
    trials = sb.Trials(nested)
    order = np.random.default_rng(0).permutation(trials.times.size)
    trial, unit = np.divmod(trials.train_of_spike()[order], trials.n_units)
    flat = sb.Trials.from_spikes(
        trials.times[order], trial, unit, n_trials=len(trials), n_units=trials.n_units
    )
    assert as_lists(flat) == as_lists(trials)


@pytest.mark.parametrize(
    "trains",
    [
        np.array([[2, 1], [3, 4]]),
        np.array([[[2, 1]], [[3, 4]]], dtype=">f4"),
        np.array([[2, 0, 1], [3, 0, 4.0]])[:, ::2],
        np.ma.masked_invalid([[2, 1, np.nan], [3, np.nan, 4]]),
        [pd.Series([2, 1], index=[5, 6]), (3, 4)],
        pd.Series([[2, 1], [3, 4]], index=["x", "y"]),
        (iter(train) for train in [[2, 1], [3, 4]]),
        np.array([[2000, 1000], [3000, 4000]], dtype="timedelta64[ms]"),
    ],
)
def test_forms_of_trains(trains):
    assert [train.tolist() for train in sb.Trials(trains)] == [[1, 2], [3, 4]]


def test_units_are_converted_never_stripped():
    import neo
    import pint
    import quantities

    ms = pint.UnitRegistry().ms
    for trains, options in [
        ([neo.SpikeTrain([100, 300], units="ms", t_stop=500)], {}),
        ([[100 * quantities.ms, 0.3 * quantities.s]], {}),
        ([np.array([100, 300]) * ms], {"time_unit": "us"}),
        ([[100, 300]], {"time_unit": "ms"}),
        ([[3000, 9000]], {"time_unit": 1 / 30000}),
    ]:
        trials = sb.Trials(trains, window=(0, 500 * ms), **options)
        np.testing.assert_allclose(trials[0], [0.1, 0.3])
        assert trials.window == (0, 0.5)
    with pytest.raises(ValueError, match="cannot be converted"):
        sb.Trials([[1, 2] * quantities.mV])


@pytest.mark.parametrize(
    ("duration", "window"), [(500, (0, 0.5)), (50, (0, 0.05)), (200, (0, 2)), (500, None)]
)
def test_milliseconds_read_as_seconds_are_refused(duration, window):
    trains = np.random.default_rng(0).uniform(0, duration, (20, 10))
    with pytest.raises(ValueError, match="look like milliseconds"):
        sb.Trials(trains, np.arange(20) % 2, window)
    assert len(sb.Trials(trains, np.arange(20) % 2, window, time_unit="s")) == 20


def test_a_window_in_milliseconds_is_refused():
    with pytest.raises(ValueError, match=r"window \(100, 300\) looks like milliseconds"):
        sb.Trials([[0.1, 0.2], [0.4]], window=(100, 300))


@pytest.mark.parametrize(
    ("trains", "window"),
    [
        ([[], []], (0, 1)),
        ([[0.1, 0.2], [0.3]], (5, 6)),
        ([[1.0, 9.5], [4.0]], (0, 0.01)),
        ([[0.5, 1800, 3600]], (0, 0.5)),
        ([np.arange(0, 300, 0.2)] * 2, (0, 0.1)),
        ([[10, 250], [120]], (0, 300)),
    ],
)
def test_silent_units_quiet_windows_and_long_trials_are_fine(trains, window):
    assert sb.Trials(trains, window=window).window == window


def test_default_window_includes_the_last_spike():
    trials = sb.Trials([[-0.2, 0.7], []])
    assert trials.window == (-0.2, math.nextafter(0.7, 1))
    assert trials.bin(0.1)[0, 0].tolist() == [1, 0, 0, 0, 0, 0, 0, 0, 0, 1]


def test_bins_are_right_on_their_edges():
    assert (sb.Trials([np.arange(1000) / 1000], window=(0, 1)).bin(0.001) == 1).all()
    assert sb.Trials([[]], window=(0, 0.07)).bin(0.01).shape == (1, 1, 7)
    assert sb.Trials([[0.24]], window=(0, 0.25)).bin(0.1).tolist() == [[[0, 0, 1]]]


def test_align_is_right_on_window_and_bin_edges():
    ticks = np.arange(3_600_000, 3_601_000)
    events = ticks[:400] / 1000
    trials = sb.Trials([[ticks / 1000, []]], unit_ids=["a", "b"]).align(events, (0.1, 0.3))
    assert (trials.counts() == [200, 0]).all()
    assert (trials.bin(0.001)[:, 0] == 1).all()
    assert trials.unit_ids.tolist() == ["a", "b"]


def test_align_marks_trials_past_the_recording():
    trials = sb.Trials([[1.0, 9.9]], window=(0, 10)).align([0.2, 5, 9.8], (-0.5, 0.5), [*"abc"])
    assert trials.observed.ravel().tolist() == [False, True, False]
    assert trials.labels.tolist() == [*"abc"]


def test_selection_carries_labels_tables_and_observation():
    trials = sb.Trials(
        [[[0.1], [0.2]], [[0.3], []], [[], [0.4]]],
        ["a", "b", "a"],
        unit_ids=[7, 9],
        observed=[[1, 1], [1, 1], [1, 0]],
        trial_table=pd.DataFrame({"block": [1, 2, 3]}),
        unit_table={"depth": [10.0, 20.0]},
    ).select(9, labels="a")
    assert trials.trial_table["block"].tolist() == [1, 3]
    assert trials.unit_table["depth"].to_dict() == {9: 20.0}
    assert trials.observed.tolist() == [[True], [False]]


def test_is_immutable_and_independent_of_its_input():
    times, labels = np.array([0.1, 0.2]), np.array([1])
    original = sb.Trials([times], labels)
    times[0] = labels[0] = 5
    for trials in (original, pickle.loads(pickle.dumps(original))):
        assert (trials[0].tolist(), trials.labels.tolist()) == ([0.1, 0.2], [1])
        for array in (trials[0], trials.times, trials.offsets, trials.labels, trials.observed):
            assert not array.flags.writeable
        with pytest.raises(AttributeError):
            trials.labels = None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0.1], [0.2, math.nan]],), "trial 1, unit 0 has a spike time of NaN"),
        (([[math.inf]], None, (0, 1)), "must be finite"),
        (([[0.1], [0.2]], [1]), "1 labels for 2 trials"),
        (([[0.1], [0.2]], [1, math.nan]), "no value for trial 1"),
        (([[0.1], [0.2]], pd.array(["a", None])), "no value for trial 1"),
        (([[0.1], [0.2]], [(1, 2), (3, 4)]), "one number or string"),
        (([[[0.1], [0.2]], [0.3]],), "trial 1 has 1 unit"),
        (([0.1, 0.2],), "single train as"),
        (([["0.1"]],), "real numbers"),
        (([[True, False]],), "raster"),
        (([np.array([True, False])],), "raster"),
        ((pd.DataFrame([[0.1, 0.2]]),), "trains"),
        (([],), "no trial"),
        (("file.csv",), "got str"),
        (([[0.1]], None, (1, 0)), "start < stop"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sb.Trials(*arguments)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"units": [3]}, "no unit 3"),
        ({"labels": "z"}, "no label 'z'"),
        ({"trials": [5]}, "positions below 2"),
        ({"trials": [False, False]}, "no trial"),
        ({"window": (0, 2)}, "no spikes were kept"),
    ],
)
def test_bad_selection(options, message):
    with pytest.raises(ValueError, match=message):
        sb.Trials([[0.1], [0.2]], ["a", "b"], (0, 1)).select(**options)
