"""Getting an entry point's machine code, by the quickest of three ways.

from the user's cache                                       milliseconds
from the package's bitcode, finished for this processor     a second
from the source, through numba                              several seconds
"""

import contextlib
from pathlib import Path
from typing import Any

import llvmlite

from .cache import SHIPPED_FOLDER, cache_folder, cached_code, file_name, read_code
from .jit import EntryPoint
from .processor import finish, link, this_processor


def address_of(entry: EntryPoint) -> int:
    code = cached_code(_cached_path(entry), lambda: _from_bitcode(entry) or _from_source(entry))
    return link(code, entry.name)


def is_cached(entry: Any) -> bool:
    return read_code(_cached_path(entry)) is not None


def _cached_path(entry: EntryPoint) -> Path:
    return cache_folder() / file_name(entry, (this_processor(), llvmlite.__version__))


def _from_bitcode(entry: EntryPoint) -> bytes | None:
    bitcode = read_code(SHIPPED_FOLDER / file_name(entry, this_processor().variant))
    with contextlib.suppress(RuntimeError):
        return bitcode and finish(bitcode, this_processor())
    return None


def _from_source(entry: EntryPoint) -> bytes:
    from ..compiler.bitcode import compile_to_bitcode

    return finish(compile_to_bitcode(entry, this_processor().variant), this_processor())
