"""The decorators that compile kernels. No other module sets Numba's options."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.extending import is_jitted, register_jitable

from cutline.kernels.cache import KernelCache
from cutline.kernels.compilation import install_compilation_listener, pause_garbage_collection
from cutline.kernels.linking import defer_optimization
from cutline.kernels.pipeline import NoallocCompiler

# No `fastmath`: it would reorder sums and invalidate the rounding error bounds.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_NOALLOC_OPTIONS = {"_nrt": False, "pipeline_class": NoallocCompiler}

install_compilation_listener()


def kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile for calls from Python or other kernels, without the GIL, cached on disk."""
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    if is_jitted(dispatcher):  # false under NUMBA_DISABLE_JIT
        dispatcher._cache = KernelCache(function)
        compile_kernel = defer_optimization()(dispatcher._compiler.compile)
        dispatcher._compiler.compile = pause_garbage_collection()(compile_kernel)
    return cast(Function, dispatcher)


def jit_helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile for calls from kernels only. Omitting the Python wrapper saves compilation time."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def noalloc_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a kernel that allocates nothing, without the cost of reference counting."""
    return kernel(function, **_NOALLOC_OPTIONS)


def noalloc_helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper that allocates nothing, without the cost of reference counting."""
    return cast(Function, register_jitable(**_NOALLOC_OPTIONS, **_OPTIONS)(function))


def inline_helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a `noalloc_helper` into its callers, for inner loops that pass large workspaces."""
    return cast(
        Function, register_jitable(forceinline=True, **_NOALLOC_OPTIONS, **_OPTIONS)(function)
    )
