"""Replacing a single layer's idlest neurons with halves of its busiest.

Gradient descent moves no neuron far from its first job, so some end up with much to do and others
with nothing. The two halves of a busy one can learn to differ, which a new random neuron seldom
makes up for. Each stage of the game is judged by itself: few neurons matter in all of them.
"""

import numpy as np

from ..engine.core.eval.architecture import (
    BIAS_INPUT,
    MAX_PIECES,
    PIECE_BUCKETS,
    stages_in,
)
from ..engine.core.eval.nnue import stage_of
from .labelling.inputs import NO_ROW, list_buckets, list_inputs
from .learning.layers import Layers

MOST_SAMPLES = 30_000  # by which the neurons are judged
BUSIER = 25  # a neuron replaces another if it has so many times its say
SPREAD = 0.005  # of the noise that tells two halves apart


def with_neurons_split(layers: Layers, samples: np.ndarray, seed: int) -> Layers:
    """The scores change by little more than what the idle neurons gave."""
    hidden, output = layers.hidden.copy(), layers.output.copy()
    random, stages = np.random.default_rng([seed, 2]), stages_in(len(hidden))
    samples = samples[:: len(samples) // MOST_SAMPLES + 1]
    stage_by_men = np.array([stage_of(men, len(hidden)) for men in range(MAX_PIECES + 1)])
    most_men = (np.arange(len(output)) % PIECE_BUCKETS + 1) * MAX_PIECES // PIECE_BUCKETS
    for stage, rows in enumerate(np.split(hidden, stages)):
        its_samples = samples[stage_by_men[samples["count"]] == stage]
        if not len(its_samples):
            continue
        says = _says(layers, its_samples)
        idle = np.argsort(says, kind="stable")
        is_worth_it = says[idle[::-1]] > BUSIER * says[idle]
        idle, busy = idle[is_worth_it], idle[::-1][is_worth_it]
        noise = random.normal(0, SPREAD, (rows.shape[1], len(busy)))
        rows[..., idle], rows[..., busy] = rows[..., busy] - noise, rows[..., busy] + noise
        for bucket in np.flatnonzero(stage_by_men[most_men] == stage):
            output[bucket][:, idle] = output[bucket][:, busy] = output[bucket][:, busy] / 2
    return layers._replace(hidden=hidden, output=output)


def _says(layers: Layers, samples: np.ndarray) -> np.ndarray:
    """For each neuron, the variance of what it adds to the expected result."""
    count, width = len(samples), layers.hidden.shape[-1]
    rows, buckets = np.zeros((2, count, MAX_PIECES), np.int16), np.zeros(count, np.int64)
    list_inputs(0, 2 * count, samples, count, len(layers.hidden), rows)
    list_buckets(0, count, samples, len(layers.output), buckets)
    weights = layers.hidden[:, :BIAS_INPUT].reshape(-1, width).astype(np.float32)
    sums = layers.hidden[rows[..., 0] // BIAS_INPUT, BIAS_INPUT].astype(np.float32)
    for row in rows.transpose(2, 0, 1):
        sums[row != NO_ROW] += weights[row[row != NO_ROW]]
    shares = (sums.clip(0, 1) ** 2 * layers.output[buckets].swapaxes(0, 1)).sum(axis=0)
    slopes = samples["target"] * (1 - samples["target"])
    return np.asarray((slopes[:, None] * shares).var(axis=0))
