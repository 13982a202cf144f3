import numpy as np
import pytest
from enumeration import generate_seeds
from scipy.optimize import linprog
from search_fixtures import compile_helper

from cutline.exact.cones import margin_lp
from cutline.exact.cones.cone import CONE_DTYPE, MAX_ASSUMPTIONS, RAY, SEGMENT, SYMMETRIC
from cutline.kernels.records import create_record

get_limits = compile_helper(margin_lp.get_limits)
maximize_margin = compile_helper(margin_lp.maximize_margin)


@pytest.mark.parametrize("seed", generate_seeds(20))
@pytest.mark.parametrize("slot_count", [2, 5, 9, 16])
def test_maximum_and_multipliers_agree_with_scipy(slot_count, seed):
    rng = np.random.default_rng(seed)
    cone = create_record(CONE_DTYPE)
    cone["kinds"][1:slot_count] = rng.choice([SYMMETRIC, SEGMENT, RAY], slot_count - 1)
    limits = np.array([get_limits(kind) for kind in cone["kinds"][1:slot_count]])
    function_count = int(rng.integers(1, MAX_ASSUMPTIONS + 2))
    slopes = rng.normal(size=(function_count, slot_count - 1))
    slacks = rng.random(function_count)
    if seed % 2:  # degenerate, as with tied points
        slopes = slopes.round()
        slacks = slacks.round()
    constants = slacks - slopes @ rng.random(slot_count - 1)
    constants[0] -= 3 * rng.random()
    lp = margin_lp.create_margin_lp()
    lp.functions[:function_count, :slot_count] = np.column_stack((constants, slopes))

    maximum = maximize_margin(cone, slot_count, function_count, lp)

    expected = constants[0] - linprog(-slopes[0], -slopes[1:], constants[1:], bounds=limits).fun
    if expected > 0:
        vertex = lp.vertex[1:slot_count]
        assert maximum == pytest.approx(expected, abs=1e-6)
        assert constants[0] + slopes[0] @ vertex == pytest.approx(expected, abs=1e-6)
        assert (constants[1:] + slopes[1:] @ vertex >= -1e-6).all()
    else:  # the simplex may end at any negative upper bound
        assert expected - 1e-6 <= maximum <= 1e-6
    multipliers = np.append(1, lp.multipliers[1:function_count])
    assert (multipliers >= 0).all()
    dual_bound = multipliers @ constants + (limits.T * (multipliers @ slopes)).max(axis=0).sum()
    assert dual_bound == pytest.approx(maximum, abs=1e-6)
