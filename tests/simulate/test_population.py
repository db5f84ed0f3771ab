import numpy as np
import pytest
from scipy import special, stats

from spikebits import simulate

ANGLES = np.arange(4) * np.pi / 2


def rates(times):
    """The documented rate of the default model with three units: classes × units × times."""
    gain = 1 + 0.5 * np.cos(ANGLES[:, None] - np.arange(3) * 2 * np.pi / 3)
    return 10 * gain[..., None] * (1 + 0.4 * np.cos(8 * np.pi * times - ANGLES[:, None, None]))


def test_spikes_and_bits_follow_the_documented_rates():
    model = simulate.population(3)
    trials = model.sample(1500, rng=1)
    counts, means = trials.bin(0.005), 0.005 * rates(np.arange(0.0025, 0.5, 0.005))
    found = np.array([counts[trials.labels == label].sum(0) for label in range(4)])
    assert np.mean((found - 1500 * means) ** 2 / (1500 * means)) == pytest.approx(1, abs=0.12)
    posterior = special.softmax(np.einsum("tub,cub->tc", counts, np.log(means)), axis=1)
    assert 2 - stats.entropy(posterior, base=2, axis=1).mean() == pytest.approx(
        model.bits, abs=0.02
    )


def test_without_timing_it_is_a_labelled_line_and_without_tuning_a_phase_code():
    flat = simulate.population(2, depth=0)
    lines = simulate.labelled_line(rates=[(15, 5), (10, 10), (5, 15), (10, 10)])
    assert flat.bits == pytest.approx(lines.bits, abs=4 * flat.bits_error)
    assert (flat.count_bits, flat.pooled_bits) == pytest.approx((lines.bits, 0), abs=1e-9)
    untuned = simulate.population(2, tuning=0, depth=0.6)
    assert untuned.bits == pytest.approx(0.95022, abs=4 * untuned.bits_error)
    assert untuned.count_bits == 0


@pytest.mark.parametrize("n_units", [1, 100])
def test_any_size(n_units):
    assert simulate.population(n_units, tuning=1).sample(2, rng=0).n_units == n_units


@pytest.mark.parametrize("options", [{"n_units": 0}, {"tuning": 1.5}, {"rate": -1}, {"depth": 2}])
def test_refuses(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        simulate.population(**options)
