import numpy as np
import pandas as pd
import pytest

import spikebits as sb

QUICK = {"q": [0, 16], "k": [0, 2], "permutations": 19}


@pytest.fixture(scope="module")
def trials():
    models = {9: sb.simulate.rate(), 3: sb.simulate.latency(), 10: sb.simulate.phase()}
    return sb.simulate.recording(8, models=models | {1: models[9], 2: models[3]}, rng=0)


def test_pairs_and_all(trials):
    three = trials.select(units=[9, 3, 10])
    pairs = sb.analyze(three, units="pairs", rng=0, **QUICK)
    assert pairs["unit"].tolist() == ["3+9", "3+10", "9+10"]
    direct = sb.metric_information(three.select(units=[3, 10]), q=16, k=1)
    assert sb.analyze(three, units="pairs", q=16, k=1)["raw_bits"][1] == direct.raw_bits
    together = sb.analyze(three, units="all", **QUICK)
    assert together[["unit", "n_units"]].to_numpy().tolist() == [["3+9+10", 3]]


def test_a_row_depends_on_neither_order_nor_company_nor_threads(trials):
    methods = ["metric", "timing", "identity"]
    every = sb.analyze(trials, methods, "pairs", rng=1, threads=2, **QUICK)
    one = sb.analyze(trials, methods, np.array([[10, 3]]), rng=1, threads=1, **QUICK)
    expected = every[every["unit"] == "3+10"].reset_index(drop=True)
    own = every.columns.drop(["p_adjusted", "p_refined", "permutations_refined"])
    pd.testing.assert_frame_equal(one[own], expected[own], check_exact=True)
    mixed = sb.analyze(trials, units=[(3, 9), [3], 9], rng=1, **QUICK)
    assert (
        mixed["bits"][1:].tolist() == sb.analyze(trials, units=[3, 9], rng=1, **QUICK).bits.tolist()
    )


def test_a_group_uses_the_trials_that_its_members_share():
    observed = np.ones((20, 3), bool)
    observed[:4, 0] = observed[-6:, 1] = observed[4:, 2] = False
    trains = [[np.linspace(0.1, 0.4, count)] * 3 for count in [1, 5] * 10]
    partial = sb.Trials(trains, ["a", "b"] * 10, observed=observed)
    table = sb.analyze(partial, units=[(0, 1), (0, 2)], rng=0, **QUICK)
    assert (table["trials"].tolist(), table["raw_bits"][0]) == ([10, 0], pytest.approx(1))
    assert table["notes"][1] == "observed together in no trial"


@pytest.mark.parametrize(
    ("options", "statuses", "reason"),
    [
        ({"methods": "identity"}, ["skipped", "ok"], "at least 2 units"),
        ({"metric": "interval"}, ["ok", "skipped"], "one unit at a time"),
    ],
)
def test_a_mixed_run_skips_what_a_method_cannot_take(trials, options, statuses, reason):
    table = sb.analyze(trials, units=[3, (3, 9)], rng=0, **QUICK, **options)
    assert table["status"].tolist() == statuses
    assert reason in table["notes"][statuses.index("skipped")]


def test_too_many_pairs_are_refused():
    many = sb.Trials([[[0.1]] * 317] * 4, [0, 0, 1, 1])
    with pytest.raises(ValueError, match="317 units make 50,086 pairs"):
        sb.analyze(many, units="pairs")


@pytest.mark.parametrize(
    ("option", "advice"), [("labels", "with_labels"), ("distances", "one unit")]
)
def test_options_of_a_single_analysis_are_refused(trials, option, advice):
    with pytest.raises(TypeError, match=advice):
        sb.analyze(trials, "timing", **{option: np.zeros(32)})
