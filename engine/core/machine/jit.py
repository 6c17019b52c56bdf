"""The decorators that turn annotated Python functions into machine code.

A function's annotations are its one signature. Left to itself, numba would compile it again for
each mix of integer widths and literals that it is called with.
"""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, codegen, compiler
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import make_concrete_template
from numba.np.numpy_support import as_dtype

from .cache import cache_folder, stamp_for
from .pointers import ArrayPointer, RecordPointer, numba_type

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function for other kernels to call. It is inlined where they do."""
    return cast(Function, _Kernel(function, inline=True))


def large_kernel(function: Function) -> Function:
    """A kernel that calls itself, or is too long to be worth a copy in each caller."""
    return cast(Function, _Kernel(function, inline=False))


def entry_point(function: Function) -> Function:
    """A kernel that Python can call too. It releases the GIL, and is cached on disk."""
    return cast(Function, _EntryPoint(function, inline=False))


def load(function: Callable[..., Any]) -> Any:
    """Compile an entry point now, or read it from the cache, instead of at its first call."""
    return cast(_EntryPoint, function).machine_code


class _Kernel:
    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        functools.update_wrapper(self, function)
        self.function, self.inline = function, inline
        self._compiled: Any = None
        self._is_compiling = False

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"{self.function.__name__} is a kernel: only compiled code can call it")

    @functools.cached_property
    def signature(self) -> Any:
        annotations = inspect.get_annotations(self.function)
        returned = numba_type(annotations.pop("return"))
        return returned(*map(numba_type, annotations.values()))

    @functools.cached_property
    def _numba_type_(self) -> Any:
        """What numba sees when a function that it is compiling names this one."""
        lower_builtin(self, *self.signature.args)(self._emit_call)
        template = make_concrete_template(self.function.__name__, self, [self.signature])
        return numba.types.Function(template)

    def _emit_call(self, context: Any, builder: Any, call: Any, arguments: Any) -> Any:
        if self._is_compiling:  # so this is the function calling itself
            return context.call_conv.call_function(
                builder, builder.function, call.return_type, call.args, arguments
            )[1]
        self._compiled = self._compiled or self._compile(context)
        context.add_linking_libs([self._compiled.library])
        # Kernels raise nothing, so the status that numba's calls return is dropped.
        callee = self._compiled.fndesc
        return context.call_internal_no_propagate(builder, callee, call, arguments)[1]

    def _compile(self, context: Any) -> Any:
        flags = compiler.Flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.error_model, flags.nrt, flags.forceinline = "numpy", False, self.inline
        library = _UnoptimisedLibrary(context.codegen(), self.function.__qualname__)
        parameters, returned = self.signature.args, self.signature.return_type
        self._is_compiling = True
        try:
            return compiler.compile_extra(
                context.typing_context,
                context,
                self.function,
                parameters,
                returned,
                flags,
                {},
                library,
            )
        finally:
            self._is_compiling = False


class _UnoptimisedLibrary(codegen.JITCodeLibrary):
    """Code that will only be linked into entry points, and optimised once, there."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _EntryPoint(_Kernel):
    @functools.cached_property
    def machine_code(self) -> Any:
        # Without numba's runtime there are no reference counts. Kernels never allocate anyway.
        options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
        dispatcher = numba.njit(self.function, **options)
        dispatcher._cache = _Cache(self.function)
        return dispatcher.compile(self.signature)

    def __call__(self, *arguments: Any) -> Any:
        pairs = zip(self.signature.args, arguments, strict=True)
        return self.machine_code(*[_as_native(declared, value) for declared, value in pairs])


def _as_native(declared: Any, value: Any) -> Any:
    """Pass a record or an array by its address, once it is known to be of the right kind."""
    if isinstance(declared, RecordPointer):
        if type(value) is not declared.record:
            raise TypeError(f"expected a {declared}, not {type(value).__name__}")
        return value.address
    if isinstance(declared, ArrayPointer):
        item = declared.item
        dtype = item.record.dtype if isinstance(item, RecordPointer) else as_dtype(item)
        if not (isinstance(value, np.ndarray) and value.dtype == dtype and value.flags.contiguous):
            raise TypeError(f"expected a contiguous array of {item}")
        return value.ctypes.data
    return value


class _Locator(caching.UserProvidedCacheLocator):
    """Keeps compiled code in our folder, whatever numba is set to do for other programs."""

    def get_cache_path(self) -> str:
        return str(cache_folder())

    def get_source_stamp(self) -> str:
        return stamp_for(Path(self._py_file))

    @classmethod
    def from_function(cls, function: Any, file: str) -> "_Locator":
        return cls(function, file)


class _CacheFiles(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):
    _impl_class = _CacheFiles
