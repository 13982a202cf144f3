import numpy as np
import pytest
from enumeration import generate_gaussians
from search_fixtures import build_whitened_data

from cutline.core.sample import make_sample
from cutline.exact.boxes.box import MAX_DIMENSION
from cutline.exact.boxes.engine import MAX_FEATURES, BoxEngine
from cutline.exact.options import SearchOptions
from cutline.exact.solve import minimize_errors


@pytest.mark.parametrize(("row_count", "feature_count"), [(50, 9), (50, 10)])
def test_box_engine_above_eight_features_matches_conflict_engine(row_count, feature_count):
    sample = make_sample(*generate_gaussians(row_count, feature_count, seed=1))
    expected = minimize_errors(sample, SearchOptions(engine="conflicts"))
    solution = minimize_errors(sample, SearchOptions(engine="boxes"))
    assert solution.proof_plan.engine_name == "boxes"
    assert (solution.errors, solution.status) == (expected.errors, "optimal")


def test_box_engine_rejects_data_wider_than_its_buffers():
    data = build_whitened_data(*generate_gaussians(60, MAX_DIMENSION))
    assert MAX_FEATURES < MAX_DIMENSION
    assert not BoxEngine.is_applicable(data)
    with pytest.raises(AssertionError):
        BoxEngine(data, np.eye(MAX_DIMENSION + 1))
