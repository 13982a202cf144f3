import numba
import numpy as np
import pytest

from cutline.kernels.records import copy_record

DTYPE = np.dtype([("values", np.float64, 5), ("count", np.int64)])


@numba.njit
def copy_first_to_second(target, source):
    copy_record(target[1], source[0])


def test_copy_record_overwrites_only_the_target():
    records = np.arange(18.0).view(DTYPE)
    expected = records[[0, 0, 2]]
    copy_first_to_second(records, records)
    assert records.tobytes() == expected.tobytes()


def test_copy_record_rejects_another_dtype():
    with pytest.raises(numba.TypingError):
        copy_first_to_second(np.zeros(2, [("count", np.int64)]), np.zeros(2, DTYPE))
