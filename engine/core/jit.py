"""The decorators that turn annotated Python functions into machine code.

A function's annotations are its one signature. Left to itself, numba would compile it again for
each mix of integer widths and literals that it is called with.
"""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba.core import caching, registry
from numba.np.numpy_support import as_dtype

from .cache import cache_folder, hash_of_sources
from .pointers import ArrayPointer, RecordPointer, numba_type

Function = TypeVar("Function", bound=Callable[..., Any])

FLAGS = {
    "nopython": True,
    "nogil": True,
    "error_model": "numpy",  # no test for division by zero
    "no_cfunc_wrapper": True,
    "_nrt": False,  # kernels never allocate, so they need no reference counts
    "fastmath": True,  # only the trainer has floats, and it wants its sums vectorised
}


def kernel(function: Function) -> Function:
    """Compile a function for other kernels to call. It is inlined where they do."""
    return cast(Function, _Kernel(function, no_cpython_wrapper=True, forceinline=True))


def large_kernel(function: Function) -> Function:
    """A kernel that is recursive, or too long to be worth a copy in each caller.

    A recursive call must pass exactly the annotated types: `np.bool_(False)`, not `False`.
    """
    return cast(Function, _Kernel(function, no_cpython_wrapper=True))


def entry_point(function: Function) -> Function:
    """A kernel that Python can call too. It releases the GIL, and is cached on disk."""
    return cast(Function, _EntryPoint(function))


def load(function: Callable[..., Any]) -> None:
    """Compile an entry point now, or read it from the cache, instead of at its first call."""
    cast(_EntryPoint, function).compile()


class _Kernel(registry.CPUDispatcher):
    def __init__(self, function: Callable[..., Any], **flags: bool) -> None:
        super().__init__(function, targetoptions=FLAGS | flags)

    @functools.cached_property
    def declared(self) -> Any:
        annotations = inspect.get_annotations(self.py_func)
        returned = numba_type(annotations.pop("return"))
        return returned(*map(numba_type, annotations.values()))

    def compile(self, _inferred: Any = None) -> Any:
        return super().compile(self.declared)

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"{self.py_func.__name__} is a kernel: only an entry point can call it")


class _EntryPoint(_Kernel):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache = _Cache(function)

    @functools.cached_property
    def machine_code(self) -> Any:
        return self.compile()

    def __call__(self, *arguments: Any) -> Any:
        pairs = zip(self.declared.args, arguments, strict=True)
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
        # The folder's name covers the core; this covers the neighbours of a kernel outside it.
        return _cached_hash_of_sources(Path(self._py_file).parent)

    @classmethod
    def from_function(cls, function: Any, file: str) -> "_Locator":
        return cls(function, file)


_cached_hash_of_sources = functools.cache(hash_of_sources)


class _CacheFiles(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):
    _impl_class = _CacheFiles
