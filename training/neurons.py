"""What a single layer's neurons do on some samples, in plain NumPy, to adjust the weights by."""

from typing import NamedTuple

import numpy as np

from ..engine.core.eval.architecture import BIAS_INPUT
from .labelling.inputs import NO_ROW, list_buckets, list_inputs
from .learning.layers import Layers

MOST_SAMPLES = 30_000


class Activity(NamedTuple):
    buckets: np.ndarray  # each sample's output bucket
    squares: np.ndarray  # [sample][ours or theirs][neuron]: what the output weights multiply


def thinned(samples: np.ndarray) -> np.ndarray:
    """Enough of them to judge by, in a few seconds."""
    return np.ascontiguousarray(samples[:: len(samples) // MOST_SAMPLES + 1])


def activity_of(layers: Layers, samples: np.ndarray) -> Activity:
    count, width = len(samples), layers.hidden.shape[-1]
    rows, buckets = np.zeros((count, 2, 64), np.int16), np.zeros(count, np.int64)
    list_inputs(0, rows.size, samples, len(layers.hidden), rows)
    list_buckets(0, count, samples, len(layers.output), buckets)
    weights = layers.hidden[:, :BIAS_INPUT].reshape(-1, width).astype(np.float32)
    sums = layers.hidden[rows.max(-1) // BIAS_INPUT, BIAS_INPUT].astype(np.float32)
    for row in rows.transpose(2, 0, 1):
        sums[row != NO_ROW] += weights[row[row != NO_ROW]]
    return Activity(buckets, sums.clip(0, 1) ** 2)
