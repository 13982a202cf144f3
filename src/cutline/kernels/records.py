"""NumPy structured scalars and arrays, which kernels use as mutable structs."""

from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import NDArray

# Kernels access a field as `record.name`, and Python as `record["name"]`.
type Record = Any
type Records = NDArray[np.void]


def create_record(dtype: np.dtype[np.void]) -> Record:
    """Return a zeroed record. Once unpickled, it is writable by kernels but not from Python."""
    return np.zeros(1, dtype)[0]


@intrinsic
def copy_record(_: Any, target: Any, source: Any) -> Any:
    """Copy `source` to `target`, in a kernel. Assigning a record would copy it byte by byte."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cgutils.raw_memmove(builder, *args, cgutils.intp_t(target.size), itemsize=1)
        return context.get_dummy_value()

    return (types.none(target, source), generate_code) if target == source else None
