"""Running one of our own kernels over tensors: on the GPU if they are there, or else as a loop."""

import ctypes
import functools
import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
import torch
from cuda.bindings import driver

from ...common.errors import KeelbackError
from ...engine.core.machine.cache import cache_folder, cached_code, file_name
from ...engine.core.machine.jit import EntryPoint

THREADS_A_BLOCK = 64
OLDEST_GENERATION, LEAST_GIGABYTES = 8, 20


def usable_gpu() -> str:
    if not torch.cuda.is_available():
        raise KeelbackError("--gpu needs an NVIDIA GPU, and PyTorch finds none")
    gpu, (free_bytes, _) = torch.cuda.get_device_properties(), torch.cuda.mem_get_info()
    if gpu.major < OLDEST_GENERATION or free_bytes < LEAST_GIGABYTES * 10**9:
        needs = f"compute capability {OLDEST_GENERATION} and {LEAST_GIGABYTES} GB of free memory"
        raise KeelbackError(f"--gpu needs {needs}, which the {gpu.name} lacks")
    return "cuda"


def as_tensor(records: np.ndarray, device: str) -> torch.Tensor:
    """A copy, with a row of bytes for each record."""
    rows = records.view(np.uint8).reshape(len(records), records.dtype.itemsize)
    return torch.tensor(rows, device=device)


def launch(function: Callable[..., None], count: int, *arguments: torch.Tensor | int) -> None:
    """Do what `function(0, count, *arguments)` does. The first argument must be a tensor."""
    entry = cast(EntryPoint, function)
    values = count, *(each if isinstance(each, int) else each.data_ptr() for each in arguments)
    if not cast(torch.Tensor, arguments[0]).is_cuda:
        entry.load()(0, *values)
        return
    grid, block = (math.ceil(count / THREADS_A_BLOCK), 1, 1), (THREADS_A_BLOCK, 1, 1)
    typed, stream = (values, (ctypes.c_int64,) * len(values)), torch.cuda.current_stream()
    _checked(driver.cuLaunchKernel(_on_gpu(entry), *grid, *block, 0, stream.cuda_stream, typed, 0))


@functools.cache
def _on_gpu(entry: EntryPoint) -> Any:
    ptx = cached_code(cache_folder() / file_name(entry, "ptx"), lambda: _compiled(entry))
    code = np.frombuffer(ptx + b"\0", np.uint8)
    module = _checked(driver.cuModuleLoadData(code.ctypes.data))
    return _checked(driver.cuModuleGetFunction(module, entry.function.__name__.encode()))


def _compiled(entry: EntryPoint) -> bytes:
    from ...engine.core.compiler.ptx import compile_to_ptx

    return compile_to_ptx(entry)


def _checked(answer: tuple[Any, ...]) -> Any:
    if answer[0] != driver.CUresult.CUDA_SUCCESS:
        raise KeelbackError(f"the GPU's driver failed with {answer[0].name}")
    return answer[-1]
