"""The rest of a deep network: from the accumulator, through two small layers, to the score.

The first of those layers has most of the weights, but most of its inputs are zero, and add nothing.
So they are taken in groups of four, and only the groups with something in them are multiplied.
"""

import numpy as np

from ..machine.intrinsics import divide, popcount, read_afresh
from ..machine.jit import kernel, table
from ..machine.records import I8, I16, I32, U8, Array, Record, array
from ..machine.vectors import (
    LANES_16,
    LANES_32,
    Ints,
    Shorts,
    add_byte_products,
    add_pair_products,
    filled,
    load_repeated,
    load_vector,
    maximum,
    minimum,
    multiply_high,
    nonzero_groups,
    pack_bytes,
    store_eight_bytes,
    store_vector,
    sum_of_lanes,
)
from .architecture import (
    BYPASS,
    FIRST,
    HIDDEN_ONE,
    LATE_BITS,
    LATE_ONE,
    MAX_WIDTH,
    NEURON_BITS,
    NEURON_ONE,
    PRODUCT_SHIFT,
    SCORE_SCALE,
    SECOND,
)

GROUP = 4  # products. Their weights for all the first layer's neurons are one vector
MAX_GROUPS = MAX_WIDTH // GROUP  # few enough for a byte to number them
IN_EACH_BYTE = 0x0101_0101_0101_0101
# For each byte, the numbers of its set bits, lowest first, a byte each.
SET_BITS: Array[int] = table(
    [int.from_bytes([n for n in range(8) if byte >> n & 1], "little") for byte in range(256)]
)


class SmallLayers(Record):
    """The weights of one output bucket."""

    # [group][neuron and product], in the order in which `pack_bytes` leaves the products
    first: Array[Array[I8]] = array(MAX_GROUPS, FIRST * GROUP)
    first_bias: Array[I32] = array(FIRST)
    # [neuron of the first layer][neuron, and plain or squared]
    second: Array[Array[I16]] = array(FIRST, SECOND * 2)
    second_bias: Array[I32] = array(SECOND)
    output: Array[I32] = array(SECOND)
    output_bias: I32


class Activations(Record):
    """Scratch, for one thread."""

    products: Array[U8] = array(MAX_WIDTH)
    active: Array[U8] = array(MAX_GROUPS + 8)  # the groups that are not all zero
    first: Array[I32] = array(FIRST)  # that layer's sums
    pairs: Array[I32] = array(FIRST)  # its neurons as two int16: plain, and squared


@kernel
def multiply_twins(sums: Shorts, twins: Shorts) -> Shorts:
    """A product that should be zero may come out negative, which `pack_bytes` puts right."""
    zero, one = filled(np.int16, 0), filled(np.int16, HIDDEN_ONE)
    # `multiply_high` shifts down by 16 bits, so the excess is made up beforehand.
    scaled = minimum(maximum(sums, zero), one) * filled(np.int16, 1 << (16 - PRODUCT_SHIFT))
    return multiply_high(scaled, minimum(twins, one))


@kernel
def find_products(width: int, ours: Array[I16], theirs: Array[I16], scratch: Activations) -> int:
    """Also list the active groups, and return how many there are."""
    half, count = width // 2, 0
    for lane in range(0, half, LANES_16):
        products = pack_bytes(
            multiply_twins(load_vector(ours, lane), load_vector(ours, half + lane)),
            multiply_twins(load_vector(theirs, lane), load_vector(theirs, half + lane)),
        )
        store_vector(scratch.products, 2 * lane, products)
        # Eight groups at a time, by table: a branch on each would be as good as random.
        for first in range(0, LANES_32, 8):
            bits = nonzero_groups(products, first)
            numbers = SET_BITS[bits] + (2 * lane // GROUP + first) * IN_EACH_BYTE
            store_eight_bytes(scratch.active, count, numbers)
            count += popcount(bits)
    return count


@kernel
def add_group(total: Ints, layers: SmallLayers, scratch: Activations, group: int) -> Ints:
    products = load_repeated(np.uint8, scratch.products, GROUP * group)
    return add_byte_products(total, products, load_vector(layers.first[group], 0))


@kernel
def run_first_layer(layers: SmallLayers, scratch: Activations, count: int) -> Ints:
    # Group 0 is added first and then emptied, so that it can pad the list to a multiple of four.
    a = add_group(load_vector(layers.first_bias, 0), layers, scratch, 0)
    for product in range(GROUP):
        scratch.products[product] = 0
    store_eight_bytes(scratch.active, count, 0)
    b = c = d = filled(np.int32, 0)  # with several totals, no addition waits for the one before
    for index in range(0, count, 4):
        a = add_group(a, layers, scratch, scratch.active[index])
        b = add_group(b, layers, scratch, scratch.active[index + 1])
        c = add_group(c, layers, scratch, scratch.active[index + 2])
        d = add_group(d, layers, scratch, scratch.active[index + 3])
    return (a + b) + (c + d)


@kernel
def pair_up(sums: Ints) -> Ints:
    """The second layer sees each neuron twice. Side by side, both are weighed at once."""
    clipped = minimum(maximum(sums, filled(np.int32, -NEURON_ONE)), filled(np.int32, NEURON_ONE))
    squared = (clipped * clipped) >> filled(np.int32, NEURON_BITS)
    return maximum(clipped, filled(np.int32, 0)) + squared * filled(np.int32, 1 << 16)


@kernel
def run_last_layers(layers: SmallLayers, pairs: Array[I32]) -> int:
    zero = other_low = other_high = filled(np.int32, 0)  # again, so that additions need not wait
    low, high = load_vector(layers.second_bias, 0), load_vector(layers.second_bias, LANES_32)
    for neuron in range(0, FIRST, 2):
        pair, weights = load_repeated(np.int16, pairs, neuron), layers.second[neuron]
        low = add_pair_products(low, pair, load_vector(weights, 0))
        high = add_pair_products(high, pair, load_vector(weights, LANES_16))
        pair, weights = load_repeated(np.int16, pairs, neuron + 1), layers.second[neuron + 1]
        other_low = add_pair_products(other_low, pair, load_vector(weights, 0))
        other_high = add_pair_products(other_high, pair, load_vector(weights, LANES_16))
    one, bits = filled(np.int32, NEURON_ONE), filled(np.int32, LATE_BITS)
    low = minimum(maximum((low + other_low) >> bits, zero), one)
    high = minimum(maximum((high + other_high) >> bits, zero), one)
    total = low * load_vector(layers.output, 0) + high * load_vector(layers.output, LANES_32)
    output: int = sum_of_lanes(total) + layers.output_bias
    return output


@kernel
def deep_score(
    layers: SmallLayers, width: int, ours: Array[I16], theirs: Array[I16], scratch: Activations
) -> int:
    first = run_first_layer(layers, scratch, find_products(width, ours, theirs, scratch))
    store_vector(scratch.first, 0, first)
    store_vector(scratch.pairs, 0, pair_up(first))
    read_afresh()  # loading a pair is quicker than shuffling it out of that vector
    output = run_last_layers(layers, scratch.pairs) + scratch.first[BYPASS] * LATE_ONE
    return divide(output * SCORE_SCALE, NEURON_ONE * LATE_ONE)
