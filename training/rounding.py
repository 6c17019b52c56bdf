"""Rounding a single layer's output weights without shifting its scores.

Some neurons are nearly always on, so most of what the rounding changes is the same in every
position of a bucket: a false bonus for being the side to move. The bias takes it back.
"""

import numpy as np

from ..engine.core.eval.architecture import HIDDEN_ONE, OUTPUT_ONE
from .learning.layers import Layers
from .neurons import activity_of, thinned


def with_output_rounded(layers: Layers, samples: np.ndarray) -> Layers:
    """A bucket that has no sample keeps its bias."""
    # The trainer has learnt with the hidden weights rounded.
    as_learnt = layers._replace(hidden=np.round(layers.hidden * HIDDEN_ONE) / HIDDEN_ONE)
    buckets, squares = activity_of(as_learnt, thinned(samples))
    output = np.round(layers.output * OUTPUT_ONE) / OUTPUT_ONE
    shifts = (squares * (output - layers.output)[buckets]).sum(axis=(1, 2))
    totals, counts = (np.bincount(buckets, each, len(output)) for each in (shifts, None))
    return layers._replace(output=output, output_bias=layers.output_bias - totals / counts.clip(1))
