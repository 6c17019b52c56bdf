"""A network's weights as floats: new ones, a smaller network's grown, and back to integers."""

import itertools
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ...common.errors import KeelbackError
from ...engine.compiled.network import DeepNetwork, Network, check_shape
from ...engine.core.board.bitboards import WHITE
from ...engine.core.eval.architecture import (
    BIAS_INPUT,
    FIRST,
    FIRST_ONE,
    HIDDEN_ONE,
    INPUTS,
    LATE_ONE,
    MAX_PIECES,
    MOST_LEAD,
    NEURON_ONE,
    OUTPUT_ONE,
    SECOND,
)
from ...engine.core.eval.nnue import king_bucket_of, output_bucket_of

FIRST_HIDDEN_SPREAD = 0.04
FIRST_HIDDEN_BIAS = 0.15  # so that every neuron starts out alive
FIRST_SMALL_BIAS = 0.2  # likewise
# The engine skips each aligned group of four products that are all zero. So a deep network's loss
# on a sample also has this, times the sum of the groups' Euclidean norms.
SPARSITY = 5e-6


class Layers(NamedTuple):
    """Laid out as in a `Network`."""

    hidden: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray

    def quantised(self) -> Network:
        return Network(*_rounded(self, ONES))


class DeepLayers(NamedTuple):
    """Laid out as in a `DeepNetwork`."""

    hidden: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray
    first: np.ndarray
    first_bias: np.ndarray
    second: np.ndarray
    second_bias: np.ndarray

    def quantised(self) -> DeepNetwork:
        return DeepNetwork(*_rounded(self, DEEP_ONES))


AnyLayers = Layers | DeepLayers

# The integer that stands for 1.0 in each field.
ONES = {"hidden": HIDDEN_ONE, "output": OUTPUT_ONE, "output_bias": HIDDEN_ONE * OUTPUT_ONE}
DEEP_ONES = {
    "hidden": HIDDEN_ONE,
    "output": LATE_ONE,
    "output_bias": NEURON_ONE * LATE_ONE,
    "first": FIRST_ONE,
    "first_bias": NEURON_ONE,
    "second": LATE_ONE,
    "second_bias": NEURON_ONE * LATE_ONE,
}


def _rounded(layers: AnyLayers, ones: dict[str, int]) -> list[np.ndarray]:
    return [
        np.round(values * ones[name]).astype(np.int32) for name, values in layers._asdict().items()
    ]


def random_layers(width: int, king_buckets: int, output_buckets: int, seed: int) -> Layers:
    """The buckets start out the same, so they agree on what each neuron is for."""
    check_shape(width, king_buckets, output_buckets, is_deep=False)
    random = np.random.default_rng(seed)
    hidden = random.normal(0, FIRST_HIDDEN_SPREAD, (1, INPUTS + 1, width))
    hidden[:, BIAS_INPUT] = FIRST_HIDDEN_BIAS
    output = random.normal(0, width**-0.5, (1, 2, width))
    return Layers(
        hidden.repeat(king_buckets, 0), output.repeat(output_buckets, 0), np.zeros(output_buckets)
    )


def random_deep_layers(width: int, king_buckets: int, output_buckets: int, seed: int) -> DeepLayers:
    check_shape(width, king_buckets, output_buckets, is_deep=True)
    random = np.random.default_rng([seed, 1])

    def weights(*shape: int) -> np.ndarray:
        return random.normal(0, shape[0] ** -0.5, (1, *shape)).repeat(output_buckets, 0)

    return DeepLayers(
        hidden=random_layers(width, king_buckets, output_buckets, seed).hidden,
        output=weights(SECOND),
        output_bias=np.zeros(output_buckets),
        first=weights(width, FIRST),
        first_bias=np.full((output_buckets, FIRST), FIRST_SMALL_BIAS),
        second=weights(2 * FIRST, SECOND),
        second_bias=np.full((output_buckets, SECOND), FIRST_SMALL_BIAS),
    )


def grown(
    network: Network, width: int, king_buckets: int, output_buckets: int, seed: int
) -> AnyLayers:
    """A network of this one's kind and at least its size, that starts out with the same scores.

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
    is_deep = isinstance(network, DeepNetwork)
    new_layers, ones = (random_deep_layers, DEEP_ONES) if is_deep else (random_layers, ONES)
    layers = new_layers(width, king_buckets, output_buckets, seed)
    men, leads = range(1, MAX_PIECES + 1), range(-MOST_LEAD, MOST_LEAD + 1)
    kings = _origins(king_bucket_of, network.king_buckets, king_buckets, range(64), [WHITE], men)
    outputs = _origins(output_bucket_of, network.output_buckets, output_buckets, men, leads)
    # Each half of a deep network's neurons grows at its own end, so that twins stay twins. The
    # same goes for its products, of which each side has half.
    kept = np.arange(width).reshape(1 + is_deep, -1)[:, : network.width // (1 + is_deep)].ravel()
    for name, values in layers._asdict().items():
        known = getattr(network, name)[kings if name == "hidden" else outputs] / ones[name]
        if name == "hidden":
            values[..., kept] = known
        elif name == ("first" if is_deep else "output"):  # what the hidden neurons feed
            values.fill(0)
            values[np.s_[:, kept] if is_deep else np.s_[..., kept]] = known
        else:
            values[:] = known
    return layers


def _origins(
    bucket_of: Callable[..., int], old: int, new: int, *ranges: Iterable[int]
) -> list[int]:
    """For each new bucket, the old one of its last case. The ranges are of `bucket_of`'s inputs."""
    origins = {bucket_of(*case, new): bucket_of(*case, old) for case in itertools.product(*ranges)}
    return [origins[bucket] for bucket in range(new)]
