"""Replacing a single layer's idlest neurons with halves of its busiest.

Gradient descent moves no neuron far from its first job, so some end up with much to do and others
with nothing. The two halves of a busy one can learn to differ, which a new random neuron seldom
makes up for. Each stage of the game is judged by itself: few neurons matter in all of them.
"""

import numpy as np

from ..engine.core.eval.architecture import MAX_PIECES, PIECE_BUCKETS, stages_in
from ..engine.core.eval.nnue import stage_of
from .learning.layers import Layers
from .neurons import activity_of, thinned

BUSIER = 25  # a neuron replaces another if it has so many times its say
SPREAD = 0.005  # of the noise that tells two halves apart


def with_neurons_split(layers: Layers, samples: np.ndarray, seed: int) -> Layers:
    """The scores change by little more than what the idle neurons gave."""
    hidden, output = layers.hidden.copy(), layers.output.copy()
    random, stages = np.random.default_rng([seed, 2]), stages_in(len(hidden))
    samples = thinned(samples)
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
    buckets, squares = activity_of(layers, samples)
    shares = (squares * layers.output[buckets]).sum(axis=1)
    slopes = samples["target"] * (1 - samples["target"])
    return np.asarray((slopes[:, None] * shares).var(axis=0))
