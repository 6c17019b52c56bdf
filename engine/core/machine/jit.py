"""The decorators that mark annotated Python functions for compiling. They do not import numba.

A function's annotations are its one signature. Left to itself, numba would compile it again for
each mix of integer widths and literals that it is called with.
"""

import ctypes
import functools
import inspect
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast, get_args, get_origin

import numpy as np

from .records import Array, dtype_of, is_record
from .tunables import IS_TUNING_BUILD

Function = TypeVar("Function", bound=Callable[..., Any])

C_TYPES: dict[Any, Any] = {
    int: ctypes.c_int64,
    float: ctypes.c_double,
    bool: ctypes.c_bool,
    None: None,
}


def kernel(function: Function) -> Function:
    """Compile a function for other kernels to call. It is inlined where they do."""
    return cast(Function, Kernel(function, inline=True))


def large_kernel(function: Function) -> Function:
    """A kernel that calls itself, or is too long to be worth a copy in each caller."""
    return cast(Function, Kernel(function, inline=False))


def entry_point(function: Function) -> Function:
    """A kernel that Python calls as machine code, without holding the GIL."""
    return cast(Function, EntryPoint(function, inline=False))


def tuning_entry_point(function: Function) -> Function:
    """An entry point that is always a tuning build."""
    entry = EntryPoint(function, inline=False)
    entry.is_tuning = True
    return cast(Function, entry)


def instruction(function: Function) -> Function:
    """Something that the processor does directly. `compiler/` has its code, under the same name."""
    return cast(Function, Instruction(function))


def load(function: Callable[..., Any]) -> None:
    """Get an entry point's machine code now, instead of at its first call."""
    cast(EntryPoint, function).load()


def own_copy(function: Function) -> Function:
    """The same entry point, loaded again, so that it can run with other tuned values at once."""
    copy = EntryPoint(interpreted(function), inline=False)
    copy.is_tuning = cast(EntryPoint, function).is_tuning
    return cast(Function, copy)


def interpreted(function: Function) -> Function:
    """An entry point as the plain Python that it was written in."""
    return cast(Function, cast(EntryPoint, function).function)


class Compilable:
    """Called from Python, it runs as Python. Named in a kernel, it is compiled."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self.name = f"{function.__module__}.{function.__qualname__}"

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)


class Instruction(Compilable):
    pass


class Kernel(Compilable):
    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        super().__init__(function)
        self.inline = inline
        self.parameters = inspect.get_annotations(function)
        self.returned = self.parameters.pop("return")


class EntryPoint(Kernel):
    is_tuning = IS_TUNING_BUILD
    _loading = threading.Lock()
    _machine_code: Callable[..., Any] | None = None

    @property
    def source(self) -> Path:
        return Path(self.function.__globals__["__file__"])

    def load(self) -> Callable[..., Any]:
        with self._loading:
            if self._machine_code is None:
                kinds = self.parameters.values()
                self._converters = [_converter_for(kind) for kind in kinds]
                c_types = [C_TYPES.get(kind, ctypes.c_void_p) for kind in kinds]
                prototype = ctypes.CFUNCTYPE(C_TYPES[self.returned], *c_types)
                self._machine_code = prototype(self._address())
        return self._machine_code

    def _address(self) -> int:
        try:
            from .loading import address_of

            return address_of(self)
        except Exception as error:  # LLVM or numba may be absent, damaged or short of memory
            cause = f"{type(error).__name__}: {error}".rstrip(": ")
            raise ImportError(f"cannot load compiled code: {cause}") from error

    def __call__(self, *arguments: Any) -> Any:
        machine_code = self._machine_code or self.load()
        pairs = zip(self._converters, arguments, strict=True)
        return machine_code(*[convert(value) for convert, value in pairs])


def _converter_for(kind: Any) -> Callable[[Any], Any]:
    """Records and arrays are passed by address, once they are known to be of the right kind."""

    def record_address(value: Any) -> Any:
        if type(value) is not kind:
            raise TypeError(f"expected a {kind.__name__}, not {type(value).__name__}")
        return value.address

    def array_address(value: Any) -> Any:
        if not (isinstance(value, np.ndarray) and value.dtype == dtype and value.flags.contiguous):
            raise TypeError(f"expected a contiguous array of {dtype}")
        return value.ctypes.data

    if get_origin(kind) is Array:
        dtype = dtype_of(get_args(kind)[0])
        return array_address
    return record_address if is_record(kind) else cast(Callable[[Any], Any], kind)


@dataclass(frozen=True, eq=False)
class Table:
    """A small read-only array that is compiled into the kernels that name it."""

    values: np.ndarray[Any, Any]

    @functools.cached_property
    def _rows(self) -> Any:
        return self.values.tolist()

    def __getitem__(self, index: int) -> Any:
        return self._rows[index]


def table(values: Any, dtype: Any = np.int64) -> Any:
    """A constant that kernels index like an `Array`."""
    return Table(np.ascontiguousarray(values, dtype))
