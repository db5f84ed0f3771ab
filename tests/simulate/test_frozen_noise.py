import numpy as np
import pytest

import spikebits as sb


def test_true_values():
    model = sb.simulate.frozen_noise()
    found = [model.total_entropy, model.noise_entropy, model.bits_per_second, model.efficiency]
    assert found == pytest.approx([116.847762, 71.216081, 45.631681, 0.390523], abs=1e-6)
    found = [model.bits_per_spike, model.single_spike_bits, model.firing_rate]
    assert found == pytest.approx([1.629703, 1.338945, 28], abs=1e-6)


@pytest.mark.parametrize("order", [1, 2, 6])
def test_every_pattern_has_exactly_its_share(order):
    stimulus = sb.simulate.frozen_noise(order=order).stimulus
    found = sb.count_words(np.resize(stimulus, 4**order + order - 1), order)
    assert len(found) == 2**order
    assert np.array_equal(found.counts, 3 ** (~found.words).sum(1))


def test_spikes_fall_in_their_own_bins():
    model = sb.simulate.frozen_noise(on=1, off=0)
    assert (model.sample(20, rng=0).bin(0.005) == model.stimulus).all()
