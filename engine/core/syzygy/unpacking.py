"""The result that a table holds for a number.

Results are packed twice. A symbol stands for one result or for a pair of symbols, and symbols are
written in a Huffman code, in blocks that can be read alone. No byte here is trusted: whatever it
says, reading stays inside the file and comes to an end.
"""

from ..machine.jit import kernel
from ..machine.records import U8, Array
from .shelf import LONGEST_CODE, LOSS, UNKNOWN, WIN, TablePart

SIGNPOST_BYTES, PAIR_BYTES, SYMBOL_BITS = 6, 3, 12
NO_SYMBOL = (1 << SYMBOL_BITS) - 1
CODE_BYTES = 5  # enough for the longest code, wherever in a byte it starts


@kernel
def little_endian(data: Array[U8], at: int, size: int) -> int:
    number = 0
    for index in range(size):
        number |= data[at + index] << 8 * index
    return number


@kernel
def code_at(data: Array[U8], bit: int) -> int:
    """As many bits as the longest code could have."""
    number = 0
    for index in range(CODE_BYTES):
        number = number << 8 | data[(bit >> 3) + index]
    return number >> 8 * CODE_BYTES - LONGEST_CODE - (bit & 7) & (1 << LONGEST_CODE) - 1


@kernel
def results_in_block(part: TablePart, block: int) -> int:
    return little_endian(part.bytes, part.block_lengths_at + 2 * block, 2) + 1


@kernel
def result_in_symbol(part: TablePart, symbol: int, skipped: int) -> int:
    while True:
        pair = little_endian(part.bytes, part.pairs_at + PAIR_BYTES * symbol, PAIR_BYTES)
        left, right = pair & NO_SYMBOL, pair >> SYMBOL_BITS
        if right == NO_SYMBOL:
            return LOSS + left if LOSS + left <= WIN else UNKNOWN
        if not part.extra_results[symbol] > max(
            part.extra_results[left], part.extra_results[right]
        ):
            return UNKNOWN  # the file has changed since it was checked
        symbol = left
        if skipped > part.extra_results[left]:
            symbol, skipped = right, skipped - part.extra_results[left] - 1


@kernel
def result_in_block(part: TablePart, block: int, skipped: int) -> int:
    bit = 8 * (part.blocks_at + (block << part.block_bits))
    end = bit + (8 << part.block_bits)
    while bit < end:
        code, length = code_at(part.bytes, bit), part.shortest_code
        while code < part.least_codes[length]:  # the longest codes start at zero
            length += 1
        symbol = part.first_symbols[length]
        symbol += code - part.least_codes[length] >> LONGEST_CODE - length
        if symbol >= part.symbol_count:
            break
        if skipped <= part.extra_results[symbol]:
            return result_in_symbol(part, symbol, skipped)
        skipped -= part.extra_results[symbol] + 1
        bit += length
    return UNKNOWN


@kernel
def unpack(part: TablePart, number: int) -> int:
    if part.only_result != UNKNOWN or not 0 <= number < part.positions:
        return part.only_result
    # A signpost gives the block, and the place in it, of the position in the middle of its stride.
    signpost, stride = number >> part.stride_bits, 1 << part.stride_bits
    at = part.signposts_at + SIGNPOST_BYTES * signpost
    block = little_endian(part.bytes, at, 4)
    skipped = little_endian(part.bytes, at + 4, 2) + (number & stride - 1) - stride // 2
    while skipped < 0 and 0 < block <= part.block_length_count:
        block -= 1
        skipped += results_in_block(part, block)
    while block < part.block_count and skipped >= results_in_block(part, block):
        skipped -= results_in_block(part, block)
        block += 1
    if skipped < 0 or block >= part.block_count:
        return UNKNOWN
    return result_in_block(part, block, skipped)
