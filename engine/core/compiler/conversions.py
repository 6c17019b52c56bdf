"""The code of those in `machine/vectors.py` whose lanes change in width or in kind."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..machine.vectors import LANES_16, LANES_32, PACKED_ORDER
from .lanes import Vector, address_of_lanes, pick_lanes
from .pointers import INT32, INT64
from .variants import call_avx2, call_avx512, call_named, choose, or_on_x86, shuffle

# Adding this to a float leaves the nearest whole number in its low bits, on any processor.
ROUNDING_OFFSET = 1.5 * 2**23
INT16 = ir.IntType(16)


@intrinsic
def load_as_floats(_typer: Any, array: Any, index: Any) -> Any:
    floats = Vector(types.float32)

    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        stored = ir.VectorType(ir.IntType(array.item.bitwidth), LANES_32)
        lanes = builder.load(address_of_lanes(builder, stored, *arguments), align=1)
        return (builder.sitofp if array.item.signed else builder.uitofp)(lanes, floats.native)

    return floats(array, types.int64), generate


@intrinsic
def store_narrowed(_typer: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> None:
        stored = ir.VectorType(ir.IntType(array.item.bitwidth), vector.lanes)
        address = address_of_lanes(builder, stored, *arguments[:2])
        builder.store(builder.trunc(arguments[2], stored), address, align=1)

    return types.none(array, types.int64, vector), generate


@intrinsic
def round_and_join(_typer: Any, low: Any, high: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        offset = low.native([ROUNDING_OFFSET] * LANES_32)
        shifted = (builder.fadd(argument, offset, flags=["contract"]) for argument in arguments)
        halves = [builder.bitcast(each, ir.VectorType(INT16, LANES_16)) for each in shifted]
        low_halves = [INT32(2 * lane) for lane in range(LANES_16)]
        return builder.shuffle_vector(*halves, ir.VectorType(INT32, LANES_16)(low_halves))

    return Vector(types.int16)(low, high), generate


def _split(builder: Any, vector: Any) -> tuple[Any, Any]:
    """The low and the high half of each lane, as signed numbers."""
    bits = vector.type([vector.type.element.width // 2] * vector.type.count)
    return builder.ashr(builder.shl(vector, bits), bits), builder.ashr(vector, bits)


@intrinsic
def add_byte_products(_typer: Any, total: Any, unsigned: Any, signed: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        shorts = ir.VectorType(INT16, LANES_16)
        a, b = (_split(builder, builder.bitcast(each, shorts)) for each in arguments[1:])
        pairs = builder.add(*map(builder.mul, a, b))
        plain = builder.add(*_split(builder, builder.bitcast(pairs, total.native)))
        pairs = call_avx2(builder, "pmadd.ub.sw", shorts, *arguments[1:])
        fours = call_avx2(builder, "pmadd.wd", total.native, pairs, shorts([1] * LANES_16))
        as_words = [builder.bitcast(argument, total.native) for argument in arguments]
        direct = call_avx512(builder, "vpdpbusd", total.native, *as_words)
        sums = [builder.add(arguments[0], each) for each in (plain, fours)]
        return choose(builder, sums[0], sums[1], direct)

    return total(total, Vector(types.uint8), Vector(types.int8)), generate


@intrinsic
def pack_bytes(_typer: Any, a: Any, b: Any) -> Any:
    shorts, packed = Vector(types.int16), Vector(types.uint8)

    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        lanes = shuffle(builder, arguments[0], arguments[1], PACKED_ORDER)
        for beyond, limit in ("<", 0), (">", 255):
            limits = lanes.type([limit] * packed.lanes)
            lanes = builder.select(builder.icmp_signed(beyond, lanes, limits), limits, lanes)
        plain = builder.trunc(lanes, packed.native)
        return or_on_x86(builder, plain, "packuswb", "packuswb", *arguments)

    return packed(shorts, shorts), generate


@intrinsic
def nonzero_groups(_typer: Any, vector: Any, first: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        groups = builder.bitcast(arguments[0], ir.VectorType(INT32, LANES_32))
        flags = builder.icmp_signed(">", groups, groups.type(None))  # AVX2 has no "not equal"
        bits = builder.zext(builder.bitcast(flags, ir.IntType(LANES_32)), INT64)
        plain = builder.and_(builder.lshr(bits, arguments[1]), INT64(255))
        signs = builder.sext(flags, groups.type)
        low, high = (pick_lanes(builder, signs, range(start, start + 8)) for start in (0, 8))
        half = builder.select(builder.icmp_signed("==", arguments[1], INT64(0)), low, high)
        floats = builder.bitcast(half, ir.VectorType(ir.FloatType(), 8))
        with_avx2 = call_named(builder, "llvm.x86.avx.movmsk.ps.256", INT32, floats)
        return choose(builder, plain, builder.zext(with_avx2, INT64), plain)

    return types.int64(Vector(types.uint8), types.int64), generate


def _address_as(builder: Any, kind: Any, array: Any, address: Any, index: Any) -> Any:
    items = builder.bitcast(address, ir.IntType(array.item.bitwidth).as_pointer())
    return builder.bitcast(builder.gep(items, [index], inbounds=True), kind.as_pointer())


@intrinsic
def load_repeated(_typer: Any, dtype: Any, array: Any, index: Any) -> Any:
    vector = Vector(dtype.instance_type)

    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        word = builder.load(_address_as(builder, INT32, array, *arguments[1:]), align=1)
        words = builder.insert_element(ir.VectorType(INT32, LANES_32)(None), word, INT32(0))
        return builder.bitcast(pick_lanes(builder, words, [0] * LANES_32), vector.native)

    return vector(dtype, array, types.int64), generate


@intrinsic
def store_eight_bytes(_typer: Any, array: Any, index: Any, word: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address_as(builder, INT64, array, *arguments[:2]), align=1)

    return types.none(array, types.int64, types.int64), generate
