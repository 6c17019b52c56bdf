"""The plumbing under the kernels."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keelback.engine.core.machine import intrinsics
from keelback.engine.core.machine.jit import entry_point, interpreted
from keelback.engine.core.machine.records import I64, Array

INT64 = st.integers(-(2**63) + 1, 2**63 - 1).filter(bool)


@entry_point
def apply_each(results: Array[I64], a: int, b: int) -> None:
    results[0], results[1] = intrinsics.popcount(a), intrinsics.without_lowest(a)
    results[2], results[3] = intrinsics.lowest(a), intrinsics.rotate_left(a, b & 63)
    results[4], results[5] = intrinsics.shift_right(a, b & 63), intrinsics.divide(a, b)
    results[6], results[7] = intrinsics.wrapping_subtract(a, b), intrinsics.wrapping_multiply(a, b)
    results[8] = intrinsics.scale_to_range(a, abs(b))


@entry_point
def allocate(count: int) -> int:
    return len([0] * count)


@given(INT64, INT64)
def test_each_instruction_does_what_its_python_says(a, b):
    compiled, plain = np.zeros(9, np.int64), [0] * 9
    apply_each(compiled, a, b)
    interpreted(apply_each)(plain, a, b)
    assert compiled.tolist() == plain


def test_an_array_of_the_wrong_kind_never_reaches_machine_code():
    for wrong in np.zeros(9, np.int32), np.zeros(18, np.int64)[::2], [0] * 9:
        with pytest.raises(TypeError, match="contiguous array of int64"):
            apply_each(wrong, 1, 1)


def test_a_kernel_that_allocates_is_refused():
    with pytest.raises(ImportError, match="cannot load compiled code"):
        allocate(3)
