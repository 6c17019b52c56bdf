import numpy as np
import pytest

from keelback.engine.core.eval.architecture import BIAS_INPUT, HIDDEN_ONE, OUTPUT_ONE
from keelback.training.learning.layers import grown
from keelback.training.rounding import with_output_rounded

from support.boards import board_of_sample, plain_network_output, random_network


@pytest.fixture
def layers():
    """Its neurons are mostly on, and each bucket's weights all round the same way."""
    layers = grown(random_network(64, 8), 64, 1, 8, seed=1)
    layers.hidden[:] = np.round(layers.hidden * HIDDEN_ONE / 5) / HIDDEN_ONE
    layers.hidden[:, BIAS_INPUT] = 1
    layers.output[::2] += 0.4 / OUTPUT_ONE
    layers.output[1::2] -= 0.4 / OUTPUT_ONE
    return layers


def test_the_biases_take_back_most_of_what_rounding_changes(layers, data):
    def outputs(weights):
        boards = map(board_of_sample, data.held_out[::20])
        return np.array([plain_network_output(*weights, board) for board in boards])

    def error(network):
        return abs(outputs(grown(network, 64, 1, 8, seed=1)) - outputs(layers)).mean()

    mended = with_output_rounded(layers, data.held_out).quantised()
    assert error(mended) < error(layers.quantised()) / 10


def test_a_bucket_with_no_sample_keeps_its_bias(layers, data):
    rounded = with_output_rounded(layers, data.held_out[data.held_out["count"] > 28])
    assert np.flatnonzero(rounded.output_bias != layers.output_bias).tolist() == [7]
