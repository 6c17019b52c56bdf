"""The rest of a deep network: from the accumulator, through two small layers, to the score.

The first of those layers has most of the weights, but most of its inputs are zero, and add nothing.
So they are taken in groups of four, and only the groups with something in them are multiplied.
"""

import numpy as np

from ..machine.intrinsics import divide, popcount
from ..machine.jit import kernel, table
from ..machine.records import I8, I16, I32, U8, Array, Record, array
from ..machine.vectors import (
    LANES_16,
    LANES_32,
    Ints,
    Shorts,
    add_byte_products,
    filled,
    load_repeated,
    load_vector,
    maximum,
    minimum,
    multiply_high,
    multiply_pairs,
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


class Head(Record):
    """The small layers of one output bucket."""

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
def multiply_twins(sums: Array[I16], lane: int, twin: int) -> Shorts:
    """A product that should be zero may come out negative, which `pack_bytes` puts right."""
    zero, one = filled(np.int16, 0), filled(np.int16, HIDDEN_ONE)
    clipped = minimum(maximum(load_vector(sums, lane), zero), one)
    scaled = clipped * filled(np.int16, 1 << (16 - PRODUCT_SHIFT))
    return multiply_high(scaled, minimum(load_vector(sums, twin), one))


@kernel
def list_groups(active: Array[U8], count: int, first: int, bits: int) -> int:
    """Append up to eight groups at once. A branch on each would be as good as random."""
    store_eight_bytes(active, count, SET_BITS[bits] + first * IN_EACH_BYTE)
    return count + popcount(bits)


@kernel
def find_products(width: int, ours: Array[I16], theirs: Array[I16], scratch: Activations) -> int:
    """Returns the number of active groups."""
    half, count = width // 2, 0
    for lane in range(0, half, LANES_16):
        products = pack_bytes(
            multiply_twins(ours, lane, half + lane), multiply_twins(theirs, lane, half + lane)
        )
        store_vector(scratch.products, 2 * lane, products)
        bits, group = nonzero_groups(products), 2 * lane // GROUP
        count = list_groups(scratch.active, count, group, bits & 255)
        count = list_groups(scratch.active, count, group + 8, bits >> 8)
    return count


@kernel
def add_group(total: Ints, head: Head, scratch: Activations, group: int) -> Ints:
    products = load_repeated(np.uint8, scratch.products, GROUP * group)
    return add_byte_products(total, products, load_vector(head.first[group], 0))


@kernel
def run_first_layer(head: Head, scratch: Activations, count: int) -> Ints:
    # Group 0 is done first and then emptied, so that it can pad the list to a whole turn.
    a = add_group(load_vector(head.first_bias, 0), head, scratch, 0)
    for product in range(GROUP):
        scratch.products[product] = 0
    store_eight_bytes(scratch.active, count, 0)
    b = c = d = filled(np.int32, 0)  # with several totals, no addition waits for the one before
    for index in range(0, count, 4):
        a = add_group(a, head, scratch, scratch.active[index])
        b = add_group(b, head, scratch, scratch.active[index + 1])
        c = add_group(c, head, scratch, scratch.active[index + 2])
        d = add_group(d, head, scratch, scratch.active[index + 3])
    return (a + b) + (c + d)


@kernel
def pair_up(sums: Ints) -> Ints:
    clipped = minimum(maximum(sums, filled(np.int32, -NEURON_ONE)), filled(np.int32, NEURON_ONE))
    squared = (clipped * clipped) >> filled(np.int32, NEURON_BITS)
    return maximum(clipped, filled(np.int32, 0)) + squared * filled(np.int32, 1 << 16)


@kernel
def weigh_second_layer(head: Head, pairs: Array[I32], start: int) -> Ints:
    """What a vector of its neurons, from this one on, adds to the output."""
    sums = load_vector(head.second_bias, start)
    for neuron in range(FIRST):
        pair = load_repeated(np.int16, pairs, neuron)
        sums += multiply_pairs(pair, load_vector(head.second[neuron], 2 * start))
    sums = sums >> filled(np.int32, LATE_BITS)
    clipped = minimum(maximum(sums, filled(np.int32, 0)), filled(np.int32, NEURON_ONE))
    return clipped * load_vector(head.output, start)


@kernel
def deep_score(
    head: Head, width: int, ours: Array[I16], theirs: Array[I16], scratch: Activations
) -> int:
    first = run_first_layer(head, scratch, find_products(width, ours, theirs, scratch))
    store_vector(scratch.first, 0, first)
    store_vector(scratch.pairs, 0, pair_up(first))
    low = weigh_second_layer(head, scratch.pairs, 0)
    high = weigh_second_layer(head, scratch.pairs, LANES_32)
    output = sum_of_lanes(low + high) + head.output_bias + scratch.first[BYPASS] * LATE_ONE
    return divide(output * SCORE_SCALE, NEURON_ONE * LATE_ONE)
