import numpy as np
import pytest

from keelback.engine.core.eval.architecture import BIAS_INPUT
from keelback.training import splitting
from keelback.training.learning.layers import grown

from support.boards import board_of_sample, plain_network_output, random_network

IDLE, BUSY = 5, 9
MIDDLEGAME, OTHER_STAGES = np.s_[8:16], np.r_[0:8, 16:24]


@pytest.fixture
def layers():
    """Its neurons have much the same say, but for two in the middlegame."""
    layers = grown(random_network(64, 24, king_buckets=24), 64, 24, 24, seed=1)
    layers.hidden[:] /= 5
    layers.hidden[:, BIAS_INPUT], layers.output[:] = 0.5, 0.01
    layers.hidden[MIDDLEGAME, BIAS_INPUT, IDLE] = -3
    layers.output[..., BUSY] = 0.025
    return layers


def test_an_idle_neuron_becomes_half_of_the_busiest_in_its_stage_alone(layers, data):
    split = splitting.with_neurons_split(layers, data.held_out, seed=1)
    assert np.array_equal(split.hidden[OTHER_STAGES], layers.hidden[OTHER_STAGES])
    assert np.flatnonzero((split.hidden != layers.hidden).any(axis=(0, 1))).tolist() == [IDLE, BUSY]
    halves = split.hidden[MIDDLEGAME][..., [IDLE, BUSY]]
    assert np.allclose(halves.mean(axis=-1), layers.hidden[MIDDLEGAME][..., BUSY])
    assert np.diff(halves).std() == pytest.approx(2 * splitting.SPREAD, rel=0.1)
    for board in map(board_of_sample, data.held_out[::40]):
        before = plain_network_output(*layers, board)
        assert plain_network_output(*split, board) == pytest.approx(before, abs=0.001)


def test_a_stage_with_no_samples_is_left_alone(layers, data):
    openings = data.held_out[data.held_out["count"] > 24]
    split = splitting.with_neurons_split(layers, openings, seed=1)
    assert len(openings)
    assert np.array_equal(split.hidden, layers.hidden)


def test_the_new_neurons_of_a_wider_network_are_halves_of_the_old(data):
    wider = grown(random_network(64, 8), 128, 1, 8, seed=1)
    split = splitting.with_neurons_split(wider, data.held_out, seed=1)
    assert split.output.any(axis=(0, 1)).all()
    assert np.allclose(split.output.sum(axis=-1), wider.output.sum(axis=-1))
