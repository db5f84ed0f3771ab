import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spikebits as sb

STAM = """# two classes, listed out of order
datafile=C:\\elsewhere\\old.stad;
site=1; label=cell a; recording_tag=episodic; time_scale=1; time_resolution=0.001;
category=1; label=salt;
category=2; label=sour mix;
trace=1; catid=2; trialid=1; siteid=1; start_time=0; end_time=2;
trace=2; catid=1; trialid=10; siteid=1; start_time=0; end_time=3;
trace=3; catid=1; trialid=2; siteid=1; start_time=-1; end_time=2;
"""
STAD = "0.5 1.5 2\n\n-0.5 0.25\n"


@pytest.fixture
def read(tmp_path):
    def run(stam=STAM, stad=STAD, name="a.stam", **options):
        (tmp_path / "a.stam").write_bytes(stam.encode())
        (tmp_path / "a.stad").write_bytes(stad.encode())
        return sb.read(tmp_path / name, **options)

    return run


@pytest.mark.parametrize("name", ["a.stam", "a.stad"])
@pytest.mark.parametrize(("bom", "end"), [("", "\n"), ("\ufeff", "\r\n"), ("", " \r")])
def test_trials_are_in_order_of_category_and_trial(read, name, bom, end):
    trials = read(bom + STAM.replace("\n", end), bom + STAD.replace("\n", end), name)
    assert [train.tolist() for train in trials] == [[0.25], [], [0.5, 1.5]]
    assert trials.labels.tolist() == ["salt", "salt", "sour mix"]
    assert trials.trial_table["trial"].tolist() == [2, 10, 1]
    assert (trials.window, trials.unit_ids.tolist()) == ((0, 2), ["cell a"])


def test_time_scale_applies_to_spikes_and_span(read):
    trials = read(STAM.replace("time_scale=1", "time_scale=0.001"))
    assert (trials.times.tolist(), trials.window) == ([0.00025, 0.0005, 0.0015], (0, 0.002))


def test_a_missing_or_short_trace_is_not_observed(read):
    second = "site=2; label=b;\ntrace=4; catid=2; trialid=1; siteid=2; start_time=0; end_time=2;\n"
    trials = read(STAM + second, STAD + "0.75\n")
    assert trials.observed.tolist() == [[True, False], [True, False], [True, True]]
    assert trials[2][1].tolist() == [0.75]
    assert read(window=(0, 3)).observed.ravel().tolist() == [False, True, False]


def test_categories_with_one_label_stay_apart(read):
    assert read(STAM.replace("sour mix", "salt")).labels[-1] == "salt (category 2)"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"window": (0, 4)}, "recorded span is -1 to 3"),
        ({"time_unit": "ms"}, "conflicts with time_scale"),
        ({"stad": STAD.replace("\n\n", "\n")}, "2 lines.*3 traces"),
        ({"stad": "\n" + STAD}, "4 lines.*3 traces"),
        ({"stad": STAD.replace("0.25", "NaN")}, "a.stad, line 3: 'NaN'"),
        ({"stad": STAD.replace(".", ",")}, "line 1: '0,5'"),
        ({"stam": STAM.replace("episodic", "continuous")}, "line 3.*continuous"),
        ({"stam": STAM.replace("trialid=10", "trialid=2")}, "traces 2 and 3"),
        ({"stam": STAM.replace("catid=2; ", "")}, "line 6.*no catid"),
    ],
)
def test_faults_are_named(read, change, message):
    with pytest.raises(ValueError, match=message):
        read(**change)


def test_the_data_file_is_sought_beside_the_description(tmp_path):
    (tmp_path / "a.stam").write_text(STAM)
    with pytest.raises(FileNotFoundError, match=r"a\.stad or old\.stad"):
        sb.read(tmp_path / "a.stam")
    (tmp_path / "old.stad").write_text(STAD)
    assert sb.read(tmp_path / "a.stam").times.tolist() == [0.25, 0.5, 1.5]


@pytest.mark.parametrize(
    ("name", "classes", "repeats", "units", "span", "spikes", "silent"),
    [
        ("taste", 4, 16, 1, (10, 20), 8122, 0),
        ("drift", 6, 40, 1, (0, 0.475), 2342, 27),
        ("phase", 4, 64, 2, (0, 0.947), 4567, 7),
        ("phase_small", 4, 4, 2, (0, 0.947), 325, 0),
        ("synth", 4, 20, 1, (0, 1), 1599, 0),
        ("inforate_uni", 128, 1, 1, (0, 8), 41063, 0),
        ("inforate_rep", 1, 128, 1, (0, 8), 40323, 0),
    ],
)
def test_the_toolkits_recordings(shared, name, classes, repeats, units, span, spikes, silent):
    trials = sb.read(shared / "reference" / "statoolkit" / "data" / f"{name}.stam")
    assert np.unique(trials.labels, return_counts=True)[1].tolist() == [repeats] * classes
    assert trials.window == pytest.approx(span, abs=5e-4)
    assert (trials.n_units, trials.times.size) == (units, spikes)
    assert np.count_nonzero(trials.counts() == 0) == silent


def test_trials_have_the_positions_that_golden_values_use(shared):
    folder = shared / "reference" / "statoolkit"
    cases = json.loads((folder / "golden" / "distances.json").read_text())["cases"]
    assert cases
    for case in cases:
        window = (case["start_time"], case["end_time"])
        trials = sb.read(folder / "data" / f"{case['dataset']}.stam", window=window)
        counts = trials.counts()[case["trials"]]
        expected = np.reshape(case["spike_counts"], (len(counts), -1))
        assert counts.sum(1).tolist() == expected.sum(1).tolist()


@given(
    recording=st.dictionaries(
        st.tuples(st.integers(1, 3), st.integers(1, 12), st.integers(1, 2)),
        st.lists(st.integers(0, 99_999), max_size=4),
        min_size=1,
    )
)
def test_round_trip(tmp_path_factory, recording):
    stam = "".join(f"site={site}; label=cell; time_scale=0.00001;\n" for site in (1, 2))
    stam += "".join(
        f"trace={line}; catid={category}; trialid={trial}; siteid={site}; "
        "start_time=0; end_time=100000;\n"
        for line, (category, trial, site) in enumerate(recording, 1)
    )
    folder = tmp_path_factory.mktemp("trip")
    (folder / "a.STAM").write_text(stam)
    (folder / "a.STAD").write_text(
        "".join(" ".join(map(str, t)) + "\n" for t in recording.values())
    )
    trials = sb.read(folder / "a.STAM")
    ids = sorted({key[:2] for key in recording})
    assert trials.labels.tolist() == [str(category) for category, _ in ids]
    assert trials.unit_ids.tolist() == ["cell (site 1)", "cell (site 2)"]
    for position, key in enumerate(ids):
        for unit, train in enumerate(trials[position]):
            written = recording.get((*key, unit + 1))
            assert trials.observed[position, unit] == (written is not None)
            assert train.tolist() == [tick / 100_000 for tick in sorted(written or [])]
