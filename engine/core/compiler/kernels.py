"""numba's part: each kernel becomes one LLVM module, which only declares the kernels it calls."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numba
from llvmlite import binding as llvm
from llvmlite import ir
from numba.core import cgutils, codegen, compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.imputils import lower_builtin
from numba.core.registry import cpu_target
from numba.core.typing.templates import make_concrete_template
from numba.extending import typeof_impl

from ..machine.jit import Instruction, Kernel
from . import conversions, lanes, scalars, tuning
from .lanes import Vector
from .pointers import numba_type

KERNELS: dict[str, Kernel] = {}  # each that a compiled kernel has named


@typeof_impl.register(Instruction)
def _type_of_instruction(declared: Instruction, _context: Any) -> Any:
    defined = vars(scalars) | vars(lanes) | vars(conversions) | vars(tuning)
    return cpu_target.typing_context.resolve_value_type(defined[declared.function.__name__])


@typeof_impl.register(Kernel)
def _type_of_kernel(kernel: Kernel, _context: Any) -> Any:
    return _callable_type(kernel)


@functools.cache
def _callable_type(kernel: Kernel) -> Any:
    def emit_call(context: Any, builder: Any, _call: Any, arguments: Any) -> Any:
        return builder.call(_declare(context, builder.module, kernel), arguments)

    KERNELS[kernel.name] = kernel
    lower_builtin(kernel, *_signature(kernel).args)(emit_call)
    name = kernel.function.__name__
    return numba.types.Function(make_concrete_template(name, kernel, [_signature(kernel)]))


def _signature(kernel: Kernel) -> Any:
    def type_of(annotation: Any) -> Any:
        return Vector.for_annotation(annotation) or numba_type(annotation)

    return type_of(kernel.returned)(*map(type_of, kernel.parameters.values()))


def _declare(context: Any, module: Any, kernel: Kernel) -> Any:
    returned, parameters = _signature(kernel).return_type, _signature(kernel).args
    prototype = ir.FunctionType(
        context.get_value_type(returned), [context.get_value_type(each) for each in parameters]
    )
    function = cgutils.get_or_insert_function(module, prototype, kernel.name)
    if kernel.returned is bool:
        function.return_value.add_attribute("zeroext")  # as C has it
    return function


@functools.cache
def module_of(kernel: Kernel, is_tuning: bool) -> llvm.ModuleRef:
    function = tuning.with_live_params(kernel.function) if is_tuning else kernel.function
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.error_model, flags.nrt, flags.forceinline = "numpy", False, True
    context, signature = cpu_target.target_context, _signature(kernel)
    with global_compiler_lock, _jit_enabled():
        library = _UnoptimisedLibrary(context.codegen(), kernel.name)
        compiled = compiler.compile_extra(
            *(cpu_target.typing_context, context, function),
            *(signature.args, signature.return_type, flags, {}, library),
        )
        library._ensure_finalized()  # which links in what numba has for `min` and the like
        module = library._final_module
        module.link_in(llvm.parse_assembly(str(_plain_function(context, kernel, compiled.fndesc))))
    return module


def _plain_function(context: Any, kernel: Kernel, inner: Any) -> Any:
    """numba's function returns a status, and its value through memory. Kernels raise nothing."""
    module = context.create_module(kernel.name)
    function = _declare(context, module, kernel)
    if kernel.inline:
        function.attributes.add("alwaysinline")
    builder = ir.IRBuilder(function.append_basic_block())
    _, value = context.call_internal_no_propagate(builder, inner, _signature(kernel), function.args)
    builder.ret(context.get_dummy_value() if kernel.returned is None else value)
    return module


@contextmanager
def _jit_enabled() -> Iterator[None]:
    """NUMBA_DISABLE_JIT is meant for the user's own code."""
    setting, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
    try:
        yield
    finally:
        numba.config.DISABLE_JIT = setting


class _UnoptimisedLibrary(codegen.JITCodeLibrary):
    """Code that will only be linked into entry points, and optimised once, there."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
