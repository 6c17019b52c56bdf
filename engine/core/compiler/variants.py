"""The x86 instructions that LLVM does not find by itself, and the choice between them.

Code is emitted for every variant of the bitcode, and chosen by constants that are defined only when
an entry point is linked. The optimiser then drops all that was not chosen.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from ..machine.processor import VARIANTS, WITH_AVX2, WITH_EXTRAS
from .pointers import INT32


def constants_for(variant: str) -> str:
    return "\n".join(f"@is_{each} = constant i1 {int(each == variant)}" for each in VARIANTS)


def is_variant(builder: Any, variant: str) -> Any:
    if (name := f"is_{variant}") not in builder.module.globals:
        ir.GlobalVariable(builder.module, ir.IntType(1), name)
    return builder.load(builder.module.globals[name])


def choose(builder: Any, plain: Any, with_avx2: Any, with_extras: Any) -> Any:
    otherwise = builder.select(is_variant(builder, WITH_AVX2), with_avx2, plain)
    return builder.select(is_variant(builder, WITH_EXTRAS), with_extras, otherwise)


def shuffle(builder: Any, a: Any, b: Any, lanes: Any) -> Any:
    """The lanes of `b` are numbered on from those of `a`."""
    indices = [INT32(lane) for lane in lanes]
    return builder.shuffle_vector(a, b, ir.VectorType(INT32, len(indices))(indices))


def call_named(builder: Any, name: str, returned: Any, *arguments: Any) -> Any:
    prototype = ir.FunctionType(returned, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), arguments)


def call_avx512(builder: Any, name: str, returned: Any, *arguments: Any) -> Any:
    return call_named(builder, f"llvm.x86.avx512.{name}.512", returned, *arguments)


def call_avx2(builder: Any, name: str, returned: Any, *arguments: Any) -> Any:
    """Once for each half of the vectors."""
    half_returned, halves = ir.VectorType(returned.element, returned.count // 2), []
    for half in range(2):
        sizes = [(each, each.type.count // 2) for each in arguments]
        parts = [shuffle(builder, v, v, range(half * n, (half + 1) * n)) for v, n in sizes]
        halves.append(call_named(builder, f"llvm.x86.avx2.{name}", half_returned, *parts))
    return shuffle(builder, halves[0], halves[1], range(returned.count))


def or_on_x86(builder: Any, plain: Any, avx2: str, avx512: str, *arguments: Any) -> Any:
    """`plain`, unless there is one of these two instructions to give the same."""
    with_avx2 = call_avx2(builder, avx2, plain.type, *arguments)
    return choose(builder, plain, with_avx2, call_avx512(builder, avx512, plain.type, *arguments))
