import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

import spikebits as sb
from spikebits.batch.adjustment import benjamini_hochberg

QUICK = {"permutations": 19, "confidence": None, "rng": 0, "threads": 1}


def population(tuned, untuned, n_trials=40):
    rates = np.full((n_trials, tuned + untuned), 3.0)
    rates[::2, :tuned] = 25
    counts = np.random.default_rng(0).poisson(rates)
    trains = [[np.linspace(0.1, 0.4, count) for count in trial] for trial in counts]
    return sb.Trials(trains, [0, 1] * (n_trials // 2), (0, 0.5))


@given(st.lists(st.floats(0, 1) | st.just(np.nan) | st.just(0.5), max_size=30))
def test_the_adjustment_is_scipys_with_gaps_left_out(values):
    p = np.array(values, float)
    tested, adjusted = ~np.isnan(p), benjamini_hochberg(p)
    np.testing.assert_allclose(adjusted[tested], false_discovery_control(p[tested]), atol=1e-300)
    assert np.isnan(adjusted[~tested]).all()


def test_one_tuned_unit_among_many_gets_just_enough_permutations():
    trials = population(1, 99)
    table = sb.analyze(trials, "count", **QUICK)
    first = table.iloc[0]
    assert (first["p_value"], first["permutations"]) == (1 / 20, 19)
    assert (first["p_refined"], first["permutations_refined"]) == (1 / 2000, 1999)
    assert table.query("p_adjusted <= 0.05")["unit"].tolist() == [0]
    assert (table["p_refined"].notna() == (table["p_value"] == 1 / 20)).all()
    best = table["p_refined"].fillna(table["p_value"])
    np.testing.assert_allclose(table["p_adjusted"], false_discovery_control(best))
    assert sb.analyze(trials, "count", [0], **QUICK)["bits"][0] == first["bits"]


def test_rows_that_already_survive_cost_nothing_more_and_methods_are_apart(performed):
    table = sb.analyze(population(4, 4), ["count", "metric"], q=0, **QUICK | {"permutations": 999})
    assert {task.stage for task in performed} == {0}
    assert table["p_adjusted"][:8].tolist() == pytest.approx([0.002] * 8)


def test_an_exact_p_value_is_not_refined(performed):
    sb.analyze(population(1, 9, n_trials=4), "count", **QUICK)
    assert {task.stage for task in performed} == {0}
