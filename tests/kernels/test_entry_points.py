import numba
import numpy as np
import pytest

from cutline.kernels.entry_points import bind_entry_point


def compute_scaled_sum(values, factor):
    return values.sum() * factor


def test_bound_kernel_compiles_once_and_uses_new_arguments():
    kernel = numba.njit(compute_scaled_sum)
    call_kernel = bind_entry_point(kernel)
    assert call_kernel(np.arange(4.0), 2) == 12
    assert call_kernel(np.arange(5.0), 3) == 30
    assert len(kernel.signatures) == 1


def test_other_array_layout_raises_under_bounds_checking(monkeypatch):
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    call_kernel = bind_entry_point(numba.njit(compute_scaled_sum))
    call_kernel(np.arange(4.0), 2)
    with pytest.raises(TypeError, match="compute_scaled_sum is bound to"):
        call_kernel(np.arange(4.0)[::2], 2)
