"""Calls that skip Numba's dispatch, which takes longer than a kernel's work on a small table."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.extending import is_jitted


def bind_entry_point[Function: Callable[..., Any]](kernel: Function) -> Function:
    """Return a function that calls `kernel` as compiled for the types of its first call.

    Every later call must pass the same types, by position: only the dimensions and item sizes of
    arrays are checked. So the caller must create the arrays, or check their dtype and layout.
    With NUMBA_BOUNDSCHECK set, a call with other types raises `TypeError`.
    """
    if not is_jitted(kernel):  # under NUMBA_DISABLE_JIT
        return kernel
    dispatcher = cast(Any, kernel)
    is_checked = bool(numba.config.BOUNDSCHECK)
    signature: tuple[Any, ...] = ()
    entry_point: Callable[..., Any] | None = None

    def call_kernel(*arguments: Any) -> Any:
        nonlocal signature, entry_point
        if entry_point is None:  # threads that race here store the same values
            signature = _infer_signature(arguments)
            entry_point = dispatcher.compile(signature)
        elif is_checked and (actual := _infer_signature(arguments)) != signature:
            raise TypeError(f"{kernel.__name__} is bound to {signature}, but received {actual}.")
        return entry_point(*arguments)

    return cast(Function, call_kernel)


def _infer_signature(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(map(numba.typeof, arguments))
