"""Type aliases of the arrays that modules exchange."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
# Each row's index in the sorted labels. A mask of the second of two classes is also accepted.
ClassIndices = NDArray[Any]
