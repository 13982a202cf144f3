import itertools

import numba
import numpy as np
import pytest

from cutline.kernels.compilation import get_compilation_count
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.pipeline import NoallocCompiler

compile_noalloc = numba.njit(_nrt=False, pipeline_class=NoallocCompiler)


def read_previous_iteration(values, limit):
    total = previous = 0
    for index in range(len(values)):
        if index > 0:
            total += previous * index
        previous = values[index] + limit
    return total


def read_conditional_assignment(values, limit):
    found = -1
    for index in range(len(values)):
        if values[index] > limit or index == 0:
            latest = values[index]
        found += latest
    return found


def swap_in_loop(values, limit):
    first, second = values[0], values[1]
    while limit > 0:
        initial = first
        first, second = second, first + second
        if initial % 2:
            limit -= 1
        limit -= 1
    return first - second


def reassign_argument(values, limit):
    initial = limit
    for value in values:
        if value > limit:
            limit = value
            continue
        if value == initial:
            break
    return 10 * limit + initial


@pytest.mark.parametrize(
    "function",
    [read_previous_iteration, read_conditional_assignment, swap_in_loop, reassign_argument],
)
def test_compiled_control_flow_matches_the_interpreter(function):
    compiled = compile_noalloc(function)
    for *entries, limit in itertools.product(range(4), repeat=4):
        values = np.array(entries)
        assert compiled(values, limit) == function(values, limit)


def test_helper_is_compiled_once_for_kernel_and_helper_callers():
    @noalloc_helper
    def double_value(value):
        return 2 * value

    @noalloc_helper
    def add_double(value):
        return value + double_value(value)

    initial_count = get_compilation_count()
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    kernel = numba.njit(_nrt=False, pipeline_class=NoallocCompiler, **options)(
        lambda value: double_value(value) + add_double(value)
    )
    assert kernel(1) == 5
    assert get_compilation_count() - initial_count == 3
