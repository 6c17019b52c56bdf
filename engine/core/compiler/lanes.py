"""The code of the vectors in `machine/vectors.py`: their type, and their arithmetic."""

import operator
from typing import Any, get_args

from llvmlite import ir
from numba import from_dtype, types
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, models, register_model

from ..machine.processor import WITH_EXTRAS
from ..machine.vectors import LANES_16, LANES_32, VECTOR_BITS
from .pointers import BYTE, INT32, INT64
from .scalars import emit_prefetch
from .variants import call_avx512, call_named, choose, is_variant, or_on_x86, shuffle


class Vector(types.Type):
    def __init__(self, item: Any) -> None:
        self.item, self.lanes = item, VECTOR_BITS // item.bitwidth
        self.is_float = isinstance(item, types.Float)
        lane = ir.FloatType() if self.is_float else ir.IntType(item.bitwidth)
        self.native = ir.VectorType(lane, self.lanes)
        super().__init__(f"Vector[{item}]")

    @classmethod
    def for_annotation(cls, annotation: Any) -> "Vector | None":
        is_vector = get_args(annotation)[:1] == (Any,)
        return cls(from_dtype(get_args(annotation)[1])) if is_vector else None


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
_define_operator(operator.truediv, "div")  # floats only
_define_operator(operator.rshift, "ashr")  # integers only


def address_of_lanes(builder: Any, native: Any, address: Any, index: Any) -> Any:
    items = builder.bitcast(address, native.element.as_pointer())
    return builder.bitcast(builder.gep(items, [index], inbounds=True), native.as_pointer())


def pick_lanes(builder: Any, value: Any, lanes: Any) -> Any:
    return shuffle(builder, value, value, lanes)


def _broadcast(context: Any, builder: Any, vector: Vector, value: Any, value_type: Any) -> Any:
    lane = context.cast(builder, value, value_type, vector.item)
    first_lane = builder.insert_element(vector.native(None), lane, INT32(0))
    return pick_lanes(builder, first_lane, [0] * vector.lanes)


def _is_above(builder: Any, vector: Vector, a: Any, b: Any) -> Any:
    return (builder.fcmp_ordered if vector.is_float else builder.icmp_signed)(">", a, b)


def _call_llvm(builder: Any, operation: str, returned: Any, *arguments: Any) -> Any:
    vector = arguments[0].type
    name = f"llvm.{operation}.v{vector.count}{vector.element.intrinsic_name}"
    return call_named(builder, name, returned, *arguments)


def _reduce(builder: Any, operation: str, value: Any) -> Any:
    return _call_llvm(builder, f"vector.reduce.{operation}", value.type.element, value)


@intrinsic
def load_vector(_typer: Any, array: Any, index: Any) -> Any:
    vector = Vector(array.item)

    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        return builder.load(address_of_lanes(builder, vector.native, *arguments), align=1)

    return vector(array, types.int64), generate


@intrinsic
def prefetch_vector(_typer: Any, array: Any, index: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> None:
        emit_prefetch(builder, address_of_lanes(builder, Vector(array.item).native, *arguments))

    return types.none(array, types.int64), generate


@intrinsic
def store_vector(_typer: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> None:
        builder.store(
            arguments[2], address_of_lanes(builder, vector.native, *arguments[:2]), align=1
        )

    return (types.none(array, types.int64, vector), generate) if array.item == vector.item else None


@intrinsic
def filled(_typer: Any, dtype: Any, value: Any) -> Any:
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
def saturating_add(_typer: Any, a: Any, b: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        return _call_llvm(builder, "sadd.sat", a.native, *arguments)

    return a(a, a), generate


@intrinsic
def square_root(_typer: Any, floats: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        return _call_llvm(builder, "sqrt", floats.native, *arguments)

    return floats(floats), generate


def _pair_products(builder: Any, *factors: Any) -> Any:
    wide = ir.VectorType(INT32, LANES_16)
    products = builder.mul(*(builder.sext(factor, wide) for factor in factors))
    even, odd = (pick_lanes(builder, products, range(first, LANES_16, 2)) for first in (0, 1))
    return or_on_x86(builder, builder.add(even, odd), "pmadd.wd", "pmaddw.d", *factors)


@intrinsic
def multiply_pairs(_typer: Any, a: Any, b: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        return _pair_products(builder, *arguments)

    return Vector(types.int32)(Vector(types.int16), Vector(types.int16)), generate


@intrinsic
def add_pair_products(_typer: Any, total: Any, a: Any, b: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        plain = builder.add(arguments[0], _pair_products(builder, *arguments[1:]))
        as_words = [builder.bitcast(argument, total.native) for argument in arguments]
        direct = call_avx512(builder, "vpdpwssd", total.native, *as_words)
        return choose(builder, plain, plain, direct)

    return total(total, Vector(types.int16), Vector(types.int16)), generate


@intrinsic
def multiply_high(_typer: Any, a: Any, b: Any) -> Any:
    shorts, wide = Vector(types.int16), ir.VectorType(INT32, LANES_16)

    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        products = builder.mul(*(builder.sext(argument, wide) for argument in arguments))
        plain = builder.trunc(builder.lshr(products, wide([16] * LANES_16)), shorts.native)
        return or_on_x86(builder, plain, "pmulh.w", "pmulh.w", *arguments)

    return shorts(shorts, shorts), generate


@intrinsic
def sum_of_lanes(_typer: Any, vector: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        return _reduce(builder, "add", builder.sext(arguments[0], ir.VectorType(INT64, LANES_32)))

    return types.int64(Vector(types.int32)), generate


@intrinsic
def sum_of_small_lanes(_typer: Any, vector: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        return builder.sext(_reduce(builder, "add", arguments[0]), INT64)

    return types.int64(Vector(types.int32)), generate


@intrinsic
def bits_at(_typer: Any, words: Any, number: Any) -> Any:
    vector = Vector(types.int64)

    def generate(context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        to_sign = _broadcast(context, builder, vector, builder.xor(arguments[1], INT64(63)), number)
        signs = builder.icmp_signed("<", builder.shl(arguments[0], to_sign), vector.native(None))
        return builder.zext(builder.bitcast(signs, BYTE), INT64)

    return types.int64(vector, types.int64), generate


@intrinsic
def sum_of_floats(_typer: Any, floats: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        (lanes,) = arguments
        while half := lanes.type.count // 2:
            halves = (pick_lanes(builder, lanes, range(start, start + half)) for start in (0, half))
            lanes = builder.fadd(*halves)
        return builder.extract_element(lanes, INT32(0))

    return types.float32(floats), generate


@intrinsic
def largest_lane(_typer: Any, vector: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        return builder.sext(_reduce(builder, "smax", arguments[0]), INT64)

    return types.int64(Vector(types.int32)), generate


@intrinsic
def can_list_bits(_typer: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, _arguments: Any) -> Any:
        return is_variant(builder, WITH_EXTRAS)

    return types.boolean(), generate


@intrinsic
def list_bits(_typer: Any, bits: Any) -> Any:
    vector = Vector(types.uint16)

    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        numbers = ir.VectorType(BYTE, 64)([BYTE(number) for number in range(64)])
        mask = builder.bitcast(arguments[0], ir.VectorType(ir.IntType(1), 64))
        name = "llvm.experimental.vector.compress.v64i8"
        listed = call_named(builder, name, numbers.type, numbers, mask, numbers)
        return builder.zext(pick_lanes(builder, listed, range(LANES_16)), vector.native)

    return vector(types.int64), generate
