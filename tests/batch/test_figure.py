import numpy as np
import pytest
from studies import write_session

import spikebits as sb
from spikebits.batch import outputs
from spikebits.batch.figure import draw_figure


def test_many_units_get_an_overview_and_panels_for_the_best(tmp_path, monkeypatch):
    models = {unit: sb.simulate.null() for unit in range(20)}
    tuned = {3: (5, 5, 5, 90), 11: (2, 30, 90, 200), 15: (5, 5, 90, 90), 17: (2, 2, 50, 200)}
    models |= {unit: sb.simulate.rate(rates=rates) for unit, rates in tuned.items()}
    trials = sb.simulate.recording(16, models=models, rng=0)
    figures = []
    monkeypatch.setattr(outputs, "figure_png", lambda run: figures.append(draw_figure(run)) or b"")
    table = sb.analyze(trials, q=[0, 1], out=tmp_path)
    overview, *panels = figures[0].axes
    # Four, three, two equal and two unequal groups of classes can be told apart.
    assert [ax.get_title() for ax in panels[::3]] == ["Unit 11", "Unit 17", "Unit 15", "Unit 3"]
    drawn = np.concatenate([line.get_ydata() for line in overview.lines[1:]])
    assert sorted(drawn) == sorted(table["bits"])


def test_a_file_removed_during_the_run_costs_only_the_figure(tmp_path):
    files = [write_session(tmp_path / name, n_units=1) for name in ("a.csv", "b.csv")]
    with pytest.warns(UserWarning, match="figure could not be drawn.*no such file"):
        sb.analyze(
            files, "count", out=tmp_path / "o", progress=lambda _: files[0].unlink(missing_ok=True)
        )
    assert sb.load_results(tmp_path / "o").table["status"].tolist() == ["ok", "ok"]
