"""The code of the instructions in `machine/intrinsics.py`."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .pointers import ADDRESS, BYTE, INT32, INT64
from .variants import call_named

BIT = ir.IntType(1)


def _on_integers(emit: Callable[..., Any], arity: int = 1) -> Callable[..., int]:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        return emit(builder, *arguments)

    def unary(_typer: Any, a: Any) -> Any:
        return types.int64(types.int64), generate

    def binary(_typer: Any, a: Any, b: Any) -> Any:
        return types.int64(types.int64, types.int64), generate

    compiled: Callable[..., int] = intrinsic(unary if arity == 1 else binary)
    return compiled


popcount = _on_integers(lambda builder, bits: builder.ctpop(bits))

lowest = _on_integers(lambda builder, bits: builder.cttz(bits, BIT(True)))

shift_right = _on_integers(lambda builder, bits, count: builder.lshr(bits, count), 2)
wrapping_subtract = _on_integers(lambda builder, a, b: builder.sub(a, b), 2)
wrapping_multiply = _on_integers(lambda builder, a, b: builder.mul(a, b), 2)
without_lowest = _on_integers(lambda builder, bits: builder.and_(bits, builder.sub(bits, INT64(1))))

divide = _on_integers(lambda builder, a, b: builder.sdiv(a, b), 2)


def _multiply_high(builder: Any, a: Any, b: Any) -> Any:
    wide = ir.IntType(128)
    product = builder.mul(builder.zext(a, wide), builder.zext(b, wide))
    return builder.trunc(builder.lshr(product, wide(64)), INT64)


def _rotate_left(builder: Any, bits: Any, count: Any) -> Any:
    prototype = ir.FunctionType(INT64, [INT64] * 3)
    funnel_shift = builder.module.declare_intrinsic("llvm.fshl", [INT64], prototype)
    return builder.call(funnel_shift, [bits, bits, count])


scale_to_range = _on_integers(_multiply_high, 2)
rotate_left = _on_integers(_rotate_left, 2)


@intrinsic
def root_of(_typer: Any, number: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        square_root = builder.module.declare_intrinsic("llvm.sqrt", [ir.DoubleType()])
        return builder.call(square_root, arguments)

    return types.float64(types.float64), generate


@intrinsic
def copy_record(_typer: Any, target: Any, source: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> None:
        # As one vector, because a GPU's `memcpy` goes byte by byte.
        word = min(target.record.alignment, 8)
        words = ir.VectorType(ir.IntType(8 * word), target.record.dtype.itemsize // word)
        to, of = (builder.bitcast(address, words.as_pointer()) for address in arguments)
        builder.store(builder.load(of, align=word), to, align=word)

    return (types.none(target, source), generate) if target == source else None


@intrinsic
def clear_record(_typer: Any, record: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> None:
        cgutils.memset(builder, arguments[0], INT64(record.record.dtype.itemsize), 0)

    return types.none(record), generate


def emit_prefetch(builder: Any, address: Any) -> None:
    for_reading, keep_close, as_data = INT32(0), INT32(3), INT32(1)
    arguments = builder.bitcast(address, ADDRESS), for_reading, keep_close, as_data
    call_named(builder, "llvm.prefetch.p0", ir.VoidType(), *arguments)


@intrinsic
def prefetch(_typer: Any, pointer: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> None:
        emit_prefetch(builder, arguments[0])

    return types.none(pointer), generate


@intrinsic
def is_raised(_typer: Any, flag: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        value = builder.load_atomic(arguments[0], "monotonic", 1)
        return builder.icmp_unsigned("!=", value, BYTE(0))

    return types.boolean(flag), generate


@intrinsic
def read_afresh(_typer: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, _arguments: Any) -> None:
        builder.fence("acquire", "singlethread")

    return types.none(), generate


@intrinsic
def neighbour(_typer: Any, record: Any, distance: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        offset = builder.mul(arguments[1], INT64(record.record.dtype.itemsize))
        return builder.gep(arguments[0], [offset], inbounds=True)

    return record(record, types.int64), generate
