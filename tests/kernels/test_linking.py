import numba
import numpy as np

from cutline.kernels.jit import noalloc_helper
from cutline.kernels.linking import defer_optimization


def test_helper_is_compiled_only_inside_its_callers():
    @numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True)
    def sum_squares(values):
        return (values * values).sum()

    with defer_optimization():
        assert numba.njit(lambda values: sum_squares(values) + 1)(np.arange(4.0)) == 15
    (result,) = sum_squares.overloads.values()
    assert result.library.get_pointer_to_function(result.fndesc.llvm_func_name) == 0
    # Code that is compiled later, outside the block, can still link it.
    assert numba.njit(lambda values: sum_squares(values) + 2)(np.arange(4.0)) == 16


@noalloc_helper
def get_selected_entry(arrays, use_first):
    return arrays[0][0] if use_first else arrays[1][0]


def test_kernels_keep_their_own_copies_of_a_specialized_helper():
    options = {"_nrt": False, "no_cfunc_wrapper": True}
    arrays = (np.array([1.0]), np.array([2.0]))
    with defer_optimization():
        assert numba.njit(lambda pair: get_selected_entry(pair, True), **options)(arrays) == 1
        assert numba.njit(lambda pair: get_selected_entry(pair, False), **options)(arrays) == 2
