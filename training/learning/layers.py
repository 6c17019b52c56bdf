"""A network's weights as floats: new ones, a smaller network's grown, and back to integers."""

from typing import NamedTuple

import numpy as np

from ...common.errors import KeelbackError
from ...engine.compiled.network import Network, check_shape
from ...engine.core.eval.architecture import (
    BIAS_INPUT,
    HIDDEN_ONE,
    INPUTS,
    MAX_KING_BUCKETS,
    MAX_PIECES,
    OUTPUT_ONE,
)

FIRST_HIDDEN_SPREAD = 0.04
FIRST_HIDDEN_BIAS = 0.15  # so that every neuron starts out alive


class Layers(NamedTuple):
    """Laid out as in a `Network`."""

    hidden: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray

    def quantised(self) -> Network:
        return Network(
            np.round(self.hidden * HIDDEN_ONE).astype(np.int16),
            np.round(self.output * OUTPUT_ONE).astype(np.int16),
            np.round(self.output_bias * HIDDEN_ONE * OUTPUT_ONE).astype(np.int32),
        )


def random_layers(width: int, king_buckets: int, output_buckets: int, seed: int) -> Layers:
    """The buckets start out the same, so they agree on what each neuron is for."""
    check_shape(width, king_buckets, output_buckets)
    random = np.random.default_rng(seed)
    hidden = random.normal(0, FIRST_HIDDEN_SPREAD, (1, INPUTS + 1, width))
    hidden[:, BIAS_INPUT] = FIRST_HIDDEN_BIAS
    output = random.normal(0, width**-0.5, (1, 2, width))
    return Layers(
        hidden.repeat(king_buckets, 0), output.repeat(output_buckets, 0), np.zeros(output_buckets)
    )


def grown(
    network: Network, width: int, king_buckets: int, output_buckets: int, seed: int
) -> Layers:
    """A network of at least this one's size, that starts out with the same scores.

    A new neuron has no say in the output yet, and a new bucket is a copy of the one that it is cut
    from. Scores differ only where a new bucket straddles two old ones.
    """
    for name, old, new in (
        ("width", network.width, width),
        ("number of king buckets", network.king_buckets, king_buckets),
        ("number of buckets", network.output_buckets, output_buckets),
    ):
        if new < old:
            raise KeelbackError(f"a network can only grow: its {name} is {old}, more than {new}")
    hidden, output, _ = random_layers(width, king_buckets, output_buckets, seed)
    kings = _origins(network.king_buckets, king_buckets, MAX_KING_BUCKETS)
    outputs = _origins(network.output_buckets, output_buckets, MAX_PIECES)
    hidden[..., : network.width] = network.hidden[kings] / HIDDEN_ONE
    output.fill(0)
    output[..., : network.width] = network.output[outputs] / OUTPUT_ONE
    return Layers(hidden, output, network.output_bias[outputs] / HIDDEN_ONE / OUTPUT_ONE)


def _origins(old: int, new: int, cases: int) -> list[int]:
    """For each new bucket, the old one of its last case. Buckets share the cases out in order."""
    return list({case * new // cases: case * old // cases for case in range(cases)}.values())
