"""The code of those in `machine/vectors.py` whose lanes change in width or in kind."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..machine.vectors import LANES_16, LANES_32
from .lanes import Vector, add_neighbouring_products, address_of_lanes, has_extra_features
from .pointers import INT32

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


@intrinsic
def add_byte_products(_typer: Any, total: Any, unsigned: Any, signed: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        prototype = ir.FunctionType(total.native, [total.native] * 3)
        name = "llvm.x86.avx512.vpdpbusd.512"  # LLVM does not find this instruction by itself
        function = cgutils.get_or_insert_function(builder.module, prototype, name)
        direct = builder.call(function, [builder.bitcast(v, total.native) for v in arguments])
        shorts = ir.VectorType(INT16, LANES_16)
        sums, eight = arguments[0], shorts([8] * LANES_16)
        high = [builder.bitcast(argument, shorts) for argument in arguments[1:]]
        for a, b in high, [builder.shl(each, eight) for each in high]:
            a, b = builder.lshr(a, eight), builder.ashr(b, eight)
            sums = builder.add(sums, add_neighbouring_products(builder, a, b))
        return builder.select(has_extra_features(builder), direct, sums)  # the other is dropped

    return total(total, Vector(types.uint8), Vector(types.int8)), generate
