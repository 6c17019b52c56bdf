"""Vectors of 64 bytes, as values in kernels.

They are LLVM's own vector types, so one source gives single AVX-512 instructions, pairs of AVX2
ones, or fours of SSE2 or NEON, and the same results on all of them.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, models, register_model

from .pointers import BYTE, INT32, INT64

VECTOR_BITS = 512
LANES_16, LANES_32 = VECTOR_BITS // 16, VECTOR_BITS // 32


class Vector(types.Type):
    def __init__(self, item: Any) -> None:
        self.item, self.lanes = item, VECTOR_BITS // item.bitwidth
        self.is_float = isinstance(item, types.Float)
        lane = ir.FloatType() if self.is_float else ir.IntType(item.bitwidth)
        self.native = ir.VectorType(lane, self.lanes)
        super().__init__(f"Vector[{item}]")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.native)


def _define_operator(symbol: Any, instruction: str) -> None:
    @infer_global(symbol)
    class Typing(AbstractTemplate):
        def generic(self, arguments: Any, _keywords: Any) -> Any:
            first, second = arguments
            return first(first, second) if isinstance(first, Vector) and first == second else None

    @lower_builtin(symbol, Vector, Vector)
    def generate(_context: Any, builder: Any, call: Any, arguments: Any) -> Any:
        if call.return_type.is_float:
            return getattr(builder, f"f{instruction}")(*arguments, flags=["contract"])
        return getattr(builder, instruction)(*arguments)


for _name in ("add", "sub", "mul"):
    _define_operator(getattr(operator, _name), _name)
    _define_operator(getattr(operator, f"i{_name}"), _name)


def _slot(builder: Any, vector: Vector, address: Any, index: Any) -> Any:
    items = builder.bitcast(address, vector.native.element.as_pointer())
    return builder.bitcast(builder.gep(items, [index], inbounds=True), vector.native.as_pointer())


def _pick(builder: Any, value: Any, lanes: Any) -> Any:
    indices = [INT32(lane) for lane in lanes]
    return builder.shuffle_vector(value, value, ir.VectorType(INT32, len(indices))(indices))


def _broadcast(context: Any, builder: Any, vector: Vector, value: Any, value_type: Any) -> Any:
    lane = context.cast(builder, value, value_type, vector.item)
    first_lane = builder.insert_element(vector.native(None), lane, INT32(0))
    return _pick(builder, first_lane, [0] * vector.lanes)


def _is_above(builder: Any, vector: Vector, a: Any, b: Any) -> Any:
    return (builder.fcmp_ordered if vector.is_float else builder.icmp_signed)(">", a, b)


def _reduce(builder: Any, operation: str, value: Any) -> Any:
    name = f"llvm.vector.reduce.{operation}.v{value.type.count}{value.type.element}"
    prototype = ir.FunctionType(value.type.element, [value.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), [value])


@intrinsic
def load_vector(_typer: Any, array: Any, index: Any) -> Any:
    vector = Vector(array.item)

    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        return builder.load(_slot(builder, vector, *arguments), align=1)

    return vector(array, types.int64), generate


@intrinsic
def store_vector(_typer: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> None:
        builder.store(arguments[2], _slot(builder, vector, *arguments[:2]), align=1)

    return (types.none(array, types.int64, vector), generate) if array.item == vector.item else None


@intrinsic
def filled(_typer: Any, dtype: Any, value: Any) -> Any:
    """`filled(np.int32, 7)` has 7 in every lane."""
    vector = Vector(dtype.instance_type)

    def generate(context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        return _broadcast(context, builder, vector, arguments[1], value)

    return vector(dtype, value), generate


@intrinsic
def maximum(_typer: Any, a: Any, b: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        return builder.select(_is_above(builder, a, *arguments), *arguments)

    return a(a, a), generate


@intrinsic
def minimum(_typer: Any, a: Any, b: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        return builder.select(_is_above(builder, a, *reversed(arguments)), *arguments)

    return a(a, a), generate


@intrinsic
def multiply_pairs(_typer: Any, a: Any, b: Any) -> Any:
    """Multiply int16 lanes into int32, and add neighbours. On x86 this is one PMADDWD."""

    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        wide = ir.VectorType(INT32, LANES_16)
        products = builder.mul(*(builder.sext(argument, wide) for argument in arguments))
        even, odd = (_pick(builder, products, range(first, LANES_16, 2)) for first in (0, 1))
        return builder.add(even, odd)

    return Vector(types.int32)(Vector(types.int16), Vector(types.int16)), generate


@intrinsic
def sum_of_lanes(_typer: Any, vector: Any) -> Any:
    """Added in 64 bits, so the sum cannot overflow."""

    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        return _reduce(builder, "add", builder.sext(arguments[0], ir.VectorType(INT64, LANES_32)))

    return types.int64(Vector(types.int32)), generate


@intrinsic
def largest_lane(_typer: Any, vector: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        return builder.sext(_reduce(builder, "smax", arguments[0]), INT64)

    return types.int64(Vector(types.int32)), generate


@intrinsic
def can_list_bits(_typer: Any) -> Any:
    """Is `list_bits` a single instruction here? Elsewhere it is much slower than a loop."""

    def generate(context: Any, _builder: Any, _call: Any, _arguments: Any) -> Any:
        _triple, _processor, features = context.codegen().magic_tuple()
        return context.get_constant(types.boolean, "+avx512vbmi2" in features)

    return types.boolean(), generate


@intrinsic
def list_bits(_typer: Any, bits: Any) -> Any:
    """The numbers of up to 32 set bits, lowest first, as uint16 lanes. The other lanes are junk."""
    vector = Vector(types.uint16)

    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        numbers = ir.VectorType(BYTE, 64)([BYTE(number) for number in range(64)])
        mask = builder.bitcast(arguments[0], ir.VectorType(ir.IntType(1), 64))
        prototype = ir.FunctionType(numbers.type, [numbers.type, mask.type, numbers.type])
        name = "llvm.experimental.vector.compress.v64i8"
        compress = cgutils.get_or_insert_function(builder.module, prototype, name)
        listed = builder.call(compress, [numbers, mask, numbers])
        return builder.zext(_pick(builder, listed, range(LANES_16)), vector.native)

    return vector(types.int64), generate
